import { dirname, isAbsolute } from 'node:path';
import { printable } from '../../common/text';
import { monotonicNow } from '../../host/clock';
import { shellStatus } from '../../host/processes/signals';
import { homeFolder } from '../../host/user';
import { directoryProblem } from '../../host/user-paths';
import { EverpaneError } from '../../protocol/errors';
import type { Revival } from '../../protocol/methods';
import type { Interruption } from '../../protocol/pane';
import { portableWord } from '../../shells/quoting';
import { isInteractiveShell } from '../../shells/recognize';
import type { Description } from '../store/description';
import { type StatusTracker, resumeCommand } from './status';

/** How much later than a program the backend may be signalled when the system shuts down. */
const SHUTDOWN_MS = 5000;

const SHUTDOWN_STATUSES = ['SIGTERM', 'SIGHUP'].map((signal) =>
  shellStatus({ exitCode: null, signal }),
);

export interface RevivalPlan extends Omit<Revival, 'pane'> {
  cwd: string;
  /** What stands between the old history and the new program, on one line or several. */
  divider: string;
  /** What the pane is to remember under its new program. */
  kept: KeptInRevival;
}

export type KeptInRevival = Pick<Description, 'offer' | 'standsInFor'>;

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
  lastResumable: StatusTracker['lastResumable'];
}

/** What a finished pane has to offer. One that was lost again before it ran anything keeps its offer. */
export function interruptionOf(description: Description): Interruption | null {
  const { status, commandLine, commandCwd, agent, offer } = description;
  if (status) return null;
  const resume = resumeCommand(description);
  const command = resume ?? commandLine ?? ownCommand(description);
  if (command === null) return offer;
  const began = commandLine === null ? null : commandCwd;
  return {
    command,
    directory: resume ? (!description.resume && agent?.directory) || null : began,
    resumes: resume !== null,
    agent: agent && { name: agent.name, topic: agent.topic },
  };
}

/** Where a finished pane starts again, and what the user is told there. */
export async function planRevival(
  description: Description,
  next: { program: string; args: string[] },
): Promise<RevivalPlan> {
  const { status, program, args } = description;
  const cwd = await nearestDirectory(description.cwd);
  const missingDirectory = cwd === description.cwd ? null : description.cwd;
  const offer = interruptionOf(description);
  const [interrupted, began] = [offer?.command ?? null, offer?.directory];
  const interruptedIn = began && !(await directoryProblem(began)) ? began : null;
  const command = ownCommand(description);
  const standsInFor = command
    ? { program, args, cwd: description.cwd, command }
    : description.standsInFor;
  const isShell = isInteractiveShell(next.program, next.args);
  const kept = isShell ? { offer, standsInFor } : { offer: null, standsInFor: null };
  const lines = [
    `Everpane: ${status ? 'the program had ended' : 'the backend had stopped'}, so this is a new shell`,
    missingDirectory && `${missingDirectory} is gone, so it starts in ${cwd}`,
    interrupted && `${offer?.resumes ? 'To resume' : 'Was running'}: ${interrupted}`,
  ];
  const divider = lines.flatMap((line) => (line ? line.split('\n').map(printable) : [])).join('\n');
  return { cwd, divider, kept, interrupted, interruptedIn, missingDirectory };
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
  const { lastCommand, lastResumable } = atExit;
  // An agent answers the signal by saving its conversation, and exits as if it had been told to quit.
  if (lastResumable && recent(lastResumable.clock)) {
    const { resume, agent } = lastResumable;
    return { status: null, endedAt: null, attention: null, resume, agent };
  }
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

/** The command line of a pane's own program, unless that is a shell. */
export function ownCommand({
  program,
  args,
}: Pick<Description, 'program' | 'args'>): string | null {
  if (!program || isInteractiveShell(program, args)) return null;
  return [program, ...args].map(portableWord).join(' ');
}

/** Values are never stored, so a program that is started again would otherwise lack them without a word. */
export function checkRequiredEnv(
  { id, requiredEnv }: Description,
  env: Record<string, string>,
  advice: string,
): void {
  const missing = requiredEnv.filter((name) => !Object.hasOwn(env, name));
  if (missing.length === 0) return;
  throw new EverpaneError(
    'InvalidArgument',
    `Nothing was started: pane ${id} needs ${missing.join(', ')} in its environment, and Everpane does not store values. ${advice}`,
  );
}

/** The directory, or its nearest parent that is left, or the user's home. */
async function nearestDirectory(last: string): Promise<string> {
  if (!(await directoryProblem(last))) return last;
  for (let path = dirname(last); isAbsolute(path) && path !== dirname(path); path = dirname(path)) {
    if (!(await directoryProblem(path))) return path;
  }
  return homeFolder() ?? '/';
}
