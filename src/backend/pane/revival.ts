import { dirname, isAbsolute } from 'node:path';
import { printable } from '../../common/text';
import { monotonicNow } from '../../host/clock';
import { shellStatus } from '../../host/processes/signals';
import { homeFolder } from '../../host/user';
import { directoryProblem } from '../../host/user-paths';
import type { Revival } from '../../protocol/methods';
import { portableWord } from '../../shells/quoting';
import { isInteractiveShell } from '../../shells/recognize';
import type { Description } from '../store/description';

/** How much later than a program the backend may be signalled when the system shuts down. */
const SHUTDOWN_MS = 5000;

const SHUTDOWN_STATUSES = ['SIGTERM', 'SIGHUP'].map((signal) =>
  shellStatus({ exitCode: null, signal }),
);

export interface RevivalPlan extends Omit<Revival, 'pane'> {
  cwd: string;
  /** What stands between the old history and the new program, on one line or several. */
  divider: string;
}

/** A command that a shell has marked as finished. `clock` is on the system's monotonic clock. */
export interface FinishedCommand {
  commandLine: string | null;
  exitCode: number | null;
  clock: number;
}

/** What a pane was doing when its program ended. */
export interface StateAtExit {
  clock: number;
  commandLine: string | null;
  lastCommand: FinishedCommand | undefined;
}

/** Where a finished pane starts again, and what the user is told there. */
export async function planRevival(description: Description): Promise<RevivalPlan> {
  const { status, resume, commandLine, commandCwd } = description;
  const cwd = await nearestDirectory(description.cwd);
  const missingDirectory = cwd === description.cwd ? null : description.cwd;
  const interrupted = status ? null : (resume ?? commandOf(description));
  const began = interrupted === commandLine && interrupted !== null ? commandCwd : null;
  const interruptedIn = began && !(await directoryProblem(began)) ? began : null;
  const lines = [
    `Everpane: ${status ? 'the program had ended' : 'the backend had stopped'}, so this is a new shell`,
    missingDirectory && `${missingDirectory} is gone, so it starts in ${cwd}`,
    interrupted && `${resume ? 'To resume' : 'Was running'}: ${interrupted}`,
  ];
  const divider = lines.flatMap((line) => (line ? line.split('\n').map(printable) : [])).join('\n');
  return { cwd, divider, interrupted, interruptedIn, missingDirectory };
}

/**
 * To be asked when the backend itself has just been told to end. If the same shutdown has ended
 * the pane's program, or the command in its shell, gives the changes that make the pane lost in mid-command.
 */
export function interruptedByShutdown(
  { status }: Description,
  atExit: StateAtExit,
): Partial<Description> | undefined {
  const recent = (clock: number): boolean => monotonicNow() - clock < SHUTDOWN_MS;
  const signalled = (exit: number | null, clock: number): boolean =>
    exit !== null && SHUTDOWN_STATUSES.includes(exit) && recent(clock);
  const { lastCommand } = atExit;
  const cutShort =
    lastCommand && signalled(lastCommand.exitCode, lastCommand.clock)
      ? lastCommand.commandLine
      : null;
  const commandLine = atExit.commandLine ?? cutShort;
  if (status && !signalled(shellStatus(status), atExit.clock)) {
    // zsh and fish answer a hang-up with an ordinary exit, in the middle of their command.
    const hungUp = commandLine !== null && !/\b(exit|exec|logout)\b/.test(commandLine);
    if (!hungUp || !recent(atExit.clock)) return undefined;
  }
  return status ? { status: null, endedAt: null, attention: null, commandLine } : { commandLine };
}

function commandOf({ commandLine, program, args }: Description): string | null {
  if (commandLine || !program || isInteractiveShell(program, args)) return commandLine;
  return [program, ...args].map(portableWord).join(' ');
}

/** The directory, or its nearest parent that is left, or the user's home. */
async function nearestDirectory(last: string): Promise<string> {
  if (!(await directoryProblem(last))) return last;
  for (let path = dirname(last); isAbsolute(path) && path !== dirname(path); path = dirname(path)) {
    if (!(await directoryProblem(path))) return path;
  }
  return homeFolder() ?? '/';
}
