import { chmodSync, copyFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Build, buildSchema, isNewer } from '../../protocol/handshake';
import { BUILD_DIRECTORY, readBuild } from '../build';
import { secureHome } from '../privacy';
import { type Home, locateHome } from '../state-directory';
import { readJsonIfValid } from '../system-files';
import { ADDON, CODE_CACHE, PREBUILD, SHELL_SCRIPTS } from './build-layout';
import { removeUnusedRuntimes } from './clean-up';
import { copyFiles, ensureCopy } from './immutable-copy';
import { installNode } from './node-copy';
import { substituteAddon } from './pty-addon';
import { shimUsesCopy, shimPath, writeShims } from './shims';

/** What a copy does without: the extension's bundle, debugging aids, other systems' addons, and caches. */
const LEFT_OUT = new RegExp(`^(extension\\.js|types|prebuilds|${CODE_CACHE})$|\\.map$`);

export interface Runtime {
  /** The copy of this build. */
  directory: string;
  /** The executable to run its bundles with. */
  node: string;
}

/**
 * Copies this build and its runtime into the state directory, since an update deletes the extension's
 * folder, and makes sure of the `everpane` command.
 */
export function installRuntime(home: Home): Runtime {
  const runtime = { directory: installBuild(home), node: installNode(home) };
  pointCommand(home, runtime.node);
  return runtime;
}

/** Brings the `everpane` command that panes see up to this build, and gives its path. */
export function refreshCommand(root?: string): string {
  const home = secureHome(locateHome(root));
  installRuntime(home);
  removeUnusedRuntimes(home);
  return shimPath(home);
}

/** The folder of the scripts that give shells their marks. It stays for as long as a pane may need it. */
export function shellScripts(home: Home): string {
  const scripts = join(home.runtimes, readBuild().id, SHELL_SCRIPTS);
  if (!existsSync(scripts)) installBuild(home);
  return scripts;
}

/** Points the command at the newest build that is installed. A newer build's own command is left alone. */
export function pointCommand(home: Home, node: string): void {
  const { id } = newestBuild(home);
  if (id === readBuild().id || !shimUsesCopy(home, id))
    writeShims(home, node, join(home.runtimes, id, 'cli.js'));
}

/** Of this build and those whose copies are whole. */
export function newestBuild(home: Home): Build {
  return readdirSync(home.runtimes)
    .flatMap((name) => buildIn(home, name) ?? [])
    .reduce((newest, build) => (isNewer(build, newest) ? build : newest), readBuild());
}

function buildIn(home: Home, name: string): Build | undefined {
  const directory = join(home.runtimes, name);
  const build = readJsonIfValid(join(directory, 'build.json'), buildSchema);
  return build?.id === name && existsSync(join(directory, ADDON)) ? build : undefined;
}

function installBuild(home: Home): string {
  const directory = join(home.runtimes, readBuild().id);
  ensureCopy(join(directory, ADDON), directory, (draft) => {
    const addon = substituteAddon();
    const names = readdirSync(BUILD_DIRECTORY).filter((name) => !LEFT_OUT.test(name));
    copyFiles(BUILD_DIRECTORY, draft, [...names, PREBUILD]);
    if (addon) copyFileSync(addon, join(draft, ADDON));
    // Unpacking a .vsix or a tarball may drop the run bit.
    if (process.platform === 'darwin') chmodSync(join(draft, PREBUILD, 'spawn-helper'), 0o700);
  });
  return directory;
}
