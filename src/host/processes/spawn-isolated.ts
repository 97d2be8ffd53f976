import { type ChildProcess, spawn } from 'node:child_process';
import { parse } from 'node:path';
import { inheritableDescriptors } from './descriptors';

export interface IsolatedCommand {
  program: string;
  args: string[];
  /** Laid over the options' `env`. */
  env?: NodeJS.ProcessEnv;
}

export interface IsolationOptions {
  /** The descriptor that takes the child's stdout and stderr. */
  output: number;
  /** The number under which the child gets a two-way pipe to this process. */
  channel?: number;
  /** The default is this process's. */
  env?: NodeJS.ProcessEnv;
}

/** Starts a process that shares no session or directory with this one, and inherits no other descriptor. */
export function spawnIsolated(
  { program, args, env }: IsolatedCommand,
  { output, channel = 0, env: base = process.env }: IsolationOptions,
): ChildProcess {
  // Node cannot close a descriptor for the child, but it can put another in its place. This covers
  // PTYs too, whose masters node-pty does not mark close-on-exec (PtyFork in src/unix/pty.cc).
  const replaced = new Set([1, 2, ...inheritableDescriptors()]);
  const stdio = Array.from({ length: Math.max(channel, ...replaced) + 1 }, (_, at) => {
    if (at > 0 && at === channel) return 'overlapped';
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
