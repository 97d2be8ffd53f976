import * as v from 'valibot';
import { wholeNumber } from '../terminal';

export interface Method<Params extends v.GenericSchema, Result> {
  params: Params;
  /** What a backend must list among its capabilities before a client may call this. */
  capability: string;
  /** Only ever a type. A result's `data`, like a request's, travels in binary frames. */
  result?: Result;
}

/** Declares a method, as in `method('core', { pane }).gives<PaneInfo>()`. `core` is release 0.1. */
export function method<Entries extends v.ObjectEntries>(
  capability: string,
  entries: Entries,
): { gives<Result = null>(): Method<v.ObjectSchema<Entries, undefined>, Result> } {
  return { gives: () => ({ capability, params: v.object(entries) }) };
}

/** An id, or a name that only one pane has. */
export const pane = v.string();
export const channel = wholeNumber('A channel', 1, 0xffff_ffff);
export const lineNumber = wholeNumber('A line number', 0, Number.MAX_SAFE_INTEGER);
export const systemString = v.pipe(
  v.string(),
  v.excludes('\0', 'A program, argument, path or variable cannot hold a NUL character'),
);
