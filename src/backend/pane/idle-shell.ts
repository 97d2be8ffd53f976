import type { CancellationToken } from 'vscode-jsonrpc/node';
import { EverpaneError } from '../../protocol/errors';
import type { Pane } from './pane';
import { waitOn } from './waiting';

/** How long start-up files, or a theme that builds a prompt, may take. */
const PROMPT_MS = 20_000;

/** A shell that was given no script of ours or the editor's may have marks of its own by then. */
const OWN_MARKS_MS = 2000;

/** A command that has just been interrupted takes a moment to end. */
const ENDING_MS = 500;

/** A shell that has been silent for this long has dealt with what was typed. */
const QUIET_MS = 200;

/** Unless it has not answered at all, as on a machine that is short of CPU. */
const ECHO_MS = 2000;

/**
 * Returns once the shell waits at a prompt with nothing typed at it. It types nothing itself.
 * Typing up to `accountedFor` is known to have been used up.
 */
export async function untilIdle(
  pane: Pane,
  accountedFor: number | undefined,
  token: CancellationToken,
): Promise<void> {
  const began = performance.now();
  const outputBefore = (time: number): Promise<boolean> => nextOutput(pane, time, token);
  for (;;) {
    const { typedAt, outputAt, terminal } = pane;
    if (terminal.promptLine === 'none') {
      const { phase } = terminal;
      const latest = {
        none: terminal.commandLine === undefined ? marksDueBy(pane) : began + ENDING_MS,
        prompt: began + PROMPT_MS,
        command: began + ENDING_MS,
      };
      if (!(await outputBefore(latest[phase]))) throw phase === 'none' ? noMarks(pane) : busy(pane);
      continue;
    }
    if (typedAt === undefined || typedAt === accountedFor) return;
    const settledAt = outputAt > typedAt ? outputAt + QUIET_MS : typedAt + ECHO_MS;
    if (performance.now() < settledAt) {
      if (performance.now() > Math.max(began, pane.running().startedAt) + PROMPT_MS)
        throw busy(pane);
      await outputBefore(settledAt);
    } else if (terminal.promptLine === 'typed') throw halfTyped(pane);
    else return;
  }
}

/** The script of a zsh comes through its environment, and any other shell's as an argument. */
function marksDueBy(pane: Pane): number {
  const { interactive, startedAt } = pane.running();
  const { program, args } = pane.description;
  const scripted = /zsh$/.test(program)
    ? args.every((arg) => /^-[il]+$/.test(arg))
    : args.some((arg) => /^(--init-(file|command)|-noexit)$/i.test(arg));
  return startedAt + (scripted ? PROMPT_MS : interactive ? OWN_MARKS_MS : 0);
}

function nextOutput(pane: Pane, before: number, token: CancellationToken): Promise<boolean> {
  if (before <= performance.now()) return Promise.resolve(false);
  return waitOn<boolean>(
    pane,
    token,
    (settle) => settle.reject(pane.finishedError()),
    (settle) => {
      const parsed = (): void => settle.resolve(true);
      const timer = setTimeout(() => settle.resolve(false), before - performance.now());
      pane.on('parsed', parsed);
      return () => {
        clearTimeout(timer);
        pane.off('parsed', parsed);
      };
    },
  );
}

export function busy(pane: Pane): EverpaneError {
  const line = pane.terminal.commandLine?.replace(/^(.{60}).+/su, '$1…');
  return new EverpaneError(
    'PaneBusy',
    `Pane ${pane.id} is busy${line ? ` with "${line}"` : ''}. Wait for its prompt, or use "send".`,
  );
}

function halfTyped(pane: Pane): EverpaneError {
  return new EverpaneError(
    'PaneBusy',
    `Pane ${pane.id} is busy: something has been typed at its prompt. Enter or erase that first.`,
  );
}

function noMarks(pane: Pane): EverpaneError {
  const since = pane.terminal.commandLine === undefined ? '' : ' since its shell ran "exec"';
  return new EverpaneError(
    'NoShellMarks',
    `Pane ${pane.id} has no shell marks${since}, so a command's output cannot be found. ` +
      'Start bash, zsh or fish with no arguments, or use "send" and "read".',
  );
}
