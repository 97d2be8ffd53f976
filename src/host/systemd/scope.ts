import { randomBytes } from 'node:crypto';
import type { Command } from '../processes/command';
import { SCOPE_PREFIX } from './logout-risk';

/**
 * By default systemd stops a whole scope once the kernel has killed one of its processes for memory.
 * Releases that do not do that refuse the setting.
 */
export const SURVIVE_MEMORY_KILLS = '--property=OOMPolicy=continue';

/** The same command in a scope of its own under the user's service manager. It keeps its pid. */
export function inOwnScope({ program, args, env }: Command, ...options: string[]): Command {
  return {
    program: 'systemd-run',
    args: [
      ...['--user', '--scope', '--quiet', '--collect', '--description=Everpane', ...options],
      `--unit=${SCOPE_PREFIX}${randomBytes(6).toString('hex')}`,
      ...['--', program, ...args],
    ],
    // A system service is not told where the user's manager listens.
    env: { XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`, ...env },
  };
}
