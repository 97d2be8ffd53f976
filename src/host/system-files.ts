import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';

/** A path from the system's root. The variable lets tests put files of their own in its place. */
export function systemPath(...parts: string[]): string {
  return join(process.env.EVERPANE_SYSTEM_ROOT || '/', ...parts);
}

/** What `read` gives, or nothing if it throws. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The text of a file that the system may lack or hide. */
export function readIfThere(path: string): string | undefined {
  return ifReadable(() => readFileSync(path, 'utf8'));
}

/** Nothing if the file is missing, torn or of another shape. */
export function readJsonIfValid<T>(
  path: string,
  schema: v.GenericSchema<unknown, T>,
): T | undefined {
  return ifReadable(() => v.parse(schema, JSON.parse(readFileSync(path, 'utf8'))));
}
