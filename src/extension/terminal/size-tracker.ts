import type { Appearance, Size } from '../../client';
import type { TerminalLink } from '../../client/terminal-link';
import { Debounce } from '../../common/debounce';
import { sameSize } from '../../protocol/terminal';

/** What the editor reports for a terminal that it has not laid out. */
const PLACEHOLDER: Size = { cols: 80, rows: 30 };

/**
 * The editor reports a width at once, but gives it to xterm only when it has stood for 100 ms
 * (terminalResizeDebouncer.ts), and no event says when. Nor does one mark the end of a drag.
 */
const SETTLE_MS = 120;

/** How often to look again for a terminal to take the size that was reported for it. */
const MEASUREMENTS = 5;

export interface SizeListener {
  changed(): void;
  /** The terminal came on screen for the first time. */
  drawn(): void;
  /** Whether a first size can be taken without waiting to see if it lasts. */
  isHarmless(size: Size): boolean;
}

/**
 * A terminal's real size and appearance. The editor reports sizes for tabs that nobody has seen, and
 * may change a hidden tab's with no event, so its reports only prompt asking the terminal itself.
 * xterm knows its colours once it has been drawn, and from then on its size is real.
 */
export class SizeTracker {
  private readonly settle = new Debounce(SETTLE_MS, () => void this.measure());
  private measurementsLeft = 0;
  private onSettled: (() => void) | undefined;

  /** Undefined until the terminal has been on screen. */
  size: Size | undefined;
  /** Only ever complete: a partial one would change the pane's size in pixels, and its program would redraw. */
  appearance: Appearance | undefined;
  isDrawn = false;

  constructor(
    private readonly terminal: TerminalLink,
    private readonly listener: SizeListener,
    /** The editor's latest word on the size, which need not be real yet. */
    public reported = PLACEHOLDER,
  ) {}

  get isLaidOut(): boolean {
    return this.size !== undefined || !sameSize(this.reported, PLACEHOLDER);
  }

  report(size: Size): void {
    if (size.cols < 1 || size.rows < 1 || sameSize(size, this.reported)) return;
    this.reported = size;
    this.measurementsLeft = MEASUREMENTS;
    this.check();
    this.listener.changed();
  }

  /** Asks the terminal again, since it may have come on screen or changed its size. */
  check(): void {
    if (!this.isDrawn) void this.askIfDrawn();
    if (this.isDrawn || this.size) this.settle.restart();
  }

  /** Calls back once the size has stood for a moment. A later call takes an earlier one's place. */
  whenSettled(action: () => void): void {
    this.onSettled = action;
    this.settle.restart();
  }

  /** Takes the reported size as real, as it is for a new pane that has no other. */
  accept(): Size {
    this.size = this.reported;
    this.listener.changed();
    return this.size;
  }

  /** Takes a reported size at once, so that input does not overtake a resize. */
  flush(): void {
    if (this.size && !sameSize(this.size, this.reported)) this.accept();
  }

  /** Returns once it is known whether the terminal has been drawn. */
  async askIfDrawn(): Promise<void> {
    const { terminal, listener } = this;
    const [colors, size] = await Promise.all([terminal.askColors(), terminal.askSize()]);
    if (!colors.background || this.isDrawn) return;
    this.isDrawn = true;
    // One of these questions scrolls to the end, so they go before the size brings the pane's history.
    void this.takeAppearance(terminal.askAbilities());
    listener.drawn();
    if (size && sameSize(size, this.reported) && listener.isHarmless(size)) this.accept();
    else this.settle.restart();
    listener.changed();
  }

  /** Asks a drawn terminal again about its colours and abilities. */
  async askAppearance(): Promise<void> {
    if (this.isDrawn) await this.takeAppearance(this.terminal.askAppearance());
  }

  dispose(): void {
    this.settle.dispose();
  }

  private async takeAppearance(answer: Promise<Appearance>): Promise<void> {
    const appearance = await answer;
    if (!appearance.background) return;
    this.appearance = appearance;
    this.listener.changed();
  }

  private async measure(): Promise<void> {
    const size = await this.terminal.askSize();
    // A report that came while the question was on its way has started the wait again.
    if (!size || this.settle.pending) return;
    if (!sameSize(size, this.reported) && this.measurementsLeft-- > 0) return this.settle.restart();
    this.measurementsLeft = 0;
    this.reported = size;
    // The size in pixels goes with the size in cells.
    const measuredAt = this.appearance?.abilities?.cells;
    if (measuredAt && !sameSize(size, measuredAt)) void this.askAppearance();
    this.accept();
    this.onSettled?.();
    this.onSettled = undefined;
  }
}
