import { findShell } from './table';

export function isShell(program: string): boolean {
  return findShell(program) !== undefined;
}

/** Whether this command line starts a shell that reads commands from its terminal. */
export function isInteractiveShell(program: string, args: string[]): boolean {
  return findShell(program)?.isInteractive(args) ?? false;
}

/** Whether this command line can be one that loads Everpane's or the editor's marks. */
export function loadsMarks(program: string, args: string[]): boolean {
  return findShell(program)?.loadsScript?.(args) ?? false;
}

/** Whether this is a shell whose `cd` does not move its process. */
export function hasOwnDirectory(program: string): boolean {
  return findShell(program)?.hasOwnDirectory ?? false;
}
