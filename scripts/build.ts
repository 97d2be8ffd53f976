import { createHash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { buildSync } from 'esbuild';

const root = resolve(__dirname, '..');
const dist = join(root, 'dist');
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const entryPoints = {
  extension: 'src/extension/main.ts',
  client: 'src/client/index.ts',
  cli: 'src/cli/main.ts',
  backend: 'src/backend/main.ts',
};

function bundle(): void {
  buildSync({
    absWorkingDir: root,
    entryPoints: Object.fromEntries(
      Object.entries(entryPoints).filter(([, file]) => existsSync(join(root, file))),
    ),
    outdir: dist,
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    sourcemap: 'linked',
    banner: { js: '#!/usr/bin/env node' },
    logLevel: 'warning',
  });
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

/** Names this build by its content, so that two builds of one version never share a runtime copy. */
function describeBuild(): void {
  const hash = createHash('sha256');
  for (const name of readdirSync(dist, { recursive: true, encoding: 'utf8' }).sort()) {
    const file = join(dist, name);
    if (statSync(file).isFile()) hash.update(relative(dist, file)).update(readFileSync(file));
  }
  const id = `${version}-${hash.digest('hex').slice(0, 12)}`;
  writeFileSync(
    join(dist, 'build.json'),
    JSON.stringify({ version, id, builtAt: Date.now() }) + '\n',
  );
}

rmSync(dist, { recursive: true, force: true });
bundle();
chmodSync(join(dist, 'cli.js'), 0o755);
copyPrebuilds();
cpSync(join(root, 'shell'), join(dist, 'shell'), { recursive: true });
describeBuild();
