import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';
import type { ProgramOptions } from '../../client';
import type { Environment } from '../../client/environment';
import { messageOf } from '../../protocol/errors';
import { locateHome } from '../../protocol/home';
import type { Warnings } from '../notices';
import { terminalSettings } from '../settings';
import { folderOf } from './directory';
import type { WindowEnvironment } from './environment';
import { type Integration, integrate } from './integration';
import { type Profile, resolveProfile, shellName } from './profile';

const SCRIPTS = 'out/vs/workbench/contrib/terminal/common/scripts';

/** The variables that the editor asks a shell to report, if `environmentReporting` is on. */
const REPORTED_VARIABLES = 'PATH,VIRTUAL_ENV,HOME,SHELL,PWD';

/** Says how to start a program as the built-in terminal would. */
export class Launcher {
  constructor(
    readonly environment: WindowEnvironment,
    private readonly warnings: Warnings,
    private readonly storage: vscode.Uri,
  ) {}

  /** The environment and links for any program that starts in this directory, such as a task's. */
  async program(
    cwd: string,
    overlay: Profile['env'] = {},
  ): Promise<ProgramOptions & { baseEnv: Environment }> {
    const { env: baseEnv, links } = await this.environment.resolve(folderOf(cwd), overlay);
    // The client drops an outer terminal's handles from the base, and extensions add some of them.
    const added = Object.entries(baseEnv).filter(([name, value]) => process.env[name] !== value);
    const identity = { TERM_PROGRAM: 'vscode', TERM_PROGRAM_VERSION: vscode.version };
    return { baseEnv, links, env: { ...Object.fromEntries(added), ...identity } };
  }

  /** The user's shell, with integration whose marks the terminal with this nonce trusts. */
  async shell(cwd: string, nonce: string): Promise<ProgramOptions> {
    const profile = resolveProfile(folderOf(cwd));
    const options = await this.program(cwd, profile.env);
    const integration = this.integration(profile, options.baseEnv);
    return {
      ...options,
      program: profile.program,
      args: integration?.args ?? profile.args,
      env: { ...options.env, ...integration?.env, VSCODE_NONCE: nonce },
    };
  }

  private integration({ program, args }: Profile, env: Environment): Integration | undefined {
    const settings = terminalSettings();
    if (!settings.get('shellIntegration.enabled')) return undefined;
    const shell = shellName(program);
    try {
      const integration = integrate({
        shell,
        args,
        env,
        scripts: join(vscode.env.appRoot, SCRIPTS),
        zshFolder: join(this.storage.fsPath, 'zsh'),
        pathPrefix: pathPrefix(env),
      });
      if (!integration) return undefined;
      if (shell !== 'zsh' && shell !== 'fish')
        integration.env.VSCODE_STABLE = vscode.version.endsWith('-insider') ? '0' : '1';
      if (settings.get('shellIntegration.environmentReporting'))
        integration.env.VSCODE_SHELL_ENV_REPORTING = REPORTED_VARIABLES;
      return integration;
    } catch (error) {
      const message = `Everpane starts ${shell} without shell integration. ${messageOf(error)}`;
      this.warnings.once(message, message);
      return undefined;
    }
  }
}

/** The `everpane` command's folder, and what other extensions put before the host's own PATH. */
function pathPrefix({ PATH = '' }: Environment): string {
  // Git Bash makes its own PATH from the Windows one, and loses nothing of it.
  if (process.platform === 'win32') return '';
  const inherited = process.env.PATH?.split(delimiter) ?? [];
  const entries = PATH.split(delimiter);
  const added = entries.slice(
    0,
    Math.max(
      0,
      entries.findIndex((entry) => inherited.includes(entry)),
    ),
  );
  return [locateHome().bin, ...added, ''].join(delimiter);
}
