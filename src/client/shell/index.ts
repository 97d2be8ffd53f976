import { basename, join } from 'node:path';
import { BUILD_DIRECTORY } from '../../protocol/build';
import { portableWord, powerShellString } from '../../protocol/quoting';
import type { Environment } from '../environment';

export interface ShellLaunch {
  args: string[];
  env: Environment;
}

const SCRIPTS = join(BUILD_DIRECTORY, 'shell');

/** An execution policy may forbid the script, and the shell should start all the same. */
function powerShell(env: Environment, login: string[]): ShellLaunch {
  const script = powerShellString(join(SCRIPTS, 'everpane.ps1'));
  return { args: [...login, '-NoExit', '-Command', `try { . ${script} } catch {}`], env };
}

/** How each shell is made to read our script, as well as the user's own start-up files. */
const INTEGRATIONS = new Map<string, (env: Environment, login: string[]) => ShellLaunch>([
  [
    'bash',
    (env, login) => ({
      args: ['--init-file', join(SCRIPTS, 'everpane.bash')],
      env: login.length > 0 ? { ...env, EVERPANE_LOGIN: '1' } : env,
    }),
  ],
  [
    'zsh',
    ({ ZDOTDIR, ...env }, login) => ({
      args: login,
      env: { ...env, ZDOTDIR: join(SCRIPTS, 'zsh'), ...(ZDOTDIR && { EVERPANE_ZDOTDIR: ZDOTDIR }) },
    }),
  ],
  [
    'fish',
    (env, login) => ({
      args: [...login, '--init-command', `source ${portableWord(join(SCRIPTS, 'everpane.fish'))}`],
      env,
    }),
  ],
  ['pwsh', powerShell],
  ['powershell', powerShell],
]);

/** Starts a shell that we know with command and directory marks, and any other program plain. */
export function withMarks(program: string, env: Environment, login: boolean): ShellLaunch {
  const integration = INTEGRATIONS.get(
    basename(program)
      .toLowerCase()
      .replace(/\.exe$/, ''),
  );
  const args = login ? ['-l'] : [];
  return integration?.(env, args) ?? { args, env };
}
