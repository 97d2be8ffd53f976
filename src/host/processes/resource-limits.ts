import { existsSync } from 'node:fs';
import { getPriority } from 'node:os';
import { readIfThere } from '../system-files';

/*
 * A process inherits its `ulimit` and its priority, so every pane would get those of whoever happened
 * to start the keeper. Instead a client sends its own with each spawn. Only Linux tells them.
 */

export interface ResourceLimits {
  /** By `prlimit`'s name for each resource. An amount is digits or `unlimited`, as /proc writes it. */
  limits: Record<string, { soft: string; hard: string }>;
  niceness: number;
}

/** The rows of /proc/PID/limits, by `prlimit`'s name for each. */
const RESOURCES = {
  cpu: 'cpu time',
  fsize: 'file size',
  data: 'data size',
  stack: 'stack size',
  core: 'core file size',
  nproc: 'processes',
  nofile: 'open files',
  memlock: 'locked memory',
  as: 'address space',
};

const AMPLE_OPEN_FILES = 65_536;

const PRLIMIT = ['/usr/bin/prlimit', '/bin/prlimit', '/run/current-system/sw/bin/prlimit'];

/**
 * A shell command that lifts the soft limits which could end or cripple the keeper: time, file size,
 * data, memory and processes (`-u` in bash, `-p` in dash). It also undoes a lowered stack.
 */
export const LIFT_SOFT_LIMITS =
  '{ for flag in t f d v u p; do ulimit -S -$flag "$(ulimit -H -$flag)"; done; ' +
  '[ "$(ulimit -S -s)" -lt 8192 ] && ulimit -S -s 8192; } 2>/dev/null';

/** Nothing but the priority where the system does not tell, and nothing at all if the process has gone. */
export function resourceLimitsOf(pid: number): ResourceLimits | undefined {
  const table = readIfThere(`/proc/${pid}/limits`) ?? '';
  const limits: ResourceLimits['limits'] = {};
  for (const [name, row] of Object.entries(RESOURCES)) {
    const [, soft, hard] = new RegExp(`^Max ${row} +(\\w+) +(\\w+)`, 'm').exec(table) ?? [];
    if (soft && hard) limits[name] = { soft, hard };
  }
  try {
    return { limits, niceness: getPriority(pid) };
  } catch {
    return undefined;
  }
}

function parseLimit(limit: string): number {
  return limit === 'unlimited' ? Infinity : Number(limit);
}

/** The command that starts a program with a client's soft limits, as far as this process can give them. */
export function withResourceLimits(
  command: { program: string; args: string[] },
  wanted: ResourceLimits | undefined,
): { program: string; args: string[] } {
  const options = Object.entries(resourceLimitsOf(process.pid)?.limits ?? {}).flatMap(
    ([name, own]) => {
      const soft = wanted?.limits[name]?.soft ?? own.soft;
      const allowed = parseLimit(soft) > parseLimit(own.hard) ? own.hard : soft;
      return allowed === own.soft ? [] : `--${name}=${allowed}:`;
    },
  );
  // It becomes the program, which so keeps its pid and its environment.
  const prlimit = options.length > 0 && PRLIMIT.find((file) => existsSync(file));
  if (!prlimit) return command;
  return { program: prlimit, args: [...options, '--', command.program, ...command.args] };
}

/** What the panes of the process with this pid lack for good, compared with a client. */
export function resourceShortfall(
  pid: number,
  wanted: ResourceLimits | undefined,
): string | undefined {
  const actual = resourceLimitsOf(pid);
  if (!wanted || !actual) return undefined;
  const lacks = Object.entries(RESOURCES).flatMap(([name, row]) => {
    const [hard, soft] = [actual.limits[name]?.hard, wanted.limits[name]?.soft];
    // Logins and services differ in this by default, at numbers that no program reaches.
    if (name === 'nofile' && Number(hard) >= AMPLE_OPEN_FILES) return [];
    return hard && soft && parseLimit(hard) < parseLimit(soft)
      ? `a hard limit of ${hard} on ${row}`
      : [];
  });
  if (actual.niceness > Math.max(wanted.niceness, 0))
    lacks.push(`a lower priority (niceness ${actual.niceness})`);
  if (lacks.length === 0) return undefined;
  return (
    `Every pane has ${lacks.join(' and ')}, from the process that started Everpane. ` +
    'To be rid of that, run "everpane shutdown" once no program is running.'
  );
}
