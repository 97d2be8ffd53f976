import type { NumberedLines, Params } from '../../../protocol/methods';
import type { Pane } from '../pane';
import { waitOn } from './waiting';

/** One page of text takes a few milliseconds to make, so other panes hardly notice. */
export const PAGE_BYTES = 1024 * 1024;

/** The screen is sent whole, so not after every read. */
const SCREEN_MS = 20;

export interface TextSink {
  send(lines: NumberedLines): void;
  /** While this holds, lines wait in the history. */
  congested(): boolean;
}

/** Sends a pane's lines from `start` on: each once as it scrolls off, and the screen as it changes. */
export class TextStream {
  /** The first line that has not been sent in its final form. */
  private next: number;
  private timer: NodeJS.Timeout | undefined;
  private caughtUp = (): void => {};

  constructor(
    private readonly pane: Pane,
    private readonly sink: TextSink,
    private readonly start: number,
    /** With `all`, lines that a program clears before they have been sent are still sent. */
    private readonly reading: { all: boolean },
    /** No line before the one that this gives is sent. */
    private readonly floor = (): number => 0,
  ) {
    this.next = start;
    pane.on('parsed', this.parsed);
    this.sendAll();
  }

  /** Calls back once everything has been sent, at the client's pace. */
  drain(then: () => void): void {
    this.caughtUp = then;
    this.timer ??= setTimeout(this.sendAll, 0);
  }

  /** Sends everything now, and stops. With `ended`, the cursor's line counts as finished too. */
  finish({ ended = false } = {}): void {
    while (!this.sendScrolledPage());
    this.sendScreen(ended);
    this.stop();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.pane.off('parsed', this.parsed);
  }

  private readonly parsed = (): void => {
    if (!this.sink.congested()) this.sendScrolledPage();
    this.timer ??= setTimeout(this.sendAll, SCREEN_MS);
  };

  private readonly sendAll = (): void => {
    const congested = this.sink.congested();
    const done = !congested && this.sendScrolledPage();
    this.timer = done ? undefined : setTimeout(this.sendAll, congested ? SCREEN_MS : 0);
    if (!done) return;
    this.sendScreen(!this.pane.run);
    this.caughtUp();
  };

  /** Sends a page of the lines above the screen, and says whether that was the last. */
  private sendScrolledPage(): boolean {
    const { terminal } = this.pane;
    const screen = terminal.screenLine;
    // A resize can pull lines back to the screen.
    this.next = Math.min(Math.max(this.next, this.floor()), screen);
    if (this.next === screen) return true;
    const { from, next, data } = terminal.text(this.next, screen, PAGE_BYTES, this.reading);
    this.sink.send({ data, from, start: this.start, screen, unfinished: screen });
    this.next = next;
    return next >= screen;
  }

  private sendScreen(ended: boolean): void {
    const { terminal } = this.pane;
    const { screen, end } = terminal.textRange();
    const { from, data } = terminal.text(Math.max(screen, this.floor()), end, Infinity);
    const unfinished = ended ? end : terminal.cursorLine;
    this.sink.send({ data, from, start: this.start, screen, unfinished });
  }
}

/** Streams a pane's text until the pane has finished. */
export function watchText(
  pane: Pane,
  params: Params<'watchText'>,
  sink: TextSink,
  signal: AbortSignal,
): Promise<void> {
  let stream: TextStream;
  return waitOn(pane, signal, {
    watch() {
      stream = new TextStream(
        pane,
        sink,
        startOf(pane, params),
        params,
        params.thisRun ? () => firstLineOfRun(pane) : undefined,
      );
      return () => stream.stop();
    },
    finished: (settle) => stream.drain(() => settle.resolve()),
  });
}

function startOf(
  { terminal, run }: Pane,
  { from, fromLine, lastLines }: Params<'watchText'>,
): number {
  if (fromLine !== undefined) return fromLine;
  const { first, screen, end } = terminal.textRange();
  if (lastLines === undefined) return from === 'history' ? first : screen;
  return Math.max(first, (run ? terminal.cursorLine : end) - lastLines);
}

/** A program that clears the screen draws over its divider, and over the earlier run's lines above that. */
function firstLineOfRun({ terminal, description: { runStart } }: Pane): number {
  if (!runStart) return 0;
  const { screen, divider, end } = runStart;
  const { from, data } = terminal.text(divider, divider + 1, Infinity, { all: true });
  return from === divider && data.toString().startsWith('Everpane: ') ? end : screen;
}
