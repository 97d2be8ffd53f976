import { join } from 'node:path';
import { obtainRelease, resolveRelease } from './tools/code-server-release';
import { Missing, main, npmRun, root, run } from './tools/programs';

/** `npm run test:editor -- [VERSION] [vitest's arguments]` */
main(() => {
  const args = process.argv.slice(2);
  if (/^(oldest$|newest$|\d+\.\d)/.test(args[0] ?? '')) {
    const release = resolveRelease(args.shift()!);
    obtainRelease(release);
    process.env.EVERPANE_TEST_EDITOR = release;
  }
  if (!npmRun('package')) throw new Missing('Packaging failed, so no test was run.');
  const vitest = join(root, 'node_modules/vitest/vitest.mjs');
  if (!run(process.execPath, [vitest, 'run', '--project', 'editor', ...args])) process.exitCode = 1;
});
