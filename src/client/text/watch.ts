import type { NumberedLines, ParamsIn } from '../../protocol/methods';
import type { Cancellable } from '../connection/connection';
import { LineTracker, type NewLine } from './line-tracker';
import type { Transport } from '../connection/transport';
import { EverpaneError } from '../../protocol/errors';
import { boundedMatch } from './pattern';
import { linesIn } from './reading';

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
  const params = (channel: number): ParamsIn<'watchText'> => {
    const where = { fromLine: tracker.resumeFrom, lastLines: options.last, all: true };
    return { pane, channel, from: 'screen', ...where };
  };
  await transport.requestWithText('watchText', params, finishedLines(tracker, listener), options);
}

export interface WaitForOptions extends Cancellable {
  /**
   * Where to start: with the oldest line of history, which is the default, with the first line of the
   * pane's latest run, with the screen, or with what is printed from now on.
   */
  from?: 'history' | 'run' | 'screen' | 'now';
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
        : linesIn(lines.data.toString()).find(matches),
    );
    return found !== undefined;
  };
  const params = (channel: number): ParamsIn<'watchText'> => {
    // After a break it goes on from where it began, or from where the tracker has got to.
    const fromLine = tracker.resumeFrom ?? start;
    const where = from === 'now' ? { lastLines: 0 } : from === 'run' ? { thisRun: true } : { from };
    return { pane, channel, fromLine, ...where };
  };
  await transport.requestWithText('watchText', params, listener, options);
  if (found !== undefined) return found;
  throw new EverpaneError(
    'PaneFinished',
    `The pane finished with no line that matches ${String(pattern)}.`,
  );
}
