import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchdIsOutOfReach } from './launchd';
import { loadUnixBinding } from './node-pty';
import type { ProcessTable } from './process-table';
import type { Platform } from './types';
import { checkProgram } from './unix-program';
import { UnixPty } from './unix-pty';

/** A socket's path holds 103 bytes on macOS. This leaves room for the longest name that we add. */
const DIRECTORY_BYTES = 103 - 24;

export function unixPlatform(table: ProcessTable): Platform {
  const binding = loadUnixBinding();
  return {
    socketsAreFiles: true,
    spawn(launch, listener) {
      checkProgram(launch);
      const env = { ...launch.env, PWD: launch.cwd };
      return withUmask(
        launch.umask,
        () => new UnixPty(binding, table, { ...launch, env }, listener),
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

/** A child can only inherit its mask. The backend's own files are private under any. */
function withUmask<T>(mask: number | undefined, start: () => T): T {
  if (mask === undefined) return start();
  const own = process.umask(mask);
  try {
    return start();
  } finally {
    process.umask(own);
  }
}
