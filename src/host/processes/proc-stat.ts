/** The format of /proc/PID/stat. */

/** Its times are in hundredths of a second on every architecture that Node runs on. */
export const TICK_MS = 10;

/** Positions in what `statFields` gives. */
export const STAT = {
  state: 0,
  parent: 1,
  group: 2,
  foregroundGroup: 5,
  userTime: 11,
  systemTime: 12,
  started: 19,
};

/** The fields after the process's name, which may itself hold spaces and brackets. */
export function statFields(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}
