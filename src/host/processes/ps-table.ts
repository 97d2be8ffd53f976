import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { trySignal } from './signals';
import type { ProcessTable } from './table-types';

/** `ps` holds up the backend, and on Linux a child inherits every PTY's master, so none may linger. */
const TOOL = { encoding: 'utf8', timeout: 2000 } as const;

/** The start time must read the same for every backend, whatever its locale and time zone. */
const env = { PATH: '/usr/bin:/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };

/** Each look-up waits for the one before, so that many panes do not start as many children. */
let lastLookUp: Promise<string | undefined> = Promise.resolve(undefined);

async function askLsof(pid: number): Promise<string | undefined> {
  // Without -n, -P and -l it would ask for the names of hosts, ports and users.
  const args = ['-nPlw', '-a', '-d', 'cwd', '-p', String(pid), '-Fn'];
  try {
    const { stdout } = await promisify(execFile)('lsof', args, { ...TOOL, env });
    const name = /^n(\/.*)$/m.exec(stdout)?.[1];
    return name && unescape(name);
  } catch {
    // The process has gone, or is another user's.
    return undefined;
  }
}

/** lsof doubles a backslash, and writes each byte outside ASCII as `\xNN`. */
function unescape(name: string): string {
  return name.replace(/\\\\|(?:\\x[\da-f]{2})+/g, (run) =>
    run === '\\\\' ? '\\' : Buffer.from(run.replaceAll('\\x', ''), 'hex').toString(),
  );
}

/** For systems without /proc, such as macOS. */
export const psTable: ProcessTable = {
  cheap: false,
  entry(pid) {
    const columns = ['stat=', 'ppid=', 'tpgid=', 'lstart='].flatMap((column) => ['-o', column]);
    const { stdout } = spawnSync('ps', [...columns, '-p', String(pid)], { ...TOOL, env });
    const [state, parent, foregroundGroup, ...started] = (stdout ?? '').trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return undefined;
    return {
      parent: Number(parent),
      foregroundGroup: Number(foregroundGroup),
      started: started.join(' '),
    };
  },
  directory: () => undefined,
  lookUpDirectory: (pid) => (lastLookUp = lastLookUp.then(() => askLsof(pid))),
  groupIsAlive: (group) => trySignal(-group, 0),
};
