import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';
import type { ProgramOptions } from '../../client';
import type { Environment } from '../../host/environment';
import { messageOf } from '../../protocol/errors';
import { secureHome } from '../../host/privacy';
import { prepareShellScripts } from '../../host/runtime/install';
import { findHome } from '../../host/state-directory';
import { SYSTEM } from '../../host/system';
import { withEditorIntegration } from '../../shells/starting';
import { shellName } from '../../shells/table';
import type { ShellLaunch } from '../../shells/types';
import type { Warnings } from '../notices';
import { terminalSettings } from '../settings';
import { activeFolder, folderOf } from './directory';
import type { WindowEnvironment } from './environment';
import { type Profile, resolveProfile } from './profile';
import type { PythonActivation } from './python';

const SCRIPTS = 'out/vs/workbench/contrib/terminal/common/scripts';

/** The variables that the editor asks a shell to report, if `environmentReporting` is on. */
const REPORTED_VARIABLES = 'PATH,VIRTUAL_ENV,HOME,SHELL,PWD';

type Folder = vscode.WorkspaceFolder | undefined;
type BaseOptions = ProgramOptions & { baseEnv: Environment };

/** A shell whose environment is being read. */
interface ShellStart {
  folder: Folder;
  profile: Profile;
  base: Promise<BaseOptions>;
}

/** Says how to start a program as the built-in terminal would. */
export class Launcher {
  constructor(
    readonly environment: WindowEnvironment,
    private readonly python: PythonActivation,
    private readonly warnings: Warnings,
  ) {}

  /** The environment and links for any program that starts in this directory, such as a task's. */
  program(cwd: string, overlay: Profile['env']): Promise<BaseOptions> {
    return this.baseOptions(folderOf(cwd), overlay);
  }

  /**
   * Begins to read the environment for a new shell, which takes as long as opening its tab. The function
   * that this gives finishes the job, and reads again for another workspace folder or a second attempt.
   */
  prepareShell(likelyCwd?: string): (cwd: string, nonce: string) => Promise<ProgramOptions> {
    let early: ShellStart | undefined = this.begin(
      likelyCwd ? folderOf(likelyCwd) : activeFolder(),
    );
    return async (cwd, nonce) => {
      const folder = folderOf(cwd);
      const start = early && early.folder === folder ? early : this.begin(folder);
      early = undefined;
      return this.finish(start, cwd, nonce);
    };
  }

  /** The shell for a pane that is revived. After a reboot every tab asks at once, and they share one reading. */
  async shell(cwd: string, nonce: string): Promise<ProgramOptions> {
    return this.finish(this.begin(folderOf(cwd), { shared: true }), cwd, nonce);
  }

  private begin(folder: Folder, sharing?: { shared: boolean }): ShellStart {
    const profile = resolveProfile(folder);
    return { folder, profile, base: this.baseOptions(folder, profile.env, sharing) };
  }

  /** The user's shell, with integration whose marks the terminal with this nonce trusts. */
  private async finish(
    { profile, base }: ShellStart,
    cwd: string,
    nonce: string,
  ): Promise<ProgramOptions> {
    if (profile.notice) this.warnings.once(profile.notice, profile.notice);
    const baseEnv = base.then((options) => options.baseEnv);
    const python = await this.python.variables(profile.program, cwd, baseEnv);
    const options = await base;
    const integration = await this.integration(profile, options.baseEnv);
    return {
      ...options,
      program: profile.program,
      args: integration?.args ?? profile.args,
      env: { ...options.env, ...(integration && python), ...integration?.env, VSCODE_NONCE: nonce },
    };
  }

  private async baseOptions(
    folder: Folder,
    overlay: Profile['env'],
    sharing?: { shared: boolean },
  ): Promise<BaseOptions> {
    const { env: baseEnv, links } = await this.environment.resolve(folder, overlay, sharing);
    // The client drops an outer terminal's handles from the base, and extensions add some of them.
    const added = Object.entries(baseEnv).filter(([name, value]) => process.env[name] !== value);
    const identity = { TERM_PROGRAM: 'vscode', TERM_PROGRAM_VERSION: vscode.version };
    return { baseEnv, links, env: { ...Object.fromEntries(added), ...identity } };
  }

  private async integration(
    { program, args }: Profile,
    env: Environment,
  ): Promise<ShellLaunch | undefined> {
    const settings = terminalSettings();
    if (!settings.get('shellIntegration.enabled')) return undefined;
    const shell = shellName(program);
    try {
      const integration = withEditorIntegration(program, {
        args,
        env,
        scripts: await prepareShellScripts(secureHome(await findHome())),
        editorScripts: join(vscode.env.appRoot, SCRIPTS),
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
