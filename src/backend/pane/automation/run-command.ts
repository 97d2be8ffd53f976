import { EverpaneError, codeOf } from '../../../protocol/errors';
import type { Params, RunResult } from '../../../protocol/methods';
import { shellStatus } from '../../../host/processes/signals';
import { commandLine } from '../../../shells/syntax';
import { boundKeys, lineFor, showsLine, typableCommand, unboundKeys } from '../../../shells/typing';
import type { OnceRequest } from '../../recovery/input-log';
import type { TerminalEvent } from '../../terminal/types';
import type { Pane } from '../pane';
import { busy, untilReadyForCommand } from './shell-prompt';
import { type TextSink, TextStream } from './text-watch';
import { nextOutput, waitOn } from './waiting';

/** A shell that has not marked a command's start by now has lost its marks, or wants an answer. */
const START_MS = 10_000;

/** A line editor that has been silent for this long has shown all that it will of a line. */
const ECHO_MS = 3000;

const running = new WeakSet<Pane>();

/** When the last command that ran to its end was typed. Later typing is someone else's. */
const ownTyping = new WeakMap<Pane, number>();

/** Types a command line at a shell's prompt, and gives what the shell's marks say that it printed. */
export async function runCommand(
  pane: Pane,
  { command: text, words }: Params<'run'>,
  request: OnceRequest<'run'>,
  sink: TextSink | undefined,
  signal: AbortSignal,
): Promise<RunResult> {
  const command = typableCommand(text);
  if (request.earlier) return rejoin(pane, request.earlier.progress.index, sink, signal);
  pane.running();
  if (running.has(pane)) throw busy(pane);
  running.add(pane);
  try {
    await untilReadyForCommand(pane, ownTyping.get(pane), signal).catch((error: unknown) => {
      throw codeOf(error) === 'Cancelled' ? notRun() : error;
    });
    const checkedAt = pane.typedAt;
    // Only now is the shell sure to be in the foreground, so only now can words be quoted for it.
    const shell = (await pane.refresh()).foreground ?? '';
    const { terminal } = pane;
    const { bindsKeys = false, exitsOnError = false } = terminal.script ?? {};
    const given = words ? typableCommand(commandLine(shell, words)) : command;
    const line = lineFor(given, shell, exitsOnError);
    if (terminal.phase !== 'prompt' || pane.typedAt !== checkedAt) throw busy(pane);
    if (signal.aborted) throw notRun();
    if (!bindsKeys) await typeAndReadBack(pane, line, shell, signal);
    const keys = Buffer.from(bindsKeys ? boundKeys(line) : '\r');
    const index = terminal.nextCommandIndex;
    terminal.expectCommand(line, given);
    pane.running().shell.caughtUp();
    const accepted = (): void => {
      pane.records.set('note/typed', false);
      request.advance({ index });
    };
    const result = collect(pane, sink, signal, {
      type: (done) => pane.write(keys, done, { accepted }),
    });
    const { typedAt } = pane;
    const outcome = await result;
    if (typedAt !== undefined) ownTyping.set(pane, typedAt);
    return outcome;
  } finally {
    running.delete(pane);
  }
}

/** Puts a line into the shell's editor, short of Enter. If it does not come out as given, it is taken back. */
async function typeAndReadBack(
  pane: Pane,
  line: string,
  shell: string,
  signal: AbortSignal,
): Promise<void> {
  const { terminal } = pane;
  const type = (keys: string): unknown => pane.write(Buffer.from(keys), () => {});
  type(unboundKeys(line, shell, terminal.bracketedPaste));
  const { typedAt } = pane;
  // A caller that gives up meanwhile would otherwise leave the line half typed.
  const uninterrupted = new AbortController().signal;
  let shown = false;
  const deadline = performance.now() + START_MS;
  while (!shown && performance.now() < deadline && (await nextOutput(pane, ECHO_MS, uninterrupted)))
    shown = showsLine(terminal.promptText, line, terminal.size);
  if (pane.typedAt !== typedAt) throw busy(pane);
  if (shown && !signal.aborted) return;
  type('\x03');
  throw signal.aborted ? notRun() : changed(pane);
}

