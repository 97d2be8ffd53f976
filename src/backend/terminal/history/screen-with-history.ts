import type { HistoryLimits, Size } from '../../../protocol/terminal';
import type { ScreenState } from '../screen/state';
import { Xterm } from '../screen/xterm/xterm';
import { skipLines } from './encoded-rows';
import { FloodBypass } from './flood/flood-bypass';
import { LIVE_ROWS, Scrollback, type Position } from './scrollback';

/** xterm scrolls about this many cells in ten milliseconds. */
const SCROLLED_CELLS_PER_WRITE = 400_000;

/** A screen and history that hold all the output so far. It is good until the next write. */
export interface SettledScreen {
  readonly xterm: Xterm;
  readonly scrollback: Scrollback;
}

/**
 * Takes gated output. During a flood xterm lags behind it, so the only way to xterm and the history
 * is `settled`, which brings them up to date. The getters are cheap, and leave a flood running.
 */
export class ScreenWithHistory {
  private readonly parts: SettledScreen;
  private readonly flood: FloodBypass;

  constructor(size: Size, limits: HistoryLimits) {
    const xterm = new Xterm(size, LIVE_ROWS);
    this.parts = { xterm, scrollback: new Scrollback(xterm, limits) };
    this.flood = new FloodBypass(xterm, this.parts.scrollback);
  }

  write(chunk: Buffer): void {
    this.flood.write(chunk);
  }

  /** How much of some raw output to take at once, given that each line feed may scroll a row of cells. */
  affordableLength(data: Buffer): number {
    const lines = Math.ceil(SCROLLED_CELLS_PER_WRITE / this.parts.xterm.cols);
    return this.flood.running || data.length <= lines ? data.length : skipLines(data, lines);
  }

  settled(): SettledScreen {
    this.flood.settle();
    return this.parts;
  }

  /** The size that xterm has, which is never narrower than two columns. */
  get size(): Size {
    const { cols, rows } = this.parts.xterm;
    return { cols, rows };
  }

  /** The modes and the pen are current. The cursor's place is not, during a flood. */
  get state(): ScreenState {
    return { ...this.parts.xterm.state, pen: this.flood.peek().pen };
  }

  get topLine(): number {
    return this.flood.topLine;
  }

  get topRowWrapped(): boolean {
    return this.flood.peek().topRowWrapped;
  }

  /** How often each of these has happened so far. */
  get counts(): { marks: number; clears: number; reflows: number } {
    const { marks, clears, reflows } = this.parts.scrollback;
    return { marks: marks.count, clears, reflows };
  }

  /** Follows the row that is now at the top of the screen into the history. */
  trackTopRow(): Position {
    return this.parts.scrollback.top(this.flood.peek().scrolled);
  }
}
