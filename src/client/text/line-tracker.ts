import type { NumberedLines } from '../../protocol/methods';
import { linesIn } from './reading';

export interface NewLine {
  text: string;
  /** What stood in its place on the screen before, if anything. */
  previous: string | undefined;
}

/**
 * Picks the new lines out of a pane's text, in which the whole screen comes again with each change.
 * A line is new when it first appears, and when a program has rewritten it.
 */
export class LineTracker {
  /** Lines before this one have scrolled off the screen and been seen, so a new watch starts here. */
  resumeFrom: number | undefined;
  /** How many lines left the pane's history before they could be sent. */
  missed = 0;
  private readonly onScreen = new Map<number, string>();

  /**
   * With `finished`, a line is held back until the cursor has passed it. With `changed`, it counts
   * at once, and nothing that is there at the start is new.
   */
  constructor(private readonly reports: 'finished' | 'changed') {}

  newLines({ data, from, start, screen, unfinished }: NumberedLines): NewLine[] {
    const firstNew =
      this.resumeFrom !== undefined ? 0 : this.reports === 'changed' ? Infinity : start;
    const done = this.resumeFrom ?? Math.min(start, screen);
    const lines = linesIn(data.toString());
    const end = this.reports === 'finished' ? unfinished : Infinity;
    const found: NewLine[] = [];
    for (let number = Math.max(from, done); number < Math.min(from + lines.length, end); number++) {
      const [text, previous] = [lines[number - from]!, this.onScreen.get(number)];
      if (number >= screen) this.onScreen.set(number, text);
      if (text !== previous && number >= firstNew) found.push({ text, previous });
    }
    this.missed += Math.max(0, from - done);
    this.resumeFrom = Math.max(done, Math.min(from + lines.length, screen));
    for (const number of this.onScreen.keys())
      if (number < this.resumeFrom) this.onScreen.delete(number);
    return found;
  }
}
