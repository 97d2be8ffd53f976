import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../../protocol/errors';

/*
 * Windows refuses to rename or replace what another process has open, and a virus scanner or the
 * indexer opens every new file for a moment. These try such a step again until it has let go.
 */

/** About two seconds in all, which is enough to scan an executable. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 640];

function isShared(error: unknown): boolean {
  return process.platform === 'win32' && /^(EPERM|EBUSY|EACCES)$/.test(codeOf(error) ?? '');
}

export async function whenUnshared<T>(step: () => Promise<T>): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await step();
    } catch (error) {
      if (!isShared(error)) throw error;
      await delay(pause);
    }
  }
  return step();
}

export function whenUnsharedSync<T>(step: () => T): T {
  for (const pause of PAUSES_MS) {
    try {
      return step();
    } catch (error) {
      if (!isShared(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  return step();
}
