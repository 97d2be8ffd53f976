import { spawnSync } from 'node:child_process';
import type { Endpoint } from '../protocol/endpoint';

/**
 * What the system says of a backend that cannot be reached, as when it has been suspended for so
 * long that its socket's queue is full. After a reboot, its pid may be another program's.
 */
export function backendProcess({ pid, build }: Endpoint): 'gone' | 'running' | 'suspended' {
  if (process.platform === 'win32' || !exists(pid)) return 'gone';
  const { stdout, status } = spawnSync('ps', ['-ww', '-o', 'stat=,args=', '-p', String(pid)]);
  const line = status === 0 ? stdout.toString().trim() : '';
  if (!line.includes(`${build.id}/backend.js`)) return 'gone';
  return /^t/i.test(line) ? 'suspended' : 'running';
}

/** Spares the usual case, a backend that has left, the cost of starting `ps`. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
