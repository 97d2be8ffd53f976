import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';
import type { ProgramOptions } from '../../client';
import type { Environment } from '../../host/environment';
import { messageOf } from '../../protocol/errors';
import { SYSTEM } from '../../host/system';
import { withEditorIntegration } from '../../shells/starting';
import { shellName } from '../../shells/table';
import type { ShellLaunch } from '../../shells/types';
import type { Warnings } from '../notices';
import { terminalSettings } from '../settings';
import { folderOf } from './directory';
import type { WindowEnvironment } from './environment';
import { type Profile, resolveProfile } from './profile';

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
    if (profile.notice) this.warnings.once(profile.notice, profile.notice);
    const options = await this.program(cwd, profile.env);
    const integration = this.integration(profile, options.baseEnv);
    return {
      ...options,
      program: profile.program,
      args: integration?.args ?? profile.args,
      env: { ...options.env, ...integration?.env, VSCODE_NONCE: nonce },
    };
  }

  private integration({ program, args }: Profile, env: Environment): ShellLaunch | undefined {
    const settings = terminalSettings();
    if (!settings.get('shellIntegration.enabled')) return undefined;
    const shell = shellName(program);
    try {
      const integration = withEditorIntegration(program, {
        args,
        env,
        scripts: join(vscode.env.appRoot, SCRIPTS),
        storage: this.storage.fsPath,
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

/** What other extensions put before the host's own PATH. */
function pathPrefix({ PATH = '' }: Environment): string {
  // Git Bash makes its own PATH from the Windows one, and loses nothing of it.
  if (SYSTEM.editorSettingsKey === 'windows') return '';
  const inherited = process.env.PATH?.split(delimiter) ?? [];
  const entries = PATH.split(delimiter);
  const firstInherited = entries.findIndex((entry) => inherited.includes(entry));
  return firstInherited > 0 ? entries.slice(0, firstInherited).join(delimiter) + delimiter : '';
}
