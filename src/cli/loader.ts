/**
 * The entry point of the `everpane` command. Scripts call it many times, and compiling its bundle
 * takes longer than most commands do. So it runs the bundle with V8's code cache, which Node 20 has
 * no switch for.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { cachePath, readCache, writeCache } from './code-cache';
import { EXIT } from './exit-status';

/** What scripts/build.ts wraps the bundle in. */
type Bundle = (load: NodeJS.Require, filename: string, directory: string) => void;

const filename = join(__dirname, 'cli-main.js');
const cache = cachePath(__dirname, process.argv[2]);
const cachedData = readCache(cache);
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  process.once('exit', (status) => {
    // A mistyped command would leave a file for each spelling.
    if (status !== EXIT.usage) writeCache(cache, () => script.createCachedData());
  });
}
(script.runInThisContext() as Bundle)(require, filename, __dirname);