/** Gives the outcome of a command that an earlier backend typed. It may have ended since, or not begun. */
async function rejoin(
  pane: Pane,
  index: number,
  sink: TextSink | undefined,
  signal: AbortSignal,
): Promise<RunResult> {
  const { terminal } = pane;
  if (terminal.nextCommandIndex <= index) return collect(pane, sink, signal, {});
  const entry = terminal.commands().find((each) => each.index === index);
  const isLatest = terminal.nextCommandIndex === index + 1;
  const cutOffByExit = !pane.run && entry?.endedAt === null;
  if (isLatest && (terminal.phase === 'command' || entry?.end === null || cutOffByExit))
    return collect(pane, sink, signal, { firstLine: entry?.start.line ?? 0 });
  const output = terminal.commandOutput(index);
  if (!entry?.end || !output) return { exitCode: null, truncated: true, data: Buffer.alloc(0) };
  const [start, end] = [entry.start.line, entry.end.line];
  const { from, data } = terminal.text(start, end, Infinity, { all: true });
  sink?.send({ data, from, start, screen: end, unfinished: end });
  return { exitCode: entry.exitCode, truncated: output.truncated, data: output.text };
}

interface CommandStart {
  /** Types the command, if that is still to be done. */
  type?: (done: (error?: Error) => void) => void;
  /** Where its output begins, if it has started. */
  firstLine?: number;
}

/** Follows a command to its end. */
function collect(
  pane: Pane,
  sink: TextSink | undefined,
  signal: AbortSignal,
  { type, firstLine }: CommandStart,
): Promise<RunResult> {
  const { terminal } = pane;
  let stream: TextStream | undefined;
  /** For a command whose end no mark reports, such as `exit`. */
  const linesSinceStart = (end = Infinity): Omit<RunResult, 'exitCode'> => {
    if (firstLine === undefined) return { data: Buffer.alloc(0), truncated: false };
    const { from, data } = terminal.text(firstLine, end, Infinity);
    return { data, truncated: from > firstLine };
  };
  return waitOn<RunResult>(pane, signal, {
    watch(settle) {
      const timer = setTimeout(() => {
        // The shell may be waiting for the rest of an unfinished construct, which is taken back.
        const untouched = type && pane.typedAt === typedAt && terminal.promptLine !== 'none';
        if (untouched && pane.run && !pane.closing) pane.write(Buffer.from('\x03'), () => {});
        settle.reject(neverStarted(pane));
      }, START_MS);
      const started = (line: number): void => {
        clearTimeout(timer);
        firstLine = line;
        stream = sink && new TextStream(pane, sink, line, { all: true });
      };
      const complete = (result: RunResult): void => {
        stream?.finish();
        stop();
        settle.resolve(result);
      };
      const onTerminalEvent = (event: TerminalEvent): void => {
        if (event.type === 'commandStarted' && firstLine === undefined) {
          started(terminal.cursorLine);
        } else if (event.type === 'commandFinished') {
          const { text, truncated } = event.output();
          complete({ exitCode: event.exitCode ?? null, truncated, data: text });
        } else if (event.type === 'prompt') {
          complete({ ...linesSinceStart(terminal.textRange().end - 1), exitCode: null });
        }
      };
      const stop = (): void => {
        clearTimeout(timer);
        stream?.stop();
        pane.off('terminal', onTerminalEvent);
      };
      const written = (error?: Error): void => void (error && pane.run && settle.reject(error));
      if (firstLine !== undefined) started(firstLine);
      type?.(written);
      const { typedAt } = pane;
      pane.on('terminal', onTerminalEvent);
      return stop;
    },
    finished(settle) {
      const { status } = pane.description;
      if (pane.closing || !status) return settle.reject(pane.finishedError());
      stream?.finish({ ended: true });
      settle.resolve({ ...linesSinceStart(), exitCode: shellStatus(status) });
    },
  });
}

function notRun(): EverpaneError {
  return new EverpaneError('Cancelled', 'The call was cancelled before the command was run.', 0);
}

function neverStarted(pane: Pane): EverpaneError {
  return new EverpaneError(
    'NoShellMarks',
    `The command was typed, but the shell has not marked its start. See "everpane read ${pane.id}".`,
  );
}

function changed(pane: Pane): EverpaneError {
  return new EverpaneError(
    'Unsupported',
    `A key binding or a hook in pane ${pane.id} changed the command as it was typed, so it has not been run.`,
  );
}
