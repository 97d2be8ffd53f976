import { LIMITS } from '../../protocol/limits';
import type { Size } from '../../protocol/terminal';
import { countLines } from './encoded';
import type { Mark } from './marks';
import { wrappedLength } from './rows';
import { LIVE_ROWS, rowsOf, type Scrollback } from './scrollback';
import { MARK_CODES } from './shell';
import { Xterm, setWrapped, type Row } from './xterm';

/** Twice the largest screen, or 24 MB. Only a resize between extreme shapes comes near it. */
const MAX_CELLS = 2 * LIMITS.cells;

/** Takes the rows from `offset` on out of the history, as cells again. */
function thaw({ history, marks }: Scrollback, offset: number, cols: number): Row[] {
  if (offset === history.end) return [];
  const continues = history.continuesAt(offset);
  const unfinished = history.lineStart < history.end;
  const data = history.takeFrom(offset);
  const scratch = new Xterm(
    { cols, rows: 1 },
    countLines(data) + Math.ceil(data.length / (cols - 1)),
  );
  const found: Pick<Mark, 'text' | 'row' | 'x'>[] = [];
  for (const code of MARK_CODES)
    scratch.parser.registerOscHandler(code, (payload) => {
      const { lines, ybase, x } = scratch.normal;
      found.push({ text: `\x1b]${code};${payload}\x07`, row: lines.get(ybase), x });
      return true;
    });
  scratch.write(data);
  const rows = rowsOf(scratch.normal, 0, scratch.normal.ybase + Number(unfinished));
  scratch.dispose();
  setWrapped(rows[0]!, continues);
  marks.thaw(offset, found);
  return rows;
}

/** Calls `visit` for each row with the first row of its line, and the cells that come before it. */
function walk(xterm: Xterm, visit: (row: Row, first: Row, before: number) => void): void {
  let previous: Row | undefined;
  let first: Row | undefined;
  let before = 0;
  for (const row of rowsOf(xterm.normal)) {
    if (first && previous && row.isWrapped) before += wrappedLength(previous, row, xterm.cols);
    else [first, before] = [row, 0];
    visit(row, first, before);
    previous = row;
  }
}

function marksByRow(marks: readonly Mark[]): Map<Row | undefined, Mark[]> {
  const byRow = new Map<Row | undefined, Mark[]>();
  for (const mark of marks) byRow.set(mark.row, [...(byRow.get(mark.row) ?? []), mark]);
  return byRow;
}

/** Runs `resize`, through which only a line's first row keeps its identity, and moves the marks. */
function keepingMarks(xterm: Xterm, marks: readonly Mark[], resize: () => void): void {
  const byRow = marksByRow(marks);
  walk(xterm, (row, first, before) => {
    for (const mark of byRow.get(row) ?? [])
      Object.assign(mark, { row: first, x: before + mark.x });
  });
  resize();
  const byLine = marksByRow(marks);
  const cells = new Map(marks.map((mark) => [mark, mark.x]));
  walk(xterm, (row, first, before) => {
    for (const mark of byLine.get(first) ?? []) {
      const x = cells.get(mark)! - before;
      if (x >= 0) Object.assign(mark, { row, x: Math.min(x, xterm.cols) });
    }
  });
}

/**
 * Resizes as the editor does. xterm gets back as much history as could come onto the screen, and
 * room for all that could leave it; whatever is above the screen afterwards is frozen again.
 */
export function reflow(xterm: Xterm, scrollback: Scrollback, size: Size): void {
  const { history, marks } = scrollback;
  const { normal, cols } = xterm;
  scrollback.beforeReflow();
  const wanted = Math.min(size.rows + LIVE_ROWS, Math.ceil(MAX_CELLS / cols));
  const offset = history.offsetOfLast(wanted, Math.max(cols, size.cols));
  const thawed = thaw(scrollback, offset, cols);
  scrollback.frozen -= thawed.length;
  if (size.cols !== cols) scrollback.seam = offset;
  else scrollback.seam = Math.min(scrollback.seam, offset);

  const above = thawed.concat(rowsOf(normal, 0, normal.ybase));
  const rowsPerRow = Math.ceil(cols / Math.max(1, size.cols - 1));
  xterm.setScrollback(above, (above.length + xterm.rows) * rowsPerRow + size.rows);
  keepingMarks(xterm, marks.live, () => {
    // xterm widens every row before it joins any, so a great many narrow rows go by stages.
    while (normal.lines.length * size.cols > MAX_CELLS && 2 * xterm.cols < size.cols)
      xterm.resize({ cols: 2 * xterm.cols, rows: size.rows });
    xterm.resize(size);
  });

  const settled = Math.max(0, normal.ybase - LIVE_ROWS);
  for (let index = 0; index < settled; index++)
    scrollback.freeze(normal.lines.get(index), normal.lines.get(index + 1));
  xterm.setScrollback(rowsOf(normal, settled, normal.ybase), LIVE_ROWS);
}
