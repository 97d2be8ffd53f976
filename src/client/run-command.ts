import { cancelled } from '../protocol/errors';
import type { ParamsIn, RunResult } from '../protocol/methods';
import { isShell } from '../shells/recognize';
import { commandLine } from '../shells/syntax';
import type { Cancellable } from './connection';
import { type OutputListener, finishedLines } from './follow';
import { LineTracker } from './line-tracker';
import { withTextChannel } from './text-channel';
import type { Transport } from './reconnecting-transport';
import { typeOnce } from './type-once';

export interface RunOptions extends Cancellable {
  /** Called with the output as it comes: each line once it is finished, and at the end the rest. */
  onOutput?: OutputListener;
}

export interface CommandResult {
  output: string;
  /** Null if the shell reported none. */
  exitCode: number | null;
  /** The output outgrew the pane's history, and its start is missing. */
  truncated: boolean;
}

export async function runCommand(
  transport: Transport,
  pane: string,
  command: string | string[],
  options: RunOptions,
): Promise<CommandResult> {
  if (options.signal?.aborted) throw cancelled();
  const params =
    typeof command === 'string' ? { pane, command } : await withWords(transport, pane, command);
  const { onOutput } = options;
  const listener = onOutput && finishedLines(new LineTracker('finished'), onOutput);
  const result = await typeOnce(
    transport,
    (connection, id) => {
      const run = (channel: number | undefined, cancellable: Cancellable): Promise<RunResult> =>
        connection.request('run', { ...params, channel, id }, cancellable);
      return listener
        ? withTextChannel(connection, listener, run, options)
        : run(undefined, options);
    },
    options,
  );
  const { data, ...rest } = result!;
  const output = data.toString();
  const unfinishedLine = output.slice(output.lastIndexOf('\n') + 1);
  if (unfinishedLine) onOutput?.(unfinishedLine, 0);
  return { output, ...rest };
}

async function withWords(
  transport: Transport,
  pane: string,
  words: string[],
): Promise<ParamsIn<'run'>> {
  if (transport.backend.capabilities.includes('runWords'))
    return { pane, command: words.join(' '), words };
  // A backend of release 0.1 takes only a command line.
  const { foreground, program } = await transport.requestIdempotent('info', { pane });
  const shell = foreground && isShell(foreground) ? foreground : program;
  return { pane, command: commandLine(shell, words) };
}
