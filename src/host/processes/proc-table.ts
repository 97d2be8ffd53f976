import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { ifReadable } from '../system-files';
import { STAT, statFields } from './proc-stat';
import { trySignal } from './signals';
import type { ProcessTable } from './table-types';

/** Nothing for a process that has gone, as one can at any moment, or that is a zombie. */
function statOf(pid: number | string): string[] | undefined {
  const text = ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const fields = text === undefined ? undefined : statFields(text);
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
  // Another user's process does not show its directory.
  directory: (pid) =>
    ifReadable(() => readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, '')),
  groupIsAlive: (group) =>
    trySignal(-group, 0) &&
    readdirSync('/proc').some(
      (name) => /^\d/.test(name) && Number(statOf(name)?.[STAT.group]) === group,
    ),
};
