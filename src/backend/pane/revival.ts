import { homedir } from 'node:os';
import { dirname, isAbsolute } from 'node:path';
import type { Revival } from '../../protocol/methods';
import { printable, shellWord } from '../../protocol/text';
import type { Description } from '../store/description';
import { directoryProblem } from './directory';
import { isInteractiveShell } from './shells';

/** How much later than a program the backend may hear of a signal that was sent to both. */
const SHUTDOWN_MS = 500;

export interface RevivalPlan extends Omit<Revival, 'pane'> {
  cwd: string;
  /** What stands between the old history and the new program, on one line or several. */
  divider: string;
}

/** Where a finished pane starts again, and what the user is told there. */
export function planRevival(description: Description): RevivalPlan {
  const cwd = nearestDirectory(description.cwd);
  const missingDirectory = cwd === description.cwd ? null : description.cwd;
  const interrupted = description.status ? null : commandOf(description);
  const lines = [
    `Everpane: ${description.status ? 'the program had ended' : 'the backend had stopped'}, so this is a new shell`,
    missingDirectory && `${missingDirectory} is gone, so it starts in ${cwd}`,
    interrupted && `Was running: ${interrupted}`,
  ];
  const divider = lines.flatMap((line) => (line ? line.split('\n').map(printable) : [])).join('\n');
  return { cwd, divider, interrupted, missingDirectory };
}

/** To be asked when the backend itself has just been told to end. */
export function endedByShutdown({ status, endedAt }: Description): boolean {
  const signalled = status?.signal === 'SIGTERM' || status?.signal === 'SIGHUP';
  return signalled && Date.now() - (endedAt ?? 0) < SHUTDOWN_MS;
}

function commandOf({ commandLine, program, args }: Description): string | null {
  if (commandLine || !program || isInteractiveShell(program, args)) return commandLine;
  return [program, ...args].map(shellWord).join(' ');
}

/** The directory, or its nearest parent that is left, or the user's home. */
function nearestDirectory(last: string): string {
  if (!directoryProblem(last)) return last;
  for (let path = last; isAbsolute(path) && path !== dirname(path); path = dirname(path)) {
    if (!directoryProblem(path)) return path;
  }
  return homedir();
}
