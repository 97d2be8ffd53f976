import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../protocol/errors';
import { randomToken } from '../../protocol/handshake';
import type { Home } from '../../protocol/home';
import { findProgram, reportedDirectory } from '../../protocol/windows-paths';
import { loadWindowsBinding } from './node-pty';
import type { Platform } from './types';
import { commandLine, environmentBlock } from './windows-command';
import { WindowsPty } from './windows-pty';
import { checkWindowsVersion } from './windows-system';

/** libuv's flags for a file that nobody else can open, and that goes with its last handle. */
const UV_FS_O_EXLOCK = 0x1000_0000;
const UV_FS_O_TEMPORARY = 0x40;

export function windowsPlatform(home: Home): Platform {
  checkWindowsVersion(release());
  const openConsole = loadWindowsBinding(!process.env.EVERPANE_SYSTEM_CONPTY);

  // Windows tells Node nothing of a process but that its pid is taken, and reuses pids quickly. So
  // a backend holds a file for as long as it lives, which shows even while it cannot answer.
  const lockOf = (pid: number): string => join(home.run, `${pid}.lock`);
  mkdirSync(home.run, { recursive: true });
  const { O_CREAT, O_RDWR } = constants;
  openSync(lockOf(process.pid), O_CREAT | O_RDWR | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY);

  return {
    socketsAreFiles: false,
    spawn(launch, listener) {
      const command = commandLine(findProgram(launch), launch.args);
      const start = { ...launch, ...command, env: environmentBlock(launch.env) };
      return new WindowsPty(openConsole, start, listener);
    },
    identityOf: (pid) => (isHeld(lockOf(pid)) ? 'holds its lock' : undefined),
    reportedDirectory,
    // Signing out ends every process of the login.
    loginHasEnded: () => Promise.resolve(false),
    socketDirectory: (preferred) => preferred,
    // All users share one name space of pipes, so a name that can be guessed can be taken first.
    socketPath: () => `\\\\.\\pipe\\everpane-${randomToken()}`,
  };
}

function isHeld(file: string): boolean {
  try {
    closeSync(openSync(file, 'r'));
    return false;
  } catch (error) {
    return codeOf(error) === 'EBUSY';
  }
}
