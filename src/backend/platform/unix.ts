import { accessSync, constants, mkdtempSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import { launchdIsOutOfReach } from './launchd';
import { loadUnixBinding } from './node-pty';
import type { ProcessTable } from './process-table';
import type { Platform, PtyLaunch } from './types';
import { UnixPty } from './unix-pty';

/** A socket's path holds 103 bytes on macOS. This leaves room for the longest name that we add. */
const DIRECTORY_BYTES = 103 - 24;

/** What `execvp` searches when there is no PATH. */
const DEFAULT_PATH = '/usr/bin:/bin';

export function unixPlatform(table: ProcessTable): Platform {
  const binding = loadUnixBinding();
  return {
    socketsAreFiles: true,
    spawn(launch, listener) {
      checkProgram(launch);
      return new UnixPty(
        binding,
        table,
        { ...launch, env: { ...launch.env, PWD: launch.cwd } },
        listener,
      );
    },
    identityOf: (pid) => table.entry(pid)?.started,
    reportedDirectory: (reported) => reported,
    // A system with /proc has no launchd to ask.
    loginHasEnded: async () => !table.cheap && (await launchdIsOutOfReach()),
    socketDirectory(preferred) {
      const fits = (path: string): boolean => Buffer.byteLength(path) <= DIRECTORY_BYTES;
      if (fits(preferred)) return preferred;
      const parent = fits(join(tmpdir(), 'everpane-XXXXXX')) ? tmpdir() : '/tmp';
      return mkdtempSync(join(parent, 'everpane-'));
    },
    socketPath: (directory) => join(directory, `${process.pid}.sock`),
  };
}

/** A failed `exec` would only show as a pane that printed one line and exited. */
function checkProgram({ program, cwd, env }: PtyLaunch): void {
  const isPath = program.includes('/');
  const files = (isPath ? [''] : (env.PATH ?? DEFAULT_PATH).split(':'))
    .map((directory) => resolve(cwd, directory, program))
    .filter((file) => allows(file, constants.F_OK));
  if (files.some((file) => allows(file, constants.X_OK) && statSync(file).isFile())) return;
  const missing = isPath ? 'there is no such file' : 'not found on PATH';
  const cause = files[0] ? `${files[0]} is not an executable file` : missing;
  throw new EverpaneError('ProgramNotFound', `Cannot start "${program}": ${cause}.`);
}

function allows(file: string, mode: number): boolean {
  try {
    accessSync(file, mode);
    return true;
  } catch {
    return false;
  }
}
