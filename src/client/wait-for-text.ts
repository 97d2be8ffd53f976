import { EverpaneError } from '../protocol/errors';
import type { NumberedLines } from '../protocol/methods';
import type { Cancellable } from './connection';
import { LineTracker, type NewLine } from './line-tracker';
import { boundedMatch } from './pattern';
import { withTextChannel } from './text-channel';
import type { Transport } from './reconnecting-transport';

export interface WaitForOptions extends Cancellable {
  /**
   * Where to start: with the oldest line of history, which is the default, with the screen, or with
   * what is printed from now on.
   */
  from?: 'history' | 'screen' | 'now';
}

/** The pattern runs here and not in the backend, which it therefore cannot stall. */
export async function waitForText(
  transport: Transport,
  pane: string,
  pattern: RegExp,
  options: WaitForOptions,
): Promise<string> {
  const { from = 'history' } = options;
  const tracker = new LineTracker('changed');
  const matches = (text: string): boolean => text.search(pattern) >= 0;
  // A line that matched already and has only grown is new in no more than what was added.
  const matchesAnew = ({ text, previous }: NewLine): boolean =>
    matches(
      previous && text.startsWith(previous) && matches(previous)
        ? text.slice(previous.length)
        : text,
    );
  let start: number | undefined;
  let found: string | undefined;

  const listener = (lines: NumberedLines): boolean => {
    start = lines.start;
    found = boundedMatch(pattern, () =>
      from === 'now'
        ? tracker.newLines(lines).find(matchesAnew)?.text
        : lines.data.toString().split('\n').slice(0, -1).find(matches),
    );
    return found !== undefined;
  };
  await transport.retry((connection) => {
    // After a break it goes on from where it began, or from where the tracker has got to.
    const fromLine = tracker.resumeFrom ?? start;
    const where = from === 'now' ? { fromLine, lastLines: 0 } : { fromLine, from };
    const watch = (channel: number, cancellable: Cancellable): Promise<null> =>
      connection.request('watchText', { pane, channel, ...where }, cancellable);
    return withTextChannel(connection, listener, watch, options);
  }, options);
  if (found !== undefined) return found;
  throw new EverpaneError(
    'PaneFinished',
    `The pane finished with no line that matches ${String(pattern)}.`,
  );
}
