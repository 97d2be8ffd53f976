import { isDeepStrictEqual } from 'node:util';
import { ByteWriter } from '../../byte-writer';
import { LF, countLines } from '../encoded-rows';
import { PlainRowEncoder } from './plain-row-encoder';
import { LIVE_ROWS, type Scrollback } from '../scrollback';
import { PLAIN, type Style } from '../../screen/state';
import { setWrapped, styleAt, tailStart } from '../../screen/xterm/cells';
import type { Xterm } from '../../screen/xterm/xterm';

/** Less output than this at once goes to xterm, which also gets this much between two tries to bypass it. */
const FLOOD_BYTES = 1024;
/** Rows that take more than this for each cell are mostly styles that print nothing. */
const MAX_CELL_BYTES = 64;

/** Shared by all panes, so that each keeps only the rows that it holds back. */
const scratch = new ByteWriter();

/** A stretch of output that has bypassed xterm. */
interface Run {
  rows: PlainRowEncoder;
  /** Encoded rows that xterm has not seen. The last one, where the cursor is, is unfinished. */
  held: Buffer;
  /** The first of them continues a line. */
  continues: boolean;
  /** Set once all that xterm had on its screen has scrolled away, and it has been left blank. */
  emptied?: { depth: number; savedY: number };
}

/**
 * Feeds output to xterm, but lets plain output that only scrolls go around it. Its rows enter the
 * history without ever becoming cells, and the last screenful is held back until `settle`.
 */
export class FloodBypass {
  private run: Run | undefined;

  constructor(
    private readonly xterm: Xterm,
    private readonly scrollback: Scrollback,
  ) {}

  get running(): boolean {
    return this.run !== undefined;
  }

  write(chunk: Buffer): void {
    let skip = 0;
    for (let at = 0; at < chunk.length; skip = FLOOD_BYTES) {
      if (!this.run) {
        const worthTrying = chunk.length - at >= FLOOD_BYTES && !this.xterm.onAlternate;
        const end = (worthTrying && chunk.indexOf(LF, at + skip) + 1) || chunk.length;
        this.xterm.write(chunk.subarray(at, end));
        at = end;
        if (at < chunk.length) this.run = this.begin();
      }
      if (this.run) at = this.extend(this.run, chunk, at);
    }
  }

  /** Brings xterm up to date. It must come before anything reads the screen or changes it. */
  settle(): void {
    const { run, xterm } = this;
    if (!run) return;
    this.run = undefined;
    xterm.write(run.held);
    if (!run.emptied) return;
    const { normal } = xterm;
    setWrapped(normal.lines.get(0), run.continues);
    normal.savedY = normal.ybase + run.emptied.savedY - (this.scrollback.depth - run.emptied.depth);
  }

  /** How xterm would differ if it were settled, at no such cost. */
  peek(): { scrolled: number; topRowWrapped: boolean; pen: Style } {
    const { run, xterm } = this;
    const { lines, ybase, y } = xterm.normal;
    const ends = run?.rows.ends ?? [];
    const scrolled = Math.max(0, y + ends.length - (xterm.rows - 1));
    const topRowWrapped =
      run && scrolled > y
        ? run.held[ends[scrolled - y - 1]! - 1] !== LF
        : lines.get(ybase + scrolled).isWrapped;
    return { scrolled, topRowWrapped, pen: run?.rows.pen.style ?? xterm.pen };
  }

  /** The number of the line that would be at the top of the screen if xterm were settled. */
  get topLine(): number {
    const { run, scrollback } = this;
    const { ybase, y } = this.xterm.normal;
    const { scrolled } = this.peek();
    if (!run || scrolled <= y) return scrollback.lineOfRow(ybase + scrolled);
    const firstHeld = run.emptied ? scrollback.history.line : scrollback.lineOfRow(ybase + y);
    return firstHeld + countLines(run.held.subarray(0, run.rows.ends[scrolled - y - 1]));
  }

  /** A run can begin on a blank last row, when nothing would change how text is printed. */
  private begin(): Run | undefined {
    const { normal, cols, rows, onAlternate } = this.xterm;
    if (onAlternate || normal.x > 0 || normal.y < rows - 1) return undefined;
    if (normal.scrollTop > 0 || normal.scrollBottom < rows - 1) return undefined;
    const { modes, pen, normal: buffer } = this.xterm.state;
    const row = normal.lines.get(normal.ybase + normal.y);
    const blank = !row.isWrapped && tailStart(row, cols) === 0 && styleAt(row, 0).bg === 0;
    const translates = (modes.charsets[modes.charsetLevel] ?? 'B') !== 'B';
    const ordinary = modes.wrap && !modes.insert && !translates && isDeepStrictEqual(pen, PLAIN);
    if (!blank || !ordinary || this.scrollback.marks.live.some((mark) => mark.row === row))
      return undefined;
    return {
      rows: new PlainRowEncoder(cols, buffer.tabs),
      held: Buffer.alloc(0),
      continues: false,
    };
  }

  private extend(run: Run, chunk: Buffer, start: number): number {
    const { cols, rows } = this.xterm;
    scratch.length = 0;
    scratch.copy(run.held);
    const at = run.rows.encode(chunk, start, scratch);
    const data = scratch.view();
    const { ends } = run.rows;
    const count = ends.length + 1 - rows - LIVE_ROWS;
    let end = 0;
    if (count > 0) {
      run.emptied ??= this.empty();
      this.scrollback.freezeEncoded(data, ends, count, run.continues);
      end = ends[count - 1]!;
      run.continues = data[end - 1] !== LF;
      run.rows.ends = ends.slice(count).map((offset) => offset - end);
    }
    run.held = Buffer.from(data.subarray(end));
    if (at < chunk.length || run.held.length > (rows + LIVE_ROWS) * cols * MAX_CELL_BYTES)
      this.settle();
    return at;
  }

  /** Freezes every row above the cursor, and leaves xterm blank with its cursor at the top. */
  private empty(): Run['emptied'] {
    const { xterm, scrollback } = this;
    const { lines, ybase, y, savedY } = xterm.normal;
    const emptied = { depth: scrollback.depth, savedY: savedY - ybase };
    for (let index = 0; index < ybase + y; index++)
      scrollback.freeze(lines.get(index), lines.get(index + 1));
    xterm.dropScrollback();
    xterm.write('\x1b[H\x1b[J');
    return emptied;
  }
}
