import { spawnSync } from 'node:child_process';
import type { Endpoint } from '../protocol/endpoint';
import { trySignal } from '../protocol/signals';

/**
 * What the system says of a backend that cannot be reached, as when it has been suspended for so
 * long that its socket's queue is full. After a reboot, its pid may be another program's.
 */
export function backendProcess({ pid, build }: Endpoint): 'gone' | 'running' | 'suspended' {
  // The usual case, a backend that has left, is spared the cost of starting `ps`.
  if (process.platform === 'win32' || !trySignal(pid, 0)) return 'gone';
  const { stdout, status } = spawnSync('ps', ['-ww', '-o', 'stat=,args=', '-p', String(pid)]);
  const line = status === 0 ? stdout.toString().trim() : '';
  if (!line.includes(`${build.id}/backend.js`)) return 'gone';
  return /^t/i.test(line) ? 'suspended' : 'running';
}
