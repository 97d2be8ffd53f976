import {
  charsAt,
  copyCells,
  putSpace,
  textEnd,
  widthAt,
  wrappedLength,
  type Row,
} from '../screen/xterm/cells';
import type { Xterm } from '../screen/xterm/xterm';

/** The cells of a row that belong to its line. */
export interface Span {
  row: Row;
  from: number;
  to: number;
}

/** A place that moves with its text: a mark or the cursor. */
export interface Anchor {
  row: Row | undefined;
  x: number;
}

/** Groups rows that are `cols` wide into logical lines. */
export function linesOf(rows: Row[], cols: number): Span[][] {
  const lines: Span[][] = [];
  for (const [index, row] of rows.entries()) {
    const next = rows[index + 1];
    const to = next?.isWrapped ? wrappedLength(row, next, cols) : textEnd(row, cols);
    if (index === 0 || !row.isWrapped) lines.push([]);
    lines.at(-1)!.push({ row, from: 0, to });
  }
  return lines;
}

/** Lays a line out in new rows of xterm's width, and moves its anchors. */
export function* rewrap(
  xterm: Xterm,
  line: Span[],
  anchors: ReadonlyMap<Row | undefined, Anchor[]>,
): Generator<Row> {
  const { cols } = xterm;
  let row = xterm.blankRow(line[0]!.row.isWrapped);
  let x = line[0]!.from;
  for (const span of line) {
    let waiting = anchors.get(span.row) ?? [];
    for (let at = span.from; at < span.to;) {
      let count = Math.min(span.to - at, cols - x);
      if (count > 0 && at + count < span.to && widthAt(span.row, at + count - 1) === 2) count--;
      if (count === 0) {
        // An empty last cell before a wide character would read as one that the character skipped.
        const gap = x === cols && widthAt(row, x - 1) === 1 && !charsAt(row, x - 1);
        if (gap && widthAt(span.row, at) === 2) putSpace(row, x - 1);
        yield row;
        [row, x] = [xterm.blankRow(true), 0];
        continue;
      }
      copyCells(span.row, at, row, x, count);
      for (const anchor of waiting)
        if (anchor.x < at + count) Object.assign(anchor, { row, x: x + anchor.x - at });
      waiting = waiting.filter((anchor) => anchor.row === span.row);
      x += count;
      at += count;
    }
    // At the very end of a full row, a cursor has a wrap pending.
    for (const anchor of waiting)
      Object.assign(anchor, { row, x: Math.max(x, Math.min(cols - 1, x + anchor.x - span.to)) });
  }
  yield row;
}
