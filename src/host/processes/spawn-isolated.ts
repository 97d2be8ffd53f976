import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { ifReadable, readIfThere } from '../system-files';

const O_CLOEXEC = 0o2000000;

export interface Command {
  program: string;
  args: string[];
  /** Laid over the environment that the process would get otherwise. */
  env?: NodeJS.ProcessEnv;
}

export interface IsolationOptions {
  /** The descriptor that takes the child's stdout and stderr. */
  output: number;
  /** The number under which the child gets a two-way pipe to this process. */
  channel: number;
  /** The default is this process's. */
  env?: NodeJS.ProcessEnv;
}

/** Starts a process that shares no session or directory with this one, and inherits no other descriptor. */
export function spawnIsolated(
  { program, args, env }: Command,
  { output, channel, env: base = process.env }: IsolationOptions,
): ChildProcess {
  // Node cannot close a descriptor for the child, but it can put another in its place. This covers
  // PTYs too, whose masters node-pty does not mark close-on-exec (PtyFork in src/unix/pty.cc).
  const replaced = new Set([1, 2, ...inheritableDescriptors()]);
  const stdio = Array.from({ length: Math.max(channel, ...replaced) + 1 }, (_, at) => {
    if (at === channel) return 'overlapped';
    return replaced.has(at) ? output : 'ignore';
  });
  const cwd = parse(process.execPath).root;
  return spawn(program, args, {
    cwd,
    env: { ...base, ...env },
    stdio,
    detached: true,
    windowsHide: true,
  });
}

/**
 * The descriptors, past the standard three, that a child of this process would inherit. Node keeps
 * back only the first sixteen or so, which misses a script's `200>lock` and the pipe of a `>(tee)`.
 * On macOS and Windows a child gets none.
 */
function inheritableDescriptors(): number[] {
  return ifReadable(() => readdirSync('/proc/self/fd').map(Number))?.filter(isInheritable) ?? [];
}

function isInheritable(descriptor: number): boolean {
  // Another thread may close a descriptor at any moment.
  const info = readIfThere(`/proc/self/fdinfo/${descriptor}`);
  const flags = /^flags:\s*(\d+)/m.exec(info ?? '')?.[1];
  return descriptor > 2 && flags !== undefined && !(parseInt(flags, 8) & O_CLOEXEC);
}
