/** Turns rows of cells into the escape sequences that rebuild them. */
import type { ByteWriter } from '../byte-writer';
import { PLAIN, type Style } from '../screen/state';
import { setLook } from '../screen/style';
import {
  encodeCells,
  erasedColor,
  firstUncertainWidth,
  tailStart,
  widthAt,
  wrappedLength,
  type Row,
} from '../screen/xterm/cells';
import type { Grid } from '../screen/xterm/xterm';
import { moveTo } from './encoded-rows';

const background = (bg: number): Style => ({ ...PLAIN, bg });

/** Something to write when the cursor has reached column `x`. */
export interface Insert {
  x: number;
  write(): void;
}

/**
 * Writes a row so that it rebuilds itself at this width and reflows at any other, with CR LF after
 * it unless `next` continues it or there is none. The cells before column `from` are left out.
 */
export function encodeRow(
  out: ByteWriter,
  row: Row,
  next: Row | undefined,
  cols: number,
  inserts?: Insert[],
  from = 0,
): void {
  const continued = next?.isWrapped === true;
  // Only printing a character can make a row the continuation of another.
  const end = continued
    ? wrappedLength(row, next, cols)
    : Math.max(tailStart(row, cols), row.isWrapped ? 1 : 0);
  let x = from;
  let colored = false;
  for (const insert of inserts ?? []) {
    let stop = Math.max(x, Math.min(insert.x, end));
    if (stop > x && stop < end && widthAt(row, stop - 1) === 2) stop++;
    colored = encodeCells(out, row, x, stop) || colored;
    x = stop;
    insert.write();
  }
  colored = encodeCells(out, row, x, end) || colored;
  if (continued) return;
  if (end < cols) {
    // Wrapping in a background colour can fill the new row with it, so a plain tail is erased too.
    const color = erasedColor(row, cols - 1);
    if (color > 0) out.text(`${setLook(background(color))}\x1b[K\x1b[0m`);
    else if (colored) out.text('\x1b[K');
  }
  if (next) out.text('\r\n');
}

/**
 * Erases again the cells of the screen that `encodeRow` wrote as spaces. After a character of
 * uncertain width they stay spaces, since on another terminal a letter may be in their column.
 */
export function restoreGaps(grid: Grid, cols: number): string {
  let text = '';
  let certain = true;
  for (let index = grid.ybase; index < grid.lines.length; index++) {
    const row = grid.lines.get(index);
    const continued = index + 1 < grid.lines.length && grid.lines.get(index + 1).isWrapped;
    const written = continued ? cols : Math.max(tailStart(row, cols), row.isWrapped ? 1 : 0);
    const end: number = certain ? firstUncertainWidth(row, written) : 0;
    certain = !continued || end === written;
    for (let x = 0; x < end;) {
      const color = erasedColor(row, x);
      const start = x++;
      if (color < 0) continue;
      while (x < end && erasedColor(row, x) === color) x++;
      const erase = `${moveTo(start, index - grid.ybase)}\x1b[${x - start}X`;
      text += color ? `${setLook(background(color))}${erase}\x1b[0m` : erase;
    }
  }
  return text;
}
