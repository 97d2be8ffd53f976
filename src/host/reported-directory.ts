import { reportedDirectory as onWindows } from './windows/paths';

/**
 * A directory that a program has reported, as a path that is safe to look at, if it is one.
 * `start` is where the user chose to start the program.
 */
export function reportedDirectory(reported: string, start: string): string | undefined {
  return process.platform === 'win32' ? onWindows(reported, start) : reported;
}
