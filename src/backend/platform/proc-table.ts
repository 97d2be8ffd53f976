import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { trySignal } from '../../protocol/signals';
import type { ProcessTable } from './process-table';

/** Positions in /proc/PID/stat, counted from the field after the name. */
const STAT = { state: 0, parent: 1, group: 2, foregroundGroup: 5, started: 19 };

/** A process can go at any moment, and another user's does not show its directory. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function statOf(pid: number | string): string[] | undefined {
  const text = ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  // The name before the last bracket may itself hold spaces and brackets.
  const fields = text?.slice(text.lastIndexOf(')') + 2).split(' ');
  return fields?.[STAT.state] === 'Z' ? undefined : fields;
}

let bootId: string | undefined;

export const procTable: ProcessTable = {
  cheap: true,
  entry(pid) {
    const stat = statOf(pid);
    bootId ??= ifReadable(() => readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim());
    return (
      stat && {
        parent: Number(stat[STAT.parent]),
        foregroundGroup: Number(stat[STAT.foregroundGroup]),
        started: `${bootId}/${stat[STAT.started]}`,
      }
    );
  },
  directory: (pid) =>
    ifReadable(() => readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, '')),
  groupIsAlive: (group) =>
    trySignal(-group, 0) &&
    readdirSync('/proc').some(
      (name) => /^\d/.test(name) && Number(statOf(name)?.[STAT.group]) === group,
    ),
};
