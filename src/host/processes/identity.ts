import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../protocol/errors';
import type { Home } from '../state-directory';
import { processTable } from './table';

/** libuv's flags for a file that nobody else can open, and that goes with its last handle. */
const UV_FS_O_EXLOCK = 0x1000_0000;
const UV_FS_O_TEMPORARY = 0x40;

function lockOf(home: Home, pid: number): string {
  return join(home.run, `${pid}.lock`);
}

/**
 * Windows tells Node nothing of a process but that its pid is taken, and reuses pids quickly. So
 * there a process holds a file for as long as it lives, which shows even while it cannot answer.
 */
export function holdIdentity(home: Home): void {
  if (process.platform !== 'win32') return;
  mkdirSync(home.run, { recursive: true });
  const { O_CREAT, O_RDWR } = constants;
  openSync(lockOf(home, process.pid), O_CREAT | O_RDWR | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY);
}

/** Tells a live keeper or backend from any other process that has had its pid. Nothing if it is not alive. */
export function identityOf(home: Home, pid: number): string | undefined {
  if (process.platform !== 'win32') return processTable.entry(pid)?.started;
  try {
    closeSync(openSync(lockOf(home, pid), 'r'));
    return undefined;
  } catch (error) {
    return codeOf(error) === 'EBUSY' ? 'holds its lock' : undefined;
  }
}
