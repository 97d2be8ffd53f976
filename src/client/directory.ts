import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { EverpaneError } from '../protocol/errors';
import { resolvePath } from '../host/state-directory';

/** Where a new pane starts, from a path that may be relative or begin with `~`. */
export function startingDirectory(path: string): string {
  if (isAbsolute(path) || /^~($|[\\/])/.test(path)) return resolvePath(path);
  const actual = resolve(currentDirectory(), path);
  // The shell's spelling keeps the symlinks that the user came through.
  const spelt = resolve(process.env.PWD ?? '', path);
  return spelt !== actual && sameFile(spelt, actual) ? spelt : actual;
}

function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw new EverpaneError(
      'DirectoryNotFound',
      'Cannot start in the current directory, which has been deleted. Change to another first.',
    );
  }
}

function sameFile(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b);
}
