import type { HistoryLimits } from '../../protocol/terminal';
import { LF } from './encoded';
import { History } from './history';
import { Marks } from './marks';
import { encodeRow, type Insert } from './rows';
import type { Grid, Row, Xterm } from './xterm';

/**
 * How many rows xterm holds above the screen. A row's encoding depends on whether the next one
 * continues it, which is settled only when that one has left the screen too.
 */
export const LIVE_ROWS = 1;
/**
 * The editor's default scrollback. In xterm a saved cursor moves up with the text until the
 * scrollback is full and stays where it is from then on, so the backend has to count.
 */
const EDITOR_SCROLLBACK = 1000;

/** A row that was once at the top of the screen. It learns its place when it enters the history. */
export interface Position {
  /** How many rows come before it. */
  readonly row: number;
  offset?: number;
  line?: number;
}

export function rowsOf(grid: Grid, from = 0, to = grid.lines.length): Row[] {
  return Array.from({ length: to - from }, (_, index) => grid.lines.get(from + index));
}

/** Moves rows from xterm into the history as they scroll away, with their marks. */
export class Scrollback {
  readonly history: History;
  readonly marks = new Marks();
  /** How many rows have gone into the history. */
  frozen = 0;
  /** How often the history has been cleared, and how often the rows have been laid out anew. */
  clears = 0;
  reflows = 0;
  /** Rows before this offset were laid out at another width than those after it. */
  seam = 0;
  private frozenAtClear = 0;
  private waiting: Position[] = [];

  constructor(
    private readonly xterm: Xterm,
    limits: HistoryLimits,
  ) {
    this.history = new History(limits);
    xterm.beforeScroll(() => {
      const { normal } = xterm;
      if (normal.ybase < LIVE_ROWS) return;
      if (this.depth < EDITOR_SCROLLBACK) normal.savedY--;
      this.freeze(normal.lines.get(0), normal.lines.get(1));
    });
    for (const prefix of [undefined, '?'])
      xterm.parser.registerCsiHandler({ prefix, final: 'J' }, ([what]) => {
        if (!xterm.onAlternate) this.beforeErase(what);
        return false;
      });
    xterm.parser.registerEscHandler({ final: 'c' }, () => {
      this.clear();
      this.marks.remove(() => true);
      return false;
    });
  }

  /** The row that is at the top of the screen, once xterm has scrolled this much further. */
  top(scrolled: number): Position {
    const row = this.frozen + this.xterm.normal.ybase + scrolled;
    if (this.waiting.at(-1)?.row !== row) this.waiting.push({ row });
    return this.waiting.at(-1)!;
  }

  /** The number of the line that the row with this index in xterm belongs to. */
  lineOfRow(index: number): number {
    const { lines } = this.xterm.normal;
    let { line } = this.history;
    if (this.history.lineStart < this.history.end && !lines.get(0).isWrapped) line++;
    for (let at = 1; at <= index; at++) if (!lines.get(at).isWrapped) line++;
    return line;
  }

  /** Rows are about to be laid out anew, after which only line numbers mean anything. */
  beforeReflow(): void {
    for (const position of this.waiting) position.line = this.lineOfRow(position.row - this.frozen);
    this.waiting = [];
    this.reflows++;
  }

  freeze(row: Row, next: Row): void {
    const { history, marks } = this;
    this.beginRow(row.isWrapped);
    this.frozen++;
    encodeRow(history.out, row, next, this.xterm.cols, marks.live[0] && this.takeMarks(row));
    history.endRow(!next.isWrapped);
  }

  /** Freezes the first `count` rows of `data`, which are already encoded and end at `ends`. */
  freezeEncoded(data: Buffer, ends: number[], count: number, continues: boolean): void {
    for (let row = 0, start = 0; row < count;) {
      this.beginRow(continues);
      // As many as fit in the block go at once, up to one whose place a checkpoint waits for.
      const stop = Math.min(count, row + (this.waiting[0]?.row ?? Infinity) - this.frozen);
      const limit = start + this.history.room;
      let lines = 0;
      let end = start;
      for (; row < stop && end < limit; this.frozen++) {
        end = ends[row++]!;
        continues = data[end - 1] !== LF;
        if (!continues) lines++;
      }
      this.history.append(data.subarray(start, end), lines);
      start = end;
    }
  }

  /** How many rows an editor that had seen everything would hold above its screen. */
  get depth(): number {
    return Math.min(this.frozen - this.frozenAtClear + this.xterm.normal.ybase, EDITOR_SCROLLBACK);
  }

  private beginRow(continues: boolean): void {
    const { history } = this;
    history.beginRow(continues);
    if (this.waiting[0]?.row === this.frozen)
      Object.assign(this.waiting.shift()!, { offset: history.end, line: history.line });
  }

  private takeMarks(row: Row): Insert[] {
    return this.marks
      .remove((mark) => mark.row === row)
      .map((mark) => ({
        x: mark.x,
        write: () => {
          this.marks.freeze(mark, this.history.end);
          this.history.out.text(mark.text);
        },
      }));
  }

  private beforeErase(what: unknown): void {
    const { normal } = this.xterm;
    const cursor = normal.ybase + normal.y;
    if (what === 3) {
      normal.savedY += this.depth - normal.ybase;
      this.clear();
    } else if ((what === 0 || what === 1) && this.marks.live.length) {
      // As in the editor, marks go with the rows that are erased whole.
      const erased = what ? rowsOf(normal, normal.ybase, cursor) : rowsOf(normal, cursor + 1);
      const rows = new Set<Row | undefined>(erased);
      this.marks.remove((mark) => rows.has(mark.row));
    }
  }

  private clear(): void {
    const { lines, ybase } = this.xterm.normal;
    // Rows that are dropped still count as lines.
    for (let index = 0; index < ybase; index++) this.freeze(lines.get(index), lines.get(index + 1));
    this.history.clear();
    this.frozenAtClear = this.frozen;
    this.clears++;
  }
}
