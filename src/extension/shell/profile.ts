import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { delimiter, isAbsolute, join, win32 } from 'node:path';
import * as vscode from 'vscode';
import type { EnvironmentOverlay } from '../../client';
import { layered } from '../../client/environment';
import { findProgram } from '../../protocol/windows-paths';
import {
  DEFAULT_PROFILE_SETTING,
  PLATFORM_KEY,
  everpaneSettings,
  terminalSettings,
} from '../settings';
import { substitute } from './variables';

/** An entry of `terminal.integrated.profiles.*`. */
interface ProfileSetting {
  path?: string | (string | { path: string })[];
  source?: string;
  args?: string | string[];
  env?: EnvironmentOverlay;
  icon?: unknown;
  color?: string | null;
  overrideName?: boolean;
}

/** The shell that a new pane runs. */
export interface Profile {
  program: string;
  args: string[];
  /** With its variables not yet substituted. */
  env: EnvironmentOverlay;
  icon: string | undefined;
  color: string | undefined;
  /** Set if the profile's name stands in place of the program's. */
  name: string | undefined;
}

/** Where the editor looks for the Windows shells that a profile names by `source`. */
const SOURCES: Record<string, ProfileSetting | undefined> = {
  PowerShell: {
    path: [
      '${env:ProgramFiles}\\PowerShell\\7\\pwsh.exe',
      'pwsh.exe',
      '${env:windir}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe',
    ],
    icon: 'terminal-powershell',
  },
  'Git Bash': {
    path: [
      '${env:ProgramFiles}\\Git\\bin\\bash.exe',
      '${env:ProgramFiles(x86)}\\Git\\bin\\bash.exe',
      '${env:LocalAppData}\\Programs\\Git\\bin\\bash.exe',
      '${env:UserProfile}\\scoop\\apps\\git\\current\\bin\\bash.exe',
    ],
    args: ['--login', '-i'],
  },
};

/** A program's name, without its directory or `.exe`. */
export function shellName(program: string): string {
  return win32.basename(program).replace(/\.exe$/i, '');
}

/** `everpane.profile`, else the editor's default profile, else the user's own shell. */
export function resolveProfile(folder: vscode.WorkspaceFolder | undefined): Profile {
  const chosen = everpaneSettings().get<string>('profile', '');
  const name = chosen || terminalSettings().get(DEFAULT_PROFILE_SETTING, '');
  const setting = name ? findProfile(name, folder) : undefined;
  if (chosen && !setting) {
    throw new Error(
      `There is no terminal profile "${chosen}". Check the setting everpane.profile.`,
    );
  }
  const { path, args = [], env = {}, icon, color, overrideName } = setting ?? systemProfile(folder);
  const paths = candidates(path, folder);
  // On Windows the arguments may be one command line.
  const words = typeof args === 'string' ? splitCommandLine(args) : args;
  return {
    program: paths.find(isInstalled) ?? paths[0] ?? '',
    args: words.map((word) => substitute(word, folder)),
    env,
    icon: typeof icon === 'string' ? icon : (icon as { id?: string } | undefined)?.id,
    color: color ?? undefined,
    name: overrideName && setting ? name : undefined,
  };
}

function profiles(): Record<string, ProfileSetting | null> {
  return terminalSettings().get(`profiles.${PLATFORM_KEY}`, {});
}

/** Besides those in the settings, the editor lists installed shells and WSL distributions. */
export function findProfile(
  name: string,
  folder: vscode.WorkspaceFolder | undefined,
): ProfileSetting | undefined {
  const setting = profiles()[name];
  if (setting) {
    const full = { ...SOURCES[setting.source ?? ''], ...setting };
    return candidates(full.path, folder).length > 0 ? full : undefined;
  }
  const distribution = /^(.+) \(WSL\)$/.exec(name)?.[1];
  if (distribution) return { path: 'wsl.exe', args: ['-d', distribution] };
  if (name === 'Windows PowerShell') return { path: 'powershell.exe' };
  // A shell that /etc/shells lists twice is also "bash (2)". On a disk that ignores case, a capital
  // would let the name "Everpane" find the command `everpane`.
  const path = /^([a-z][a-z\d-]*)(?: \(\d+\))?$/.exec(name)?.[1];
  return path && isInstalled(path) ? { path } : undefined;
}

/** The user's shell, with the arguments of the profile for it, such as `-l` on macOS. */
function systemProfile(folder: vscode.WorkspaceFolder | undefined): ProfileSetting {
  if (process.platform === 'win32') return findProfile('PowerShell', folder) ?? { path: 'cmd.exe' };
  const path = process.env.SHELL || userInfo().shell || '/bin/sh';
  const login = process.platform === 'darwin' && /^(ba|z)sh$/.test(shellName(path));
  return { args: login ? ['--login'] : [], ...profiles()[shellName(path)], path };
}

function candidates(
  path: ProfileSetting['path'],
  folder: vscode.WorkspaceFolder | undefined,
): string[] {
  return [path ?? []]
    .flat()
    .map((entry) => substitute(typeof entry === 'string' ? entry : entry.path, folder));
}

function isInstalled(program: string): boolean {
  if (process.platform === 'win32') {
    try {
      return Boolean(findProgram({ program, cwd: homedir(), env: layered(process.env) }));
    } catch {
      return false;
    }
  }
  if (isAbsolute(program)) return existsSync(program);
  return (process.env.PATH ?? '').split(delimiter).some((path) => existsSync(join(path, program)));
}

function splitCommandLine(line: string): string[] {
  return (line.match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ''));
}
