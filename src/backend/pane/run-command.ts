import type { CancellationToken } from 'vscode-jsonrpc/node';
import { EverpaneError } from '../../protocol/errors';
import type { RunResult } from '../../protocol/methods';
import type { TerminalEvent } from '../terminal/types';
import type { Pane } from './pane';
import { waitOn } from './waiting';

/** How long a new shell may take over its start-up files before it counts as having no marks. */
const START_UP_MS = 5000;

/** A shell that has just finished a command takes a moment to show its prompt. */
const PROMPT_GRACE_MS = 500;

const running = new WeakSet<Pane>();

/** Types a command line at a shell's prompt, and gives what the shell's marks say that it printed. */
export async function runCommand(
  pane: Pane,
  command: string,
  token: CancellationToken,
): Promise<RunResult> {
  if (command.trim() === '' || /\p{Cc}/u.test(command)) {
    throw new EverpaneError(
      'InvalidArgument',
      'A command must be one line of text, and not empty.',
    );
  }
  pane.running();
  if (running.has(pane)) throw busy(pane);
  running.add(pane);
  try {
    await untilPrompt(pane, token);
    return await typeAndCollect(pane, command, token);
  } finally {
    running.delete(pane);
  }
}

function untilPrompt(pane: Pane, token: CancellationToken): Promise<void> {
  const { interactive, startedAt } = pane.running();
  const starting = interactive && pane.terminal.phase === 'none';
  const patience = starting ? startedAt + START_UP_MS - performance.now() : PROMPT_GRACE_MS;
  return waitOn<void>(
    pane,
    token,
    (settle) => settle.reject(pane.finishedError()),
    (settle) => {
      const check = (): void => void (pane.terminal.phase === 'prompt' && settle.resolve());
      const refuse = (): void =>
        settle.reject(pane.terminal.phase === 'none' ? noMarks(pane) : busy(pane));
      const timer = setTimeout(refuse, Math.max(0, patience));
      pane.on('parsed', check);
      check();
      return () => {
        clearTimeout(timer);
        pane.off('parsed', check);
      };
    },
  );
}

function typeAndCollect(pane: Pane, command: string, token: CancellationToken): Promise<RunResult> {
  return waitOn<RunResult>(
    pane,
    token,
    (settle) => settle.reject(pane.finishedError()),
    (settle) => {
      const hear = (event: TerminalEvent): void => {
        if (event.type !== 'commandFinished') return;
        const { text, truncated } = event.output();
        settle.resolve({ exitCode: event.exitCode ?? null, truncated, data: text });
      };
      const line = pane.terminal.bracketedPaste ? `\x1b[200~${command}\x1b[201~` : command;
      pane.write(Buffer.from(`${line}\r`), (error) => error && settle.reject(error));
      pane.on('terminal', hear);
      return () => pane.off('terminal', hear);
    },
  );
}

function busy(pane: Pane): EverpaneError {
  return new EverpaneError(
    'PaneBusy',
    `Pane ${pane.id} is busy. Wait for its prompt, or use "send".`,
  );
}

function noMarks(pane: Pane): EverpaneError {
  return new EverpaneError(
    'NoShellMarks',
    `Pane ${pane.id} has no shell marks, so a command's output cannot be found. Use "send" and "read".`,
  );
}
