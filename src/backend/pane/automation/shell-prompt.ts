import { EverpaneError } from '../../../protocol/errors';
import { loadsMarks } from '../../../shells/recognize';
import type { Pane } from '../pane';
import { nextOutput } from './waiting';

/** How long start-up files, or a theme that builds a prompt, may take. */
const PROMPT_MS = 20_000;

/** A shell that was given no script of ours or the editor's may have marks of its own by then. */
const OWN_MARKS_MS = 2000;

/** A command that has just been interrupted takes a moment to end. */
const ENDING_MS = 500;

/** A shell that has been silent for this long has dealt with what was typed. */
const QUIET_MS = 200;

/** A shell that has not even echoed what was typed, as on a machine short of CPU, gets this long. */
const ECHO_MS = 2000;

/**
 * Returns once the shell waits at a prompt with nothing typed at it, and fails if a command is
 * running. Typing up to the time `accountedFor` is known to have been used up.
 */
export async function untilReadyForCommand(
  pane: Pane,
  accountedFor: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const began = performance.now();
  const deadlines = {
    command: began + ENDING_MS,
    prompt: Math.max(began, pane.running().startedAt) + PROMPT_MS,
  };
  await untilPrompt(pane, signal, { deadlines, accountedFor });
  // Our script marks a prompt only in the pane's own shell. Other marks may come from an inner one.
  if (!pane.terminal.script && (await pane.running().shell.hasJob())) throw busy(pane);
  if (pane.terminal.promptLine === 'onAlternate') throw leftOnAlternate(pane);
  // The note tells of typing under an earlier backend.
  const typed =
    pane.typedAt === undefined ? pane.records.get('note/typed') : pane.typedAt !== accountedFor;
  // A job in the background, too, can move the cursor away from the prompt.
  if (typed && !pane.running().shell.hasRunAllInput && pane.terminal.promptLine === 'typed')
    throw halfTyped(pane);
}

interface PromptWait {
  /** When to give up on a command that is running, and on a prompt that is not whole or not quiet. */
  deadlines?: { command: number; prompt: number };
  accountedFor?: number;
}

/** Returns once the shell shows its prompt, and has dealt with all that was typed. */
export async function untilPrompt(
  pane: Pane,
  signal: AbortSignal,
  { deadlines = { command: Infinity, prompt: Infinity }, accountedFor }: PromptWait = {},
): Promise<void> {
  const began = performance.now();
  const outputBefore = (time: number): Promise<boolean> =>
    nextOutput(pane, time - performance.now(), signal);
  for (;;) {
    pane.running();
    const { typedAt, outputAt, terminal } = pane;
    if (terminal.phase === 'none') {
      // A start-up file, too, can `exec` another shell.
      const afterExec = Math.max(began + ENDING_MS, pane.running().startedAt + OWN_MARKS_MS);
      const due = terminal.shellWasReplaced ? afterExec : marksDueBy(pane);
      if (!(await outputBefore(due))) throw noMarks(pane);
    } else if (terminal.promptLine === 'none') {
      if (!(await outputBefore(deadlines[terminal.phase]))) throw busy(pane);
    } else {
      if (typedAt === undefined || typedAt === accountedFor) return;
      const settledAt = outputAt > typedAt ? outputAt + QUIET_MS : typedAt + ECHO_MS;
      if (performance.now() >= settledAt) return;
      if (performance.now() > deadlines.prompt) throw busy(pane);
      await outputBefore(settledAt);
    }
  }
}

/** When a shell that has shown no mark yet is taken to have none. */
function marksDueBy(pane: Pane): number {
  const { interactive, startedAt } = pane.running();
  const { program, args } = pane.description;
  return startedAt + (loadsMarks(program, args) ? PROMPT_MS : interactive ? OWN_MARKS_MS : 0);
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

function leftOnAlternate({ id }: Pane): EverpaneError {
  return new EverpaneError(
    'PaneBusy',
    `A full-screen program has left pane ${id} on its screen, where a command's output cannot be ` +
      `found. Run "everpane send ${id} reset --enter" first.`,
  );
}

function noMarks(pane: Pane): EverpaneError {
  const since = pane.terminal.shellWasReplaced ? ' since its shell ran "exec"' : '';
  return new EverpaneError(
    'NoShellMarks',
    `Pane ${pane.id} has no shell marks${since}, so its prompts and commands cannot be found. ` +
      'Start bash, zsh or fish with no arguments, or use "send" and "read".',
  );
}
