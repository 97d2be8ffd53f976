import type { ByteWriter } from './byte-writer';
import { moveTo } from './encoded';
import { PLAIN, type Style } from './state';
import { COLOR, changeStyle, setLook } from './style';
import {
  CELL_WORDS,
  CODE_POINT,
  COMBINED,
  EXTENDED,
  WIDTH_SHIFT,
  cellsOf,
  combinedAt,
  extensionChangesAt,
  styleAt,
  type Grid,
  type Row,
} from './xterm';

const CONTENT = CODE_POINT | COMBINED;
const SPACE = 0x20;
/** The most that a cell without combining marks takes in UTF-8. */
const CELL_BYTES = 4;

export const background = (bg: number): Style => ({ ...PLAIN, bg });

export const widthAt = (row: Row, x: number): number =>
  cellsOf(row)[x * CELL_WORDS]! >> WIDTH_SHIFT;

export function charsAt(row: Row, x: number): string {
  const content = cellsOf(row)[x * CELL_WORDS]! & CONTENT;
  if (content & COMBINED) return combinedAt(row, x);
  return content ? String.fromCodePoint(content) : '';
}

/** The background of a cell as erasing leaves it, or -1 for any other cell. */
function erasedColor(cells: Uint32Array, x: number): number {
  const at = x * CELL_WORDS;
  const bg = cells[at + 2]!;
  const secondHalf = x > 0 && cells[at - CELL_WORDS]! >> WIDTH_SHIFT === 2;
  return cells[at]! & CONTENT || cells[at + 1] || bg & ~COLOR || secondHalf ? -1 : bg;
}

/** Where the erased cells of one colour that end a row begin. */
export function tailStart(row: Row, cols: number): number {
  const cells = cellsOf(row);
  const color = erasedColor(cells, cols - 1);
  if (color < 0) return cols;
  let at = (cols - 1) * CELL_WORDS;
  const erased = 1 << WIDTH_SHIFT;
  while (at >= 0 && cells[at] === erased && cells[at + 1] === 0 && cells[at + 2] === color)
    at -= CELL_WORDS;
  return at / CELL_WORDS + 1;
}

/** One past the last column that holds a character. */
export function textEnd(row: Row, cols: number): number {
  const cells = cellsOf(row);
  let x = cols - 1;
  while (x >= 0 && !(cells[x * CELL_WORDS]! & CONTENT)) x--;
  return x < 0 ? 0 : Math.min(cols, x + (widthAt(row, x) || 1));
}

/** How many cells a row gives its line when `next` continues it: a wide character may wrap early. */
export function wrappedLength(row: Row, next: Row, cols: number): number {
  const early = widthAt(next, 0) === 2 && widthAt(row, cols - 1) === 1 && !charsAt(row, cols - 1);
  return early ? cols - 1 : cols;
}

/**
 * Writes cells `from` to `to`, starting and ending in the plain style. Empty cells become spaces,
 * which wrap at any width as cursor movements would not. Returns whether any has a background.
 */
export function encodeCells(out: ByteWriter, row: Row, from: number, to: number): boolean {
  const cells = cellsOf(row);
  let style = PLAIN;
  let fg = 0;
  let bg = 0;
  let backgrounds = 0;
  let bytes = out.reserve((to - from) * CELL_BYTES);
  let length = out.length;
  for (let x = from; x < to; x++) {
    const at = x * CELL_WORDS;
    const content = cells[at]!;
    const width = content >> WIDTH_SHIFT;
    let code = content & CONTENT;
    if (code === 0 || x + width > to) code = SPACE;
    const restyle =
      (cells[at + 1]! | 0) !== fg ||
      (cells[at + 2]! | 0) !== bg ||
      (bg & EXTENDED && extensionChangesAt(row, x));
    if (restyle || code & COMBINED || width === 0) {
      out.length = length;
      const next = styleAt(row, x);
      out.text(changeStyle(style, next));
      style = next;
      fg = cells[at + 1]! | 0;
      bg = cells[at + 2]! | 0;
      backgrounds |= bg;
      // A mark with a cell of its own neither wraps nor may join the character before it.
      if (width === 0 && code !== SPACE)
        out.text(x === 0 && row.isWrapped ? ' \x1b[D' : setLook(style));
      if (code & COMBINED) out.text(combinedAt(row, x));
      bytes = out.reserve((to - x) * CELL_BYTES);
      length = out.length;
    }
    if (code < 0x80) bytes[length++] = code;
    else if (code < COMBINED) length = putCodePoint(bytes, length, code);
    if (width === 2) x++;
  }
  out.length = length;
  if (style !== PLAIN) out.text(changeStyle(style, PLAIN));
  return (backgrounds & COLOR) !== 0;
}

function putCodePoint(bytes: Buffer, at: number, code: number): number {
  if (code < 0x800) bytes[at++] = 0xc0 | (code >> 6);
  else {
    if (code < 0x10000) bytes[at++] = 0xe0 | (code >> 12);
    else {
      bytes[at++] = 0xf0 | (code >> 18);
      bytes[at++] = 0x80 | ((code >> 12) & 0x3f);
    }
    bytes[at++] = 0x80 | ((code >> 6) & 0x3f);
  }
  bytes[at++] = 0x80 | (code & 0x3f);
  return at;
}

/** Something to write when the cursor has reached column `x`. */
export interface Insert {
  x: number;
  write(): void;
}

/**
 * Writes a row so that it rebuilds itself at this width and reflows at any other, with CR LF after
 * it unless `next` continues it or there is none.
 */
export function encodeRow(
  out: ByteWriter,
  row: Row,
  next: Row | undefined,
  cols: number,
  inserts?: Insert[],
): void {
  const continued = next?.isWrapped === true;
  // Only printing a character can make a row the continuation of another.
  const end = continued
    ? wrappedLength(row, next, cols)
    : Math.max(tailStart(row, cols), row.isWrapped ? 1 : 0);
  let x = 0;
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
    const color = erasedColor(cellsOf(row), cols - 1);
    if (color > 0) out.text(`${setLook(background(color))}\x1b[K\x1b[0m`);
    else if (colored) out.text('\x1b[K');
  }
  if (next) out.text('\r\n');
}

/** Erases again the cells of the screen that `encodeRow` wrote as spaces. */
export function restoreGaps(grid: Grid, cols: number): string {
  let text = '';
  for (let index = grid.ybase; index < grid.lines.length; index++) {
    const row = grid.lines.get(index);
    const cells = cellsOf(row);
    const continued = index + 1 < grid.lines.length && grid.lines.get(index + 1).isWrapped;
    const end = continued ? cols : Math.max(tailStart(row, cols), row.isWrapped ? 1 : 0);
    for (let x = 0; x < end;) {
      const color = erasedColor(cells, x);
      const start = x++;
      if (color < 0) continue;
      while (x < end && erasedColor(cells, x) === color) x++;
      const erase = `${moveTo(start, index - grid.ybase)}\x1b[${x - start}X`;
      text += color ? `${setLook(background(color))}${erase}\x1b[0m` : erase;
    }
  }
  return text;
}
