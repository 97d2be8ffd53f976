import { createHash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { type BuildOptions, type Metafile, build } from 'esbuild';
import { loadOnFirstUse } from './load-on-first-use';
import { bundledPackages, thirdPartyNotices } from './notices';
import { main } from './tools/programs';

const root = resolve(__dirname, '..');
const dist = join(root, 'dist');
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const entryPoints = {
  extension: 'src/extension/main.ts',
  client: 'src/client/index.ts',
  cli: 'src/cli/loader.ts',
  backend: 'src/backend/main.ts',
  keeper: 'src/keeper/main.ts',
  mcp: 'src/cli/mcp/main.ts',
  'install-worker': 'src/host/runtime/worker.ts',
};

const options: BuildOptions = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  sourcemap: 'linked',
  logLevel: 'warning',
};

/** Each takes milliseconds to load, and most calls of the `everpane` command use none of them. */
const SELDOM_USED =
  /^(node:(child_process|readline|(fs|timers)\/promises)|write-file-atomic|semver\/.*)$/;

async function bundle(): Promise<Metafile[]> {
  const programs = await build({
    ...options,
    metafile: true,
    entryPoints,
    banner: { js: '#!/usr/bin/env node' },
  });
  // cli/loader.ts compiles this one itself, and calls the function that it evaluates to.
  const cli = await build({
    ...options,
    metafile: true,
    entryPoints: { 'cli-main': 'src/cli/main.ts' },
    minify: true,
    plugins: [loadOnFirstUse(SELDOM_USED)],
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
  });
  return [programs.metafile, cli.metafile];
}

/** node-pty's addons for all six platforms, without their debug symbols. */
function copyPrebuilds(): void {
  const target = join(dist, 'prebuilds');
  cpSync(join(root, 'node_modules/node-pty/prebuilds'), target, {
    recursive: true,
    filter: (file) => !file.endsWith('.pdb'),
  });
  for (const arch of ['x64', 'arm64'])
    chmodSync(join(target, `darwin-${arch}/spawn-helper`), 0o755);
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => join(folder, name))
    .filter((file) => statSync(file).isFile());
}

/** Names this build by its content, so that two builds of one version never share a runtime copy. */
function describeBuild(): void {
  const hash = createHash('sha256');
  for (const file of filesIn(dist)) hash.update(relative(dist, file)).update(readFileSync(file));
  const id = `${version}-${hash.digest('hex').slice(0, 12)}`;
  writeFileSync(
    join(dist, 'build.json'),
    JSON.stringify({ version, id, builtAt: Date.now() }) + '\n',
  );
}

main(async () => {
  rmSync(dist, { recursive: true, force: true });
  const bundles = await bundle();
  chmodSync(join(dist, 'cli.js'), 0o755);
  copyPrebuilds();
  cpSync(join(root, 'shell'), join(dist, 'shell'), { recursive: true });
  const notices = thirdPartyNotices(bundledPackages(bundles), filesIn(join(dist, 'prebuilds')));
  writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), notices);
  describeBuild();
});
