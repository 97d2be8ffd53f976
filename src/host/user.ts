import { existsSync } from 'node:fs';
import { type UserInfo, homedir, userInfo } from 'node:os';
import { isAbsolute, join, parse } from 'node:path';
import type { Environment } from './environment';
import { findProgram } from './windows/paths';

/** The user's entry in `passwd`. In a container, a user id often has none. */
export function passwdEntry(): UserInfo<string> | undefined {
  try {
    return userInfo();
  } catch {
    return undefined;
  }
}

/** `HOME`, or else the account's home, if there is an account. */
export function homeFolder(): string | undefined {
  return process.env.HOME || passwdEntry() ? homedir() : undefined;
}

/** The shells that a terminal may start for this user, the best first. The last is always there. */
export function userShells(env: Environment): string[] {
  // On Windows, SHELL is Git Bash's own spelling of a path, which nothing else can open.
  if (process.platform === 'win32') return ['pwsh.exe', 'powershell.exe', env.ComSpec ?? 'cmd.exe'];
  return [env.SHELL, passwdEntry()?.shell, '/bin/sh'].filter((shell): shell is string => !!shell);
}

/** What a pane runs if it is given no program. */
export function defaultShell(env: Environment): string {
  const shells = userShells(env);
  if (process.platform !== 'win32') return shells[0]!;
  return shells.map((shell) => findInstalled(shell, env)).find(Boolean) ?? shells.at(-1)!;
}

/** The file that a program's name or path stands for, if there is one. It blocks: not for the backend. */
export function findInstalled(program: string, env: Environment): string | undefined {
  if (process.platform !== 'win32') {
    const folders = isAbsolute(program) ? [''] : (env.PATH ?? '').split(':');
    return folders.map((folder) => join(folder, program)).find((file) => existsSync(file));
  }
  try {
    return findProgram({ program, env, cwd: parse(process.execPath).root });
  } catch {
    return undefined;
  }
}
