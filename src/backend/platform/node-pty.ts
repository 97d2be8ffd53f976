import { join } from 'node:path';
import { BUILD_DIRECTORY } from '../../protocol/build';
import type { Size } from '../../protocol/terminal';
import type { PtyLaunch } from './types';

/*
 * The only file that knows node-pty's addon. Its JavaScript layer is left out, because that loses
 * the end of the output, queues input without limit, and goes on using a descriptor after close.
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
  resize(forked: Forked, size: Size): void;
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
    resize: ({ fd }, { cols, rows }) => addon.resize(fd, cols, rows, 0, 0),
    foregroundName: ({ fd, pty }) =>
      process.platform === 'darwin' ? addon.process(fd) : addon.process(fd, pty),
  };
}
