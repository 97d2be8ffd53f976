import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

export const root = resolve(__dirname, '../..');

/** Something that the user has to install. Its message says what, and how. */
export class Missing extends Error {}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The first of these programs that is on PATH. */
export function findOnPath(...names: string[]): string | undefined {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((end) => join(folder, name + end))))
    .find(isProgram);
}

/** Runs a program in the project's root, on this terminal, and says whether it succeeded. */
export function run(program: string, args: string[], env = process.env): boolean {
  // Windows starts a batch file only through its shell, which takes one quoted line.
  const shell = program.endsWith('.cmd');
  const quote = (word: string): string => (shell ? `"${word}"` : word);
  const options = { cwd: root, env, shell, stdio: 'inherit' } as const;
  return spawnSync(quote(program), args.map(quote), options).status === 0;
}

export function npmRun(script: string, ...args: string[]): boolean {
  return run(findOnPath('npm') ?? 'npm', ['run', '--silent', script, '--', ...args]);
}

/** Runs a script's body, and reports what is missing without a stack trace. */
export function main(body: () => void | Promise<void>): void {
  Promise.resolve()
    .then(body)
    .catch((error: unknown) => {
      console.error(error instanceof Missing ? error.message : error);
      process.exitCode = 1;
    });
}
