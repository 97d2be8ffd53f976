import { lstat, realpath, stat } from 'node:fs/promises';
import { win32 } from 'node:path';
import { codeOf } from '../../protocol/errors';
import { findProgram, programCandidates } from '../windows/paths';
import { type DirectoryState, type PathInspector } from './types';
import { PATH_ENTRY_TIMEOUT_MS, PATH_TIMEOUT_MS } from './types';

/*
 * Windows gives up on a dead share by itself, within about a minute, and ends a process's threads
 * when it exits. So the thread pool can ask, as long as it keeps threads free for saving.
 */

/** Half of libuv's four. */
const MOST_THREADS = 2;

/** The call under way on each drive or share. A dead one holds one thread, however often it is asked. */
const calls = new Map<string, Promise<unknown>>();

/** Gives nothing if the call has not been made and answered in time. */
async function callWithTimeout<T>(
  path: string,
  timeoutMs: number,
  call: () => Promise<T>,
): Promise<T | undefined> {
  const { root } = win32.parse(path.toLowerCase());
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => resolve(undefined), timeoutMs)),
  );
  try {
    while (calls.has(root) || calls.size >= MOST_THREADS)
      if (!(await Promise.race([late, ...calls.values()]))) return undefined;
    const result = call();
    calls.set(
      root,
      Promise.allSettled([result]).then(() => calls.delete(root)),
    );
    return await Promise.race([late, result]);
  } finally {
    clearTimeout(timer);
  }
}

async function directoryState(path: string): Promise<DirectoryState> {
  try {
    if (!(await stat(path)).isDirectory()) return { kind: 'notDirectory' };
    // Some virtual drives cannot tell a real path.
    return { kind: 'usable', realPath: await realpath(path).catch(() => path) };
  } catch (error) {
    return { kind: /^(EACCES|EPERM)$/.test(codeOf(error) ?? '') ? 'denied' : 'missing' };
  }
}

export const windowsPaths: PathInspector = {
  directory: async (path) =>
    (await callWithTimeout(path, PATH_TIMEOUT_MS, () => directoryState(path))) ?? {
      kind: 'silent',
    },

  async program(lookup) {
    const found = new Set<string>();
    const silentRoots = new Set<string>();
    for (const { file, runnable } of programCandidates(lookup)) {
      const { root } = win32.parse(file);
      if (silentRoots.has(root)) continue;
      // A Store app's command, such as `pwsh.exe`, is a kind of link that `stat` cannot follow.
      const isFile = await callWithTimeout(file, PATH_ENTRY_TIMEOUT_MS, () =>
        lstat(file).then(
          (stats) => !stats.isDirectory(),
          () => false,
        ),
      );
      if (isFile === undefined) silentRoots.add(root);
      if (isFile) found.add(file);
      if (isFile && runnable) break;
    }
    return findProgram(lookup, (file) => found.has(file));
  },
};
