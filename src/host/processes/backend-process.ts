import { spawnSync } from 'node:child_process';
import type { Endpoint } from '../ipc/endpoint';
import type { Home } from '../state-directory';
import { identityOf } from './identity';
import { trySignal } from './signals';

/**
 * Whether a record's keeper or backend lives, although it may not answer. A backend whose keeper has
 * died lives on until it has saved. After a reboot, their pids may be other programs'.
 */
export function isInstanceAlive(
  home: Home,
  { pid, identity, backendPid, backendIdentity }: Endpoint,
): boolean {
  // The usual case, a process that has left, is spared the cost of starting `ps`.
  const lives = (each: number | undefined, expected: string | undefined): boolean =>
    each !== undefined &&
    expected !== undefined &&
    trySignal(each, 0) &&
    identityOf(home, each) === expected;
  return lives(pid, identity) || lives(backendPid, backendIdentity);
}

export function isSuspended(pid: number): boolean {
  if (process.platform === 'win32') return false;
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  return /^\s*t/i.test(stdout ?? '');
}
