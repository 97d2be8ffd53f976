import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Home } from './state-directory';
import { readJsonIfValid } from './system-files';

const KEPT_CRASHES = 20;

const crashSchema = v.object({
  /** Milliseconds since the epoch. */
  at: v.number(),
  /** A sentence, such as "The backend was ended by SIGKILL." */
  cause: v.string(),
});
export type Crash = v.InferOutput<typeof crashSchema>;

function fileIn(home: Home): string {
  return join(home.root, 'crashes.json');
}

/** The last crashes of a backend or a keeper, oldest first. */
export function readCrashes(home: Home): Crash[] {
  return readJsonIfValid(fileIn(home), v.array(crashSchema)) ?? [];
}

/** Gives those that were not there already: a backend that dies as it starts leaves its successor the same list. */
export function recordCrashes(home: Home, crashes: Crash[]): Crash[] {
  if (crashes.length === 0) return [];
  const known = readCrashes(home);
  const added = crashes.filter(({ at }) => !known.some((crash) => crash.at === at));
  const all = [...known, ...added].slice(-KEPT_CRASHES);
  try {
    writeFileSync(fileIn(home), JSON.stringify(all), { mode: 0o600 });
  } catch {
    // A full disk must not keep a backend from starting.
  }
  return added;
}
