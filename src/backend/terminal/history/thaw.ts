import { setWrapped, type Row } from '../screen/xterm/cells';
import { Xterm, rowsOf } from '../screen/xterm/xterm';
import { countLines, layOut, marksIn } from './encoded-rows';
import type { Mark } from './marks';
import type { Scrollback } from './scrollback';

export interface Thawed {
  rows: Row[];
  /** The column where the first row begins. The start of its line is still in the history. */
  startX: number;
  /** The column where the last row ends, if its line has no end yet. */
  endX: number | undefined;
}

/** Takes at least `count` rows out of the history, if it has so many, as cells of this width. */
export function thaw({ history, marks }: Scrollback, count: number, cols: number): Thawed {
  const offset = history.offsetOfLast(count, cols);
  if (offset === history.end) return { rows: [], startX: 0, endX: undefined };
  const continues = history.continuesAt(offset);
  const { unfinished } = history;
  const data = history.takeFrom(offset);
  const startX = layOut(history.slice(history.lineStart), cols).x % cols;

  const capacity = countLines(data) + Math.ceil(data.length / (cols - 1)) + 1;
  const scratch = new Xterm({ cols, rows: 1 }, capacity);
  const { normal } = scratch;
  scratch.write(`\x1b[${startX + 1}G`);
  const found: Omit<Mark, 'order'>[] = [];
  let written = 0;
  for (const { start, end } of marksIn(data)) {
    scratch.write(data.subarray(written, end));
    written = end;
    const row = normal.lines.get(normal.ybase);
    found.push({
      text: data.toString('utf8', start, end),
      row,
      x: normal.x,
      offset: offset + start,
    });
  }
  scratch.write(data.subarray(written));
  const rows = rowsOf(normal, 0, normal.ybase + Number(unfinished));
  const endX = unfinished ? Math.min(normal.x, cols) : undefined;
  scratch.dispose();
  setWrapped(rows[0]!, continues);
  marks.thaw(offset, found);
  return { rows, startX, endX };
}
