/** V8's compiled code for the CLI's bundle, in files beside it. Without one, a command is only slower. */
import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CODE_CACHE } from '../host/runtime/build-layout';

/** V8 does not check a cache for damage. So this is appended last, once the rest is safely on disk. */
const END_MARK = '\nend of cache\n';

/** A file that cannot be used and is this old is not still being written. */
const STALE_MS = 60_000;

/** A cache holds only the functions that have run, so each command has its own. */
export function cachePath(directory: string, command = ''): string {
  const build = JSON.parse(readFileSync(join(directory, 'build.json'), 'utf8')) as { id: string };
  const name = /^[a-z-]{1,20}$/.test(command) ? command : '';
  return join(directory, CODE_CACHE, [build.id, process.arch, process.versions.v8, name].join('_'));
}

export function readCache(path: string): Buffer | undefined {
  try {
    const file = readFileSync(path);
    const end = file.length - END_MARK.length;
    return file.toString('latin1', end) === END_MARK ? file.subarray(0, end) : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(path: string, compile: () => Buffer): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && Math.abs(Date.now() - existing.mtimeMs) < STALE_MS) return;
    if (existing) rmSync(path);
    else mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, compile(), { flag: 'wx', mode: 0o600, flush: true });
    appendFileSync(path, END_MARK);
  } catch {
    // The folder is read-only, the disk is full, or another process got there first.
  }
}
