import { accessSync, closeSync, constants, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import type { PtyLaunch } from './types';

/** What `execvp` searches when there is no PATH. */
const DEFAULT_PATH = '/usr/bin:/bin';

/** As much of a script's first line as Linux reads. */
const FIRST_LINE_BYTES = 256;

/** A failed `exec` would only show as a pane that printed one line and exited. */
export function checkProgram({ program, cwd, env }: PtyLaunch): void {
  const isPath = program.includes('/');
  // Like `execvp`, this passes over a file that cannot start, in case a later one can.
  const problems = (isPath ? [''] : (env.PATH ?? DEFAULT_PATH).split(':'))
    .map((directory) => resolve(cwd, directory, program))
    .filter((file) => allows(file, constants.F_OK))
    .map((file) => problemWith(file, cwd));
  if (problems.includes(undefined)) return;
  const cause = problems[0] ?? (isPath ? 'there is no such file' : 'not found on PATH');
  throw new EverpaneError('ProgramNotFound', `Cannot start "${program}": ${cause}.`);
}

function problemWith(file: string, cwd: string): string | undefined {
  if (!allows(file, constants.X_OK) || !statSync(file).isFile())
    return `${file} is not an executable file`;
  const interpreter = /^#![ \t]*([^ \t\n\0\ufffd]+)[ \t\n]/.exec(startOf(file))?.[1];
  if (!interpreter || allows(resolve(cwd, interpreter), constants.F_OK)) return undefined;
  return interpreter.endsWith('\r')
    ? `${file} has Windows line endings (CRLF), which spoil its #! line`
    : `${file} needs ${interpreter}, and there is no such file`;
}

/** A program may be executable without being readable. */
function startOf(file: string): string {
  let descriptor: number | undefined;
  try {
    const start = Buffer.alloc(FIRST_LINE_BYTES);
    descriptor = openSync(file, 'r');
    return start.toString('utf8', 0, readSync(descriptor, start));
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function allows(file: string, mode: number): boolean {
  try {
    accessSync(file, mode);
    return true;
  } catch {
    return false;
  }
}
