import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { maxSatisfying, minSatisfying, minVersion } from 'semver';
import { portableWord } from '../../src/shells/quoting';
import { fromCondaForge, fromDebian } from './install';
import { Missing, findOnPath, root, run } from './programs';

/** What compiles code-server's native modules, and what it searches files with. */
const DEBIAN_PACKAGES = ['g++', 'make', 'python3', 'pkg-config', 'libkrb5-dev', 'ripgrep'];

const { engines } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

function askNpm<T>(release: string, field: string): T {
  const args = ['view', release, field, '--json'];
  return JSON.parse(execFileSync('npm', args, { encoding: 'utf8' }));
}

/** The folder that holds a release of code-server, with the Node that it needs. */
function folderOf(version: string): string {
  return join(root, '.cache/editors', version);
}

/** The program that starts a release. It is written last, so it marks a finished installation. */
export function releaseProgram(version: string): string {
  return join(folderOf(version), 'code-server');
}

/**
 * Turns `oldest`, `newest` or a version into a release of code-server that the manifest's `engines`
 * allows. code-server 4.N holds VS Code 1.N, so a version can be given either way.
 */
export function resolveRelease(wanted: string): string {
  const toRelease = (version: string): string => version.replace(/(?<=^\^?)1\./, '4.');
  if (existsSync(releaseProgram(toRelease(wanted)))) return toRelease(wanted);
  const allowed = toRelease(engines.vscode);
  const versions = askNpm<string[]>('code-server', 'versions');
  const found =
    wanted === 'oldest'
      ? minSatisfying(versions, allowed)
      : maxSatisfying(versions, wanted === 'newest' ? allowed : `${allowed} ${toRelease(wanted)}`);
  if (found) return found;
  throw new Missing(
    `npm has no code-server "${wanted}" in ${allowed}. Give "oldest", "newest" or a version.`,
  );
}

/** In older releases `@vscode/ripgrep` downloads its program from GitHub, unless it has one. */
function linkRipgrep(vscode: string): void {
  const bin = join(vscode, 'node_modules/@vscode/ripgrep/bin');
  const ripgrep = findOnPath('rg');
  if (!ripgrep || !existsSync(dirname(bin)) || existsSync(bin)) return;
  mkdirSync(bin);
  symlinkSync(ripgrep, join(bin, 'rg'));
}

/** Installs a release of code-server from npm, unless it is there. That takes a few minutes. */
export function obtainRelease(version: string): void {
  if (existsSync(releaseProgram(version))) return;
  mkdirSync(folderOf(version), { recursive: true });
  const folder = realpathSync(folderOf(version));
  const prefix = join(folder, 'node');
  const node = join(prefix, 'bin/node');
  const major = minVersion(askNpm<string>(`code-server@${version}`, 'engines.node'))!.major;
  if (!existsSync(node) && !fromCondaForge(prefix, [`nodejs=${major}`])) {
    throw new Missing(
      `code-server ${version} needs Node ${major}. Install micromamba, mamba or conda, and this ` +
        'command will fetch it from conda-forge.',
    );
  }
  fromDebian(DEBIAN_PACKAGES);

  console.log(`Installing code-server ${version} from npm into ${folder}.`);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  const env = {
    ...process.env,
    PATH: join(prefix, 'bin') + delimiter + process.env.PATH,
    // Native modules compile against this Node's own headers, so none are downloaded.
    npm_config_nodedir: prefix,
    CPATH: join(prefix, 'include'),
    // code-server's install script reads Node's version from this, and `npm run` has set it.
    npm_config_user_agent: undefined,
    // That script refuses to run as root without it.
    npm_config_unsafe_perm: 'true',
    // In older releases, node-pty's install script runs `npx node-gyp`, which would stop to ask.
    npm_config_yes: 'true',
    // Newer releases are built with pnpm, which lets their xterm add-ons ask for another xterm.
    npm_config_legacy_peer_deps: 'true',
  };
  const npm = (project: string, ...args: string[]): void => {
    if (run(join(prefix, 'bin/npm'), [...args, '--prefix', project, '--no-audit'], env)) return;
    throw new Missing(
      `code-server ${version} did not install. On Debian it needs:\n` +
        `  sudo apt-get install ${DEBIAN_PACKAGES.join(' ')}`,
    );
  };
  const vscode = join(folder, 'node_modules/code-server/lib/vscode');
  npm(folder, 'install', '--ignore-scripts', `code-server@${version}`);
  npm(vscode, 'install', '--ignore-scripts', '--omit=dev');
  linkRipgrep(vscode);
  npm(vscode, 'rebuild');
  npm(folder, 'rebuild');

  const command = [node, join(folder, 'node_modules/code-server/out/node/entry.js')];
  const script = `#!/bin/sh\nexec ${command.map(portableWord).join(' ')} "$@"\n`;
  writeFileSync(releaseProgram(version), script, { mode: 0o755 });
}
