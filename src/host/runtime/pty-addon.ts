import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import { readIfThere, systemPath } from '../system-files';

/** The newest symbol version that node-pty's addon for Linux asks of glibc is 2.28. */
const NEEDED_GLIBC_MINOR = 28;

/** Where the editor keeps its own node-pty, from the script that its extension host runs. */
const EDITOR_ADDON = '../../node_modules/node-pty/build/Release/pty.node';

/** Calls the addon as the keeper does. One that takes other arguments throws. */
const TRIAL = `
  const addon = { exports: {} };
  process.dlopen(addon, process.argv[1]);
  const { fd } = addon.exports.fork('/bin/sh', ['-c', 'exit 7'], [], '/', 80, 24, -1, -1, true, '',
    (code) => { process.exitCode = code; });
  addon.exports.resize(fd, 81, 25, 0, 0);`;
const TRIAL_STATUS = 7;
const TRIAL_MS = 30_000;

/** Why the addon that we ship cannot be loaded, given the files that a Linux process has mapped. */
export function libcProblem(maps: string): string | undefined {
  // musl loads an addon that was built for glibc without complaint, and crashes later.
  if (/\/(ld-musl-|libc\.musl-)/.test(maps)) return 'this system uses musl, as Alpine does';
  // Before 2.34, glibc's file is named for its version.
  const minor = /\/libc-2\.(\d+)\.so/.exec(maps)?.[1];
  return Number(minor) < NEEDED_GLIBC_MINOR ? `this system has glibc 2.${minor}` : undefined;
}

/** The editor's own addon, where ours cannot be loaded and that one can. It throws if neither can. */
export function substituteAddon(): string | undefined {
  const problem = libcProblem(readIfThere(systemPath('proc/self/maps')) ?? '');
  if (!problem) return undefined;
  const addon = join(process.argv[1] ?? '/', EDITOR_ADDON);
  const options = { env: { ELECTRON_RUN_AS_NODE: '1' }, timeout: TRIAL_MS };
  const fits = (): boolean =>
    spawnSync(process.execPath, ['-e', TRIAL, addon], options).status === TRIAL_STATUS;
  if (existsSync(addon) && fits()) return addon;
  throw new EverpaneError(
    'Unsupported',
    `Everpane's terminal addon needs glibc 2.${NEEDED_GLIBC_MINOR} or later, but ${problem}. ` +
      "It can use a recent editor's own addon instead, and found none that fits. Start Everpane " +
      'from an up-to-date editor, or use a system with a newer glibc, such as Debian.',
  );
}
