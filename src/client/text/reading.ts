/** Reads a pane's text, a page at a time. */
import { EverpaneError } from '../../protocol/errors';
import type { ParamsIn, TextPage } from '../../protocol/methods';
import type { Cancellable } from '../connection/connection';
import type { Transport } from '../connection/transport';

export interface ReadOptions extends Cancellable {
  /** Also what a program has cleared, as `clear` and `reset` do. */
  all?: boolean;
  /** Only this many lines, from the end. */
  last?: number;
}

/** Whole lines as UTF-8, each ended by a line feed. `from` is the first one's number. */
export interface Lines {
  from: number;
  data: Buffer;
  /** How much of the pane's text has been read with this page, from 0 to 1. */
  progress: number;
}

/** The pages of a range of lines. They end even if the output never does. */
export async function* readPages(
  transport: Transport,
  params: ParamsIn<'text'>,
  { signal }: Cancellable,
): AsyncGenerator<TextPage & Lines> {
  let page = await transport.request('text', params, { signal });
  const start = Math.max(page.first, params.from ?? 0);
  const end = Math.min(page.end, params.to ?? Infinity);
  for (;;) {
    yield { ...page, progress: page.next >= end ? 1 : (page.next - start) / (end - start) };
    if (page.next >= Math.min(end, page.end)) return;
    page = await transport.request('text', { ...params, from: page.next }, { signal });
  }
}

export async function* readLines(
  transport: Transport,
  pane: string,
  { all, last, signal }: ReadOptions = {},
): AsyncGenerator<Lines> {
  let range = {};
  if (last !== undefined) {
    checkCount('The number of lines', last);
    const beyond = { pane, all, from: Number.MAX_SAFE_INTEGER };
    const { end } = await transport.request('text', beyond, { signal });
    range = { from: Math.max(0, end - last), to: end };
  }
  for await (const page of readPages(transport, { pane, all, ...range }, { signal })) {
    yield { from: page.from, data: page.data, progress: page.progress };
  }
}

/** The lines of a text in which a line feed ends each. */
export function linesIn(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

export function checkCount(what: string, count: number): void {
  if (!Number.isInteger(count) || count < 0) {
    throw new EverpaneError('InvalidArgument', `${what} must be a whole number, 0 or more.`);
  }
}
