import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { readIfThere } from '../system-files';
import { STAT, TICK_MS, statFields } from './proc-stat';

/** How long ago a process started, if that can be told. Without /proc it is in whole seconds. */
export async function processAgeMs(pid: number): Promise<number | undefined> {
  if (process.platform === 'win32') return undefined;
  if (process.platform === 'linux') {
    const stat = readIfThere(`/proc/${pid}/stat`);
    const startTicks = Number(statFields(stat ?? '')[STAT.started]);
    const age = parseFloat(readIfThere('/proc/uptime') ?? '') * 1000 - startTicks * TICK_MS;
    return Number.isNaN(age) ? undefined : age;
  }
  const answer = promisify(execFile)('/bin/ps', ['-o', 'etime=', '-p', String(pid)]);
  // The form is [[days-]hours:]minutes:seconds.
  const parts = (await answer.catch(() => undefined))?.stdout.match(/\d+/g)?.map(Number);
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = parts?.reverse() ?? [];
  return parts && (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}
