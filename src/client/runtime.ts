import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { BUILD_DIRECTORY, readBuild } from '../protocol/build';
import { readEndpoint } from '../protocol/endpoint';
import { type Home, locateHome } from '../protocol/home';
import { secureHome } from '../protocol/privacy';
import { shellWord } from '../protocol/text';

const PREBUILD = join('prebuilds', `${process.platform}-${process.arch}`);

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
  const runtime = { directory: join(home.runtimes, readBuild().id), node: process.execPath };
  if (!existsSync(runtime.directory)) copyBuild(home, runtime.directory);
  writeShim(home, runtime);
  return runtime;
}

/** Points the `everpane` command that panes see at this build and this Node. Gives its path. */
export function refreshCommand(root?: string): string {
  const home = secureHome(locateHome(root));
  installRuntime(home);
  removeUnusedRuntimes(home);
  return shimPath(home);
}

/** Keeps this build's copy, which the command uses, and the backend's. */
export function removeUnusedRuntimes(home: Home): void {
  const used = [readBuild().id, readEndpoint(home)?.build.id];
  for (const name of readdirSync(home.runtimes)) {
    // A name that starts with a dot is another client's copy in the making.
    if (used.includes(name) || name.startsWith('.')) continue;
    rmSync(join(home.runtimes, name), { recursive: true, force: true });
  }
}

/** A copy appears whole or not at all, however many clients make it at once. */
function copyBuild(home: Home, directory: string): void {
  mkdirSync(home.runtimes, { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(home.runtimes, `.${basename(directory)}-`));
  try {
    for (const file of RUNTIME_FILES) {
      cpSync(join(BUILD_DIRECTORY, file), join(draft, file), { recursive: true });
    }
    // Unpacking a .vsix or a tarball may drop the run bit.
    if (process.platform === 'darwin') chmodSync(join(draft, PREBUILD, 'spawn-helper'), 0o700);
    renameSync(draft, directory);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(directory)) throw error;
  }
}

function shimPath(home: Home): string {
  return join(home.bin, 'everpane');
}

function writeShim(home: Home, { node, directory }: Runtime): void {
  const command = [node, join(directory, 'cli.js')].map(shellWord).join(' ');
  mkdirSync(home.bin, { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(shimPath(home), `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${command} "$@"\n`, {
    mode: 0o700,
    fsync: false,
  });
}
