import { execFile, spawnSync } from 'node:child_process';
import { type ProcessTable, trySignal } from './process-table';

/** These children inherit every PTY's master, so none may linger. */
const TOOL = { encoding: 'utf8', timeout: 2000 } as const;

/** The start time must read the same for every backend, whatever its locale and time zone. */
const env = { PATH: '/usr/bin:/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };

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
  lookUpDirectory: (pid) =>
    new Promise((resolve) => {
      const args = ['-a', '-d', 'cwd', '-p', String(pid), '-Fn'];
      // In the C locale, lsof would escape every accent.
      const utf8 = { ...env, LC_ALL: 'en_US.UTF-8' };
      execFile('lsof', args, { ...TOOL, env: utf8 }, (_error, stdout) =>
        resolve(/^n(\/.*)$/m.exec(stdout)?.[1]),
      );
    }),
  groupIsAlive: (group) => trySignal(-group, 0),
};
