import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { fromCondaForge, fromDebian } from './tools/obtain';
import { Missing, findOnPath, main, npmRun, root, run } from './tools/programs';

const CACHE = join(root, '.cache/wine');
const NODE = join(CACHE, 'node/node.exe');
const TESTS = join(root, 'test/backend/portable');

/** Each file that Wine cannot run, and why. */
const BEYOND_WINE: Record<string, string | undefined> = {
  'console.test.ts': "Wine's console quits on Ctrl+C, and ignores a resize",
};

/** Several times what the slowest file takes on two busy cores. */
const FILE_TIMEOUT_MS = 4 * 60_000;

const env = {
  ...process.env,
  WINEPREFIX: join(CACHE, 'prefix'),
  WINEDEBUG: '-all',
  // Wine would otherwise offer to download Mono and Gecko, and add itself to the desktop's menus.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  // Wine takes the encoding of file names from the locale.
  LC_ALL: 'C.UTF-8',
  // node-pty's own ConPTY needs a console driver that Wine lacks.
  EVERPANE_SYSTEM_CONPTY: '1',
};

function obtain(): void {
  if (!findOnPath('wine') && !fromDebian(['wine', 'wine64'])) {
    throw new Missing('Wine is needed. Install it, as in: sudo apt-get install wine wine64');
  }
  const windowsNode = ['--platform', 'win-64', 'nodejs=22'];
  if (!existsSync(NODE) && !fromCondaForge(join(CACHE, 'node'), windowsNode)) {
    throw new Missing(
      `Node for Windows is needed. Put it at ${NODE}, or install micromamba, and this command ` +
        'will fetch it from conda-forge.',
    );
  }
  mkdirSync(env.WINEPREFIX, { recursive: true });
  if (!run('wine', ['winecfg', '-v', 'win10'], env)) throw new Missing('Wine does not start.');
}

/** Vitest's runner needs a native module that does not load under Wine, so Node's own runs them. */
function bundle(test: string): string {
  const outfile = join(CACHE, test.replace(/\.ts$/, '.mjs'));
  buildSync({
    absWorkingDir: root,
    entryPoints: [join(TESTS, test)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    alias: { vitest: './scripts/test-wine-vitest.ts', everpane: '../../dist/client.js' },
    external: ['../../dist/*', '../../node_modules/*'],
    // The bundle lies as deep in the project as the tests' support does.
    define: { __dirname: 'import.meta.dirname' },
  });
  return outfile;
}

/** Under Wine, Node can write to a file but not to a pipe. */
function runUnderWine(file: string): boolean {
  const report = `${file}.log`;
  const output = openSync(report, 'w');
  const { status } = spawnSync('wine', [NODE, '--test-reporter=tap', '--test-force-exit', file], {
    env,
    stdio: ['ignore', output, output],
    timeout: FILE_TIMEOUT_MS,
  });
  closeSync(output);
  console.log(readFileSync(report, 'utf8'));
  return status === 0;
}

main(() => {
  const filter = process.argv[2] ?? '';
  const tests = readdirSync(TESTS).filter(
    (name) => /\.test\.ts$/.test(name) && name.includes(filter),
  );
  if (tests.length === 0)
    throw new Missing(`No test file in ${TESTS} has "${filter}" in its name.`);
  try {
    obtain();
    if (!npmRun('build')) throw new Missing('The build failed.');
    const failed = tests.filter((test) => {
      const obstacle = BEYOND_WINE[test];
      console.log(obstacle ? `== ${test}: not run, because ${obstacle}\n` : `== ${test}`);
      return !obstacle && !runUnderWine(bundle(test));
    });
    console.log(
      failed.length > 0 ? `Failed: ${failed.join(', ')}` : 'All that ran under Wine passed.',
    );
    process.exitCode = failed.length > 0 ? 1 : 0;
  } finally {
    // Each prefix has a server of its own, so this ends only what was started here.
    run('wineserver', ['-k'], env);
  }
});
