import type { CancellationToken } from 'vscode-jsonrpc/node';
import { EverpaneError } from '../../protocol/errors';
import type { RunResult } from '../../protocol/methods';
import { shellStatus } from '../../protocol/signals';
import type { TerminalEvent } from '../terminal/types';
import { keysFor, typableCommand } from './command-line';
import { busy, untilIdle } from './idle-shell';
import type { Pane } from './pane';
import { waitOn } from './waiting';

/** A shell that has not marked a command's start by now has lost its marks, or wants an answer. */
const START_MS = 10_000;

const running = new WeakSet<Pane>();

/** When the last command that ran to its end was typed. Later typing is someone else's. */
const ownTyping = new WeakMap<Pane, number>();

/** Types a command line at a shell's prompt, and gives what the shell's marks say that it printed. */
export async function runCommand(
  pane: Pane,
  text: string,
  token: CancellationToken,
): Promise<RunResult> {
  const command = typableCommand(text);
  pane.running();
  if (running.has(pane)) throw busy(pane);
  running.add(pane);
  try {
    await untilIdle(pane, ownTyping.get(pane), token);
    const keys = keysFor(command, pane.info().foreground ?? '', pane.terminal.bracketedPaste);
    const result = typeAndCollect(pane, keys, token);
    const { typedAt } = pane;
    await result;
    if (typedAt !== undefined) ownTyping.set(pane, typedAt);
    return await result;
  } finally {
    running.delete(pane);
  }
}

function typeAndCollect(pane: Pane, keys: string, token: CancellationToken): Promise<RunResult> {
  const { terminal } = pane;
  let firstLine: number | undefined;
  /** For a command whose end no mark reports, such as `exit`. */
  const linesSinceStart = (end = Infinity): Omit<RunResult, 'exitCode'> => {
    if (firstLine === undefined) return { data: Buffer.alloc(0), truncated: false };
    const { from, data } = terminal.text(firstLine, end, Infinity);
    return { data, truncated: from > firstLine };
  };
  return waitOn<RunResult>(
    pane,
    token,
    (settle) => {
      if (pane.closing || pane.state.kind !== 'exited') settle.reject(pane.finishedError());
      else settle.resolve({ ...linesSinceStart(), exitCode: shellStatus(pane.state.status) });
    },
    (settle) => {
      const timer = setTimeout(() => settle.reject(neverStarted(pane)), START_MS);
      const hear = (event: TerminalEvent): void => {
        if (event.type === 'commandStarted') {
          clearTimeout(timer);
          firstLine ??= terminal.textRange().end;
        } else if (event.type === 'commandFinished') {
          const { text, truncated } = event.output();
          settle.resolve({ exitCode: event.exitCode ?? null, truncated, data: text });
        } else if (event.type === 'prompt') {
          settle.resolve({ ...linesSinceStart(terminal.textRange().end - 1), exitCode: null });
        }
      };
      if (!token.isCancellationRequested)
        pane.write(Buffer.from(keys), (error) => error && pane.program && settle.reject(error));
      pane.on('terminal', hear);
      return () => {
        clearTimeout(timer);
        pane.off('terminal', hear);
      };
    },
  );
}

function neverStarted(pane: Pane): EverpaneError {
  return new EverpaneError(
    'NoShellMarks',
    `The command was typed, but the shell has not marked its start. See "everpane read ${pane.id}".`,
  );
}
