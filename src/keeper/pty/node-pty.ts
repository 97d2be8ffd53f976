import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { BUILD_DIRECTORY } from '../../host/build';
import type { PtyLaunch, PtySize } from '../protocol';

/*
 * The only file that knows node-pty's addon. Its JavaScript layer is left out, because that loses
 * the end of the output, queues input without limit, and goes on using a descriptor after close.
 * On Windows it starts a thread for each PTY, only so that closing one cannot block on unread output.
 * See node-pty's lib/unixTerminal.js and lib/windowsConoutConnection.js.
 */

const PREBUILD = join(BUILD_DIRECTORY, 'prebuilds', `${process.platform}-${process.arch}`);

export interface Forked {
  pid: number;
  /** The master, which does not block. */
  fd: number;
  /** The slave's path. */
  pty: string;
}

interface UnixAddon {
  fork(
    program: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): Forked;
  resize(fd: number, cols: number, rows: number, width: number, height: number): void;
  process(fd: number, slave?: string): string | undefined;
}

export interface UnixBinding {
  /** `onExit` comes once the process has been reaped. Its `signal` is 0 if there was none. */
  fork(launch: PtyLaunch, onExit: (code: number, signal: number) => void): Forked;
  resize(forked: Forked, size: PtySize): void;
  foregroundName(forked: Forked): string | undefined;
}

function loadAddon(name: string): unknown {
  const addon = { exports: {} };
  process.dlopen(addon, join(PREBUILD, `${name}.node`));
  return addon.exports;
}

export function loadUnixBinding(): UnixBinding {
  const addon = loadAddon('pty') as UnixAddon;
  const sameId = -1;
  // Without IUTF8, Backspace would erase one byte of a character.
  const utf8 = true;
  const helper = join(PREBUILD, 'spawn-helper');
  return {
    fork({ program, args, env, cwd, size: { cols, rows } }, onExit) {
      const pairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
      return addon.fork(
        program,
        args,
        pairs,
        cwd,
        cols,
        rows,
        sameId,
        sameId,
        utf8,
        helper,
        onExit,
      );
    },
    resize: ({ fd }, { cols, rows, width, height }) => addon.resize(fd, cols, rows, width, height),
    foregroundName({ fd, pty }) {
      const name = process.platform === 'darwin' ? addon.process(fd) : addon.process(fd, pty);
      // On macOS every program is the helper for its first moment.
      return name === basename(helper) ? undefined : name;
    },
  };
}

interface WindowsAddon {
  startProcess(
    program: string,
    cols: number,
    rows: number,
    debug: boolean,
    pipeName: string,
    inheritCursor: boolean,
    bundled: boolean,
  ): { pty: number; conin: string; conout: string };
  connect(
    id: number,
    commandLine: string,
    cwd: string,
    env: string[],
    bundled: boolean,
    onExit: (code: number) => void,
  ): { pid: number };
  resize(id: number, cols: number, rows: number, bundled: boolean): void;
  clear(id: number, bundled: boolean): void;
  kill(id: number, bundled: boolean): void;
}

/** A ConPTY, with the names of its two pipes. Each takes one client. */
export interface Pseudoconsole {
  input: string;
  output: string;
  /** Gives the pid. It blocks until both pipes have been opened. */
  start(commandLine: string, cwd: string, env: string[], onExit: (code: number) => void): number;
  resize(size: PtySize): void;
  clear(): void;
  /** It may block for as long as the output pipe is open. Once the program has exited it does nothing. */
  close(): void;
}

export type OpenPseudoconsole = (program: string, size: PtySize) => Pseudoconsole;

/** `bundled` picks the ConPTY that node-pty ships over the system's. */
export function loadWindowsBinding(bundled: boolean): OpenPseudoconsole {
  const addon = loadAddon('conpty') as WindowsAddon;
  // The bundled one asks where the cursor is, and goes on below a revived pane's history. The
  // system's clears the screen instead, since some of its versions hang if closed while asking.
  const inheritCursor = bundled;
  return (program, { cols, rows }) => {
    const name = `everpane-pty-${randomUUID()}`;
    const made = addon.startProcess(program, cols, rows, false, name, inheritCursor, bundled);
    return {
      input: made.conin,
      output: made.conout,
      start: (commandLine, cwd, env, onExit) =>
        addon.connect(made.pty, commandLine, cwd, env, bundled, onExit).pid,
      resize: (size) => addon.resize(made.pty, size.cols, size.rows, bundled),
      clear: () => addon.clear(made.pty, bundled),
      close: () => addon.kill(made.pty, bundled),
    };
  };
}
