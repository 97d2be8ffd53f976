/**
 * The entry point of the `everpane` command. Scripts call it many times, and compiling its bundle
 * takes longer than most commands do. So it runs the bundle with V8's code cache, which Node 20 has
 * no switch for. The caches are files beside the bundle. Without one, a command is only slower.
 */
import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { CODE_CACHE } from '../host/runtime/build-layout';
import { EXIT } from './exit-status';

/** V8 does not check a cache for damage. So this is appended last, once the rest is safely on disk. */
const END_MARK = '\nend of cache\n';

/** A file that cannot be used and is this old is not still being written. */
const STALE_MS = 60_000;

/** What scripts/build.ts wraps the bundle in. */
type Bundle = (load: NodeJS.Require, filename: string, directory: string) => void;

const filename = join(__dirname, 'cli-main.js');
const cache = cachePath(process.argv[2]);
const cachedData = readCache(cache);
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  process.once('exit', (status) => {
    // A mistyped command would leave a file for each spelling.
    if (status !== EXIT.usage) writeCache(cache, () => script.createCachedData());
  });
}
(script.runInThisContext() as Bundle)(require, filename, __dirname);

/** A cache holds only the functions that have run, so each command has its own. */
function cachePath(command = ''): string {
  const build = JSON.parse(readFileSync(join(__dirname, 'build.json'), 'utf8')) as { id: string };
  const name = /^[a-z-]{1,20}$/.test(command) ? command : '';
  return join(__dirname, CODE_CACHE, [build.id, process.arch, process.versions.v8, name].join('_'));
}

function readCache(path: string): Buffer | undefined {
  try {
    const file = readFileSync(path);
    const end = file.length - END_MARK.length;
    return file.toString('latin1', end) === END_MARK ? file.subarray(0, end) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, compile: () => Buffer): void {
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
