import { randomBytes } from 'node:crypto';
import { SCOPE_PREFIX } from '../protocol/systemd';

export interface Command {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** The same command in a scope of its own under the user's service manager. It keeps its pid. */
export function inOwnScope({ program, args, env }: Command): Command {
  return {
    program: 'systemd-run',
    args: [
      ...['--user', '--scope', '--quiet', '--collect', '--description=Everpane backend'],
      `--unit=${SCOPE_PREFIX}${randomBytes(6).toString('hex')}`,
      ...['--', program, ...args],
    ],
    // A system service is not told where the user's manager listens.
    env: { XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`, ...env },
  };
}
