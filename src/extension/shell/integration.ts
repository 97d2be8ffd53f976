import { accessSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Environment } from '../../client/environment';

export interface IntegrationRequest {
  /** The program's name, without its directory or `.exe`. */
  shell: string;
  args: string[];
  env: Environment;
  /** The folder of the editor's scripts. */
  scripts: string;
  /** A private folder for zsh, which takes its start-up files only by their usual names. */
  zshFolder: string;
  /** What has to stay at the front of PATH, which a login shell's start-up files may reset. */
  pathPrefix: string;
}

export interface Integration {
  args: string[];
  env: Environment;
}

const LOGIN = /^(-l|--?login|-il|-li)$/i;
const HARMLESS = /^(-i|--interactive|-nol|-nologo)$/i;

const ZSH_FILES = { '.zshenv': 'env', '.zprofile': 'profile', '.zshrc': 'rc', '.zlogin': 'login' };

type Recipe = (request: IntegrationRequest, login: boolean) => Integration;

const powerShell: Recipe = ({ scripts, args }) => {
  const script = readable(scripts, 'shellIntegration.ps1').replace(/['\u2018-\u201b]/g, '$&$&');
  // An execution policy may forbid the script, and the shell should start all the same.
  return { args: [...args, '-noexit', '-command', `try { . '${script}' } catch {}`], env: {} };
};

const RECIPES: Record<string, Recipe | undefined> = {
  bash: ({ scripts, pathPrefix }, login) => ({
    args: ['--init-file', readable(scripts, 'shellIntegration-bash.sh')],
    env: { ...(login && { VSCODE_SHELL_LOGIN: '1', VSCODE_PATH_PREFIX: pathPrefix }) },
  }),
  zsh: ({ scripts, zshFolder, env, pathPrefix }, login) => {
    mkdirSync(zshFolder, { recursive: true, mode: 0o700 });
    for (const [name, part] of Object.entries(ZSH_FILES)) {
      const script = readFileSync(join(scripts, `shellIntegration-${part}.zsh`));
      writeFileAtomic.sync(join(zshFolder, name), script, { fsync: false });
    }
    return {
      args: [login ? '-il' : '-i'],
      env: {
        ZDOTDIR: zshFolder,
        USER_ZDOTDIR: env.ZDOTDIR ?? homedir(),
        ...(login && { VSCODE_PATH_PREFIX: pathPrefix }),
      },
    };
  },
  fish: ({ scripts, pathPrefix }, login) => {
    const script = readable(scripts, 'shellIntegration.fish').replace(/['\\]/g, '\\$&');
    // The script keeps the nonce in a local variable, and so loses it. The editor would then read
    // each command line off the screen, which it cannot do in a replay.
    const load = `set -g __vsc_nonce $VSCODE_NONCE; source '${script}'`;
    return {
      args: [...(login ? ['-l'] : []), '--init-command', load],
      env: { VSCODE_PATH_PREFIX: pathPrefix },
    };
  },
  pwsh: powerShell,
  powershell: powerShell,
};

/**
 * How to start a shell so that it loads the editor's integration script. Gives nothing for a
 * program that has no such script, and throws if there is one that cannot be used.
 */
export function integrate(request: IntegrationRequest): Integration | undefined {
  const recipe = RECIPES[request.shell.toLowerCase()];
  if (!recipe) return undefined;
  const obstacle = request.args.find((word) => !LOGIN.test(word) && !HARMLESS.test(word));
  if (obstacle !== undefined) throw new Error(`Its profile has the argument "${obstacle}".`);
  const { args, env } = recipe(
    request,
    request.args.some((word) => LOGIN.test(word)),
  );
  return { args, env: { ...env, VSCODE_INJECTION: '1' } };
}

function readable(folder: string, name: string): string {
  const file = join(folder, name);
  accessSync(file);
  return file;
}
