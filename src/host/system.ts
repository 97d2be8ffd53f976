import { constants } from 'node:os';

const windows = process.platform === 'win32';
const macOS = process.platform === 'darwin';

/** How the operating systems differ, for code outside `host/` that must not ask which one this is. */
export const SYSTEM = {
  /** The editor's suffix for a setting that differs by system. */
  editorSettingsKey: windows ? 'windows' : macOS ? 'osx' : 'linux',
  /** A pane's `TERM`. No terminal on Windows sets it, and programs there take it to mean Cygwin. */
  term: windows ? undefined : 'xterm-256color',
  /** Terminals on macOS start a login shell, and users' start-up files there count on it. */
  startsLoginShells: macOS,
  /** A terminal is a device with termios, as against a Windows console. */
  hasTermios: !windows,
  /** Every user may make a symbolic link, and a socket is a file that one can point to. */
  hasSymlinks: !windows,
  /** The signals that a pane takes, besides interrupt, hang-up, terminate and kill. */
  otherSignals: windows ? [] : Object.keys(constants.signals).sort(),
  /** A process that outlives its login loses the keychain and more: see `launchd.ts`. */
  losesServicesAtLogout: macOS,
  /** A process may read the user's folders only if the application that started it may. */
  grantsFilesByApplication: macOS,
  /** Electron finds its frameworks by the path that it was started with, so a link to it fails. */
  electronNeedsOwnPath: macOS,
} as const;

/** The system and the runtime, for a report. */
export function describeSystem(): string {
  return `${process.platform} ${process.arch}, Node ${process.versions.node}`;
}
