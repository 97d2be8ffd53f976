import type { NumberedLines } from '../protocol/methods';
import type { Cancellable } from './connection';
import { LineTracker } from './line-tracker';
import { withTextChannel } from './text-channel';
import type { Transport } from './reconnecting-transport';

export interface FollowOptions extends Cancellable {
  /** How many of the lines that are there already to begin with. The default is those on the screen. */
  last?: number;
}

/**
 * Takes output as text. `missed` is how many lines before it left the pane's history before they
 * could be read, which happens only to a reader that is far behind.
 */
export type OutputListener = (text: string, missed: number) => void;

/** Gives a listener for a text channel that passes each finished line on once. */
export function finishedLines(
  tracker: LineTracker,
  listener: OutputListener,
): (lines: NumberedLines) => void {
  return (lines) => {
    const before = tracker.missed;
    const text = tracker.newLines(lines).reduce((all, line) => `${all}${line.text}\n`, '');
    if (text || tracker.missed > before) listener(text, tracker.missed - before);
  };
}

export async function followText(
  transport: Transport,
  pane: string,
  listener: OutputListener,
  options: FollowOptions,
): Promise<void> {
  const tracker = new LineTracker('finished');
  await transport.retry((connection) => {
    const where = { fromLine: tracker.resumeFrom, lastLines: options.last, all: true };
    const watch = (channel: number, cancellable: Cancellable): Promise<null> =>
      connection.request('watchText', { pane, channel, from: 'screen', ...where }, cancellable);
    return withTextChannel(connection, finishedLines(tracker, listener), watch, options);
  }, options);
}
