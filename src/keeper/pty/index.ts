import { release } from 'node:os';
import { commandLine, environmentBlock } from '../../host/windows/command-line';
import { checkWindowsVersion } from '../../host/windows/system';
import { loadUnixBinding, loadWindowsBinding } from './node-pty';
import type { SpawnPty } from './types';
import { UnixPty } from './unix-pty';
import { WindowsPty } from './windows-pty';

/** Loads this system's PTYs, or throws if it has none that will do. */
export function loadPtys(): SpawnPty {
  return process.platform === 'win32' ? loadWindowsPtys() : loadUnixPtys();
}

function loadWindowsPtys(): SpawnPty {
  checkWindowsVersion(release());
  const openConsole = loadWindowsBinding(!process.env.EVERPANE_SYSTEM_CONPTY);
  return (launch, listener) => {
    const command = commandLine(launch.program, launch.args);
    const env = environmentBlock(launch.env);
    return new WindowsPty(openConsole, { ...launch, ...command, env }, listener);
  };
}

function loadUnixPtys(): SpawnPty {
  const binding = loadUnixBinding();
  return (launch, listener) => {
    // A child can only inherit its mask.
    const ownMask = launch.umask === undefined ? undefined : process.umask(launch.umask);
    try {
      return new UnixPty(binding, { ...launch, env: { ...launch.env, PWD: launch.cwd } }, listener);
    } finally {
      if (ownMask !== undefined) process.umask(ownMask);
    }
  };
}
