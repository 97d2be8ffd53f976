import { chmodSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BUILD_DIRECTORY, readBuild } from '../protocol/build';
import { readEndpoint } from '../protocol/endpoint';
import { type Home, locateHome } from '../protocol/home';
import { secureHome } from '../protocol/privacy';
import { copyFiles, discard, ensureCopy } from './copies';
import { shimPath, writeShims } from './shims';
import { NODE_COPY, copyNode } from './windows';

const PREBUILD = join('prebuilds', `${process.platform}-${process.arch}`);
const ADDON = join(PREBUILD, process.platform === 'win32' ? 'conpty.node' : 'pty.node');

/** What the backend and the CLI need of a build. */
const RUNTIME_FILES = ['build.json', 'backend.js', 'cli.js', 'shell', PREBUILD];

export interface Runtime {
  directory: string;
  node: string;
}

/**
 * Copies this build into the state directory, since an update deletes the extension's folder, and
 * points the `everpane` command at the copy.
 */
export function installRuntime(home: Home): Runtime {
  const runtime = runtimeIn(home);
  ensureCopy(join(runtime.directory, ADDON), runtime.directory, copyBuild);
  if (process.platform === 'win32') {
    ensureCopy(runtime.node, dirname(runtime.node), (draft) => copyNode(process.execPath, draft));
  }
  writeShims(home, runtime.node, join(runtime.directory, 'cli.js'));
  return runtime;
}

/** Points the `everpane` command that panes see at this build and this Node. Gives its path. */
export function refreshCommand(root?: string): string {
  const home = secureHome(locateHome(root));
  installRuntime(home);
  removeUnusedRuntimes(home);
  return shimPath(home);
}

/** Keeps the copies that the command uses, the backend's, and on Windows any that is running. */
export function removeUnusedRuntimes(home: Home): void {
  const used = [readBuild().id, readEndpoint(home)?.build.id, dirname(NODE_COPY)];
  for (const name of readdirSync(home.runtimes)) {
    if (!used.includes(name)) discard(join(home.runtimes, name), [ADDON, basename(NODE_COPY)]);
  }
}

function runtimeIn(home: Home): Runtime {
  const node = process.platform === 'win32' ? join(home.runtimes, NODE_COPY) : process.execPath;
  return { directory: join(home.runtimes, readBuild().id), node };
}

function copyBuild(draft: string): void {
  copyFiles(BUILD_DIRECTORY, draft, RUNTIME_FILES);
  // Unpacking a .vsix or a tarball may drop the run bit.
  if (process.platform === 'darwin') chmodSync(join(draft, PREBUILD, 'spawn-helper'), 0o700);
}
