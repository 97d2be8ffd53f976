import { resolve } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import { askAbout } from './helper-shell';
import { type DirectoryState, NO_ANSWER, type PathInspector, type ProgramLookup } from './types';
import { PATH_ENTRY_TIMEOUT_MS, PATH_TIMEOUT_MS } from './types';

/** What `execvp` searches when there is no PATH. */
const DEFAULT_PATH = '/usr/bin:/bin';

/** Prints the real path, or else a `DirectoryState`'s kind. The loop finds the nearest folder in sight. */
const DIRECTORY_SCRIPT = `
  if [ -d "$path" ]; then (cd -P "$path" && printf %s "$PWD") || printf denied
  elif [ -e "$path" ]; then printf notDirectory
  else
    while [ -n "$path" ] && [ ! -e "$path" ]; do path=\${path%/*}; done
    if [ -d "$path" ] && [ ! -x "$path" ]; then printf denied; else printf missing; fi
  fi`;

/** Prints nothing for no file, `-` for one that cannot run, or `x` and as much as Linux reads of it. */
const PROGRAM_SCRIPT = `
  if [ -f "$path" ] && [ -x "$path" ]; then printf x; command -p dd if="$path" bs=256 count=1
  elif [ -e "$path" ]; then printf -; fi`;

const EXISTS_SCRIPT = 'if [ -e "$path" ]; then printf yes; fi';

export const unixPaths: PathInspector = {
  async directory(path) {
    const answer = (await askAbout(path, DIRECTORY_SCRIPT, PATH_TIMEOUT_MS)) ?? 'silent';
    if (answer.startsWith('/')) return { kind: 'usable', realPath: answer };
    return { kind: answer } as DirectoryState;
  },

  // A failed `exec` would only show as a pane that printed one line and exited.
  async program({ program, cwd, env }: ProgramLookup) {
    const isPath = program.includes('/');
    const timeoutMs = isPath ? PATH_TIMEOUT_MS : PATH_ENTRY_TIMEOUT_MS;
    const folders = isPath ? [''] : (env.PATH ?? DEFAULT_PATH).split(':');
    const files = [...new Set(folders.map((folder) => resolve(cwd, folder, program)))];
    let cause: string | undefined;
    let silent: string | undefined;
    // Like `execvp`, this passes over a file that cannot start, in case a later one can.
    for (const file of files) {
      const answer = await askAbout(file, PROGRAM_SCRIPT, timeoutMs);
      if (answer === undefined) silent ??= `${file} ${NO_ANSWER}`;
      if (!answer) continue;
      const problem = await problemWith(file, answer, cwd);
      // With the whole path, `execvp` does not get stuck on the entry that was passed over.
      if (!problem) return silent ? file : program;
      cause ??= problem;
    }
    cause ??= silent ?? (isPath ? 'there is no such file' : 'not found on PATH');
    throw new EverpaneError('ProgramNotFound', `Cannot start "${program}": ${cause}.`);
  },
};

async function problemWith(file: string, answer: string, cwd: string): Promise<string | undefined> {
  if (answer === '-') return `${file} is not an executable file`;
  const interpreter = /^x#![ \t]*([^ \t\n\0\ufffd]+)[ \t\n]/.exec(answer)?.[1];
  if (!interpreter) return undefined;
  const exists = await askAbout(resolve(cwd, interpreter), EXISTS_SCRIPT, PATH_TIMEOUT_MS);
  if (exists) return undefined;
  if (exists === undefined) return `${file} needs ${interpreter}, which ${NO_ANSWER}`;
  return interpreter.endsWith('\r')
    ? `${file} has Windows line endings (CRLF), which spoil its #! line`
    : `${file} needs ${interpreter}, and there is no such file`;
}
