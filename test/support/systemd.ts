import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';

export const USER = userInfo().username;
export const MANAGER = '/user.slice/user-1000.slice/user@1000.service';
export const LINGER = { [`var/lib/systemd/linger/${USER}`]: '' };

/** Lays out under `root` what systemd shows to a process in this control group. */
export function standInSystem(root: string, group: string, files: Record<string, string> = {}) {
  mkdirSync(join(root, 'run/systemd/system'), { recursive: true });
  for (const [name, text] of Object.entries({ 'proc/self/cgroup': `0::${group}\n`, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: 0o755 });
  }
}
