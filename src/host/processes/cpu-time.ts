import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { systemProgram } from '../windows/system';
import { STAT, TICK_MS, statFields } from './proc-stat';
import { hasProc } from './table';

const TOOL = { timeout: 10_000, windowsHide: true };

/** The processor time that a process has used. Nothing if the system does not tell. */
export async function cpuMilliseconds(pid: number): Promise<number | undefined> {
  const ask = process.platform === 'win32' ? askPowerShell : hasProc ? askProc : askPs;
  const milliseconds = await ask(pid).catch(() => NaN);
  return Number.isNaN(milliseconds) ? undefined : milliseconds;
}

async function askProc(pid: number): Promise<number> {
  const stat = statFields(await readFile(`/proc/${pid}/stat`, 'latin1'));
  return (Number(stat[STAT.userTime]) + Number(stat[STAT.systemTime])) * TICK_MS;
}

/** `ps` gives `[days-][hours:]minutes:seconds`. */
async function askPs(pid: number): Promise<number> {
  const { stdout } = await promisify(execFile)('/bin/ps', ['-o', 'time=', '-p', String(pid)], TOOL);
  const [seconds = NaN, minutes = 0, hours = 0, days = 0] = stdout
    .split(/[-:]/)
    .map(parseFloat)
    .reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

async function askPowerShell(pid: number): Promise<number> {
  const program = systemProgram('WindowsPowerShell\\v1.0\\powershell.exe');
  const script = `[long](Get-Process -Id ${pid}).TotalProcessorTime.TotalMilliseconds`;
  const { stdout } = await promisify(execFile)(program, ['-NoProfile', '-Command', script], TOOL);
  return parseInt(stdout);
}
