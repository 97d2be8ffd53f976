import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findProgram } from '../protocol/windows-paths';
import { copyFiles } from './copies';
import type { Environment } from './environment';

const { electron, node } = process.versions;

/**
 * Where this Node's copy goes among the runtimes. The editor's updater waits for every process
 * that has the editor's name, and then kills those that run from its folder.
 */
export const NODE_COPY = join(
  `${electron ? `electron-${electron}` : `node-${node}`}-${process.arch}`,
  'everpane-node.exe',
);

/** Every Electron has this file, and will not start without it. */
const ICU_DATA = 'icudtl.dat';

/** Even as plain Node, Electron loads ffmpeg.dll, ICU's data and V8's snapshots, but no .pak. */
const ELECTRON_PART = /\.(dll|dat|bin)$/i;

/** The relay stays this long, to report a backend that fails as it starts. */
const RELAY_MS = 3000;

/** Copies an executable into a folder, with what it needs if it is Electron. */
export function copyNode(executable: string, target: string): void {
  const source = dirname(executable);
  // Newer editors keep all but the executable in a folder that is named for their commit.
  const parts = ['.', ...readdirSync(source)]
    .filter((folder) => existsSync(join(source, folder, ICU_DATA)))
    .flatMap((folder) => readdirSync(join(source, folder)).map((name) => join(folder, name)))
    .filter((file) => ELECTRON_PART.test(file));
  copyFiles(source, target, parts);
  copyFileSync(executable, join(target, basename(NODE_COPY)));
}

/**
 * Node's arguments for running `args` through a short-lived parent. `detached` keeps the backend
 * out of libuv's job, but `taskkill /T` on the editor follows parents, and stops at one that has gone.
 */
export function throughRelay(args: string[]): string[] {
  const relay =
    "require('child_process').spawn(process.execPath, process.argv.slice(1), " +
    "{ detached: true, windowsHide: true, stdio: 'inherit' })" +
    `.on('exit', (code) => process.exit(code ?? 1)); setTimeout(process.exit, ${RELAY_MS});`;
  return ['-e', relay, '--', ...args];
}

/** PowerShell 7 if it is on this PATH, as the editor prefers, else Windows PowerShell, else cmd. */
export function windowsShell(env: Environment): string {
  for (const program of ['pwsh.exe', 'powershell.exe']) {
    try {
      return findProgram({ program, env, cwd: process.cwd() });
    } catch {
      continue;
    }
  }
  return process.env.ComSpec ?? 'cmd.exe';
}
