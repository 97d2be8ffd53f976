import { findShell, shellName } from './table';
import type { EditorIntegrationRequest, MarksRequest, ShellLaunch } from './types';

const LOGIN_FLAG = /^(-l|--?login|-il|-li)$/i;

/** Flags that change nothing about which start-up files are read. */
const HARMLESS_FLAG = /^(-i|--interactive|-nol|-nologo)$/i;

/** Starts a shell that we have a script for with command and directory marks, and any other plain. */
export function withMarks(program: string, request: MarksRequest): ShellLaunch {
  const plain = { args: request.login ? ['-l'] : [], env: {} };
  return findShell(program)?.withMarks?.(request) ?? plain;
}

/**
 * Starts a shell so that it loads the editor's integration script. Like the built-in terminal, it
 * gives nothing for a program that has no such script, or whose arguments, such as `--norc`, choose
 * its start-up files. It throws if there is a script that cannot be read.
 */
export function withEditorIntegration(
  program: string,
  request: Omit<EditorIntegrationRequest, 'login'>,
): ShellLaunch | undefined {
  const { args } = request;
  if (!args.every((word) => LOGIN_FLAG.test(word) || HARMLESS_FLAG.test(word))) return undefined;
  const login = args.some((word) => LOGIN_FLAG.test(word));
  const launch = findShell(program)?.withEditorIntegration?.({ ...request, login });
  return launch && { args: launch.args, env: { ...launch.env, VSCODE_INJECTION: '1' } };
}

/** The arguments that make this shell run one command line that follows them. */
export function commandFlags(program: string): string[] {
  // WSL is a profile's program, but only the way to a shell.
  if (shellName(program).toLowerCase() === 'wsl') return ['-e', 'sh', '-c'];
  return findShell(program)?.commandFlags ?? ['-c'];
}
