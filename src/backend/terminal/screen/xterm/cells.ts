/** Reads and changes the cells of xterm's rows, whose layout in memory is private to it. */
import type { ByteWriter } from '../../byte-writer';
import { PLAIN, type Style } from '../state';
import { COLOR, changeStyle, setLook } from '../style';
import {
  CELL_WORDS,
  CODE_POINT,
  COMBINED,
  EXTENDED,
  WIDTH_SHIFT,
  type BufferLine,
  type ExtendedAttributes,
} from './internals';

/** One row of cells. The object stays with its content while the screen scrolls. */
export interface Row {
  readonly isWrapped: boolean;
}

const CONTENT = CODE_POINT | COMBINED;
const SPACE = 0x20;
/** The most that a cell without combining marks takes in UTF-8. */
const CELL_BYTES = 4;

const cellsOf = (row: Row): Uint32Array => (row as BufferLine)._data;
const combinedAt = (row: Row, x: number): string => (row as BufferLine)._combined[x] ?? '';

/** Cells that were printed together share their underline and link. */
const extensionChangesAt = (row: Row, x: number): boolean =>
  (row as BufferLine)._extendedAttrs[x] !== (row as BufferLine)._extendedAttrs[x - 1];

export function setWrapped(row: Row, wrapped: boolean): void {
  (row as BufferLine)._isWrapped = wrapped;
}

export function copyCells(source: Row, from: number, target: Row, to: number, count: number): void {
  (target as BufferLine).copyCellsFrom(source as BufferLine, from, to, count, false);
}

/** Turns a cell into a space, in the style that it has. */
export function putSpace(row: Row, x: number): void {
  cellsOf(row)[x * CELL_WORDS] = SPACE | (1 << WIDTH_SHIFT);
}

export function toStyle(fg: number, bg: number, extended?: ExtendedAttributes): Style {
  const link = extended?._urlId || undefined;
  return { fg: fg | 0, bg: bg & ~EXTENDED, underline: extended?._ext ?? 0, link };
}

export function styleAt(row: Row, x: number): Style {
  const { _data, _extendedAttrs } = row as BufferLine;
  const bg = _data[x * CELL_WORDS + 2]!;
  return toStyle(_data[x * CELL_WORDS + 1]!, bg, bg & EXTENDED ? _extendedAttrs[x] : undefined);
}

export const widthAt = (row: Row, x: number): number =>
  cellsOf(row)[x * CELL_WORDS]! >> WIDTH_SHIFT;

export function charsAt(row: Row, x: number): string {
  const content = cellsOf(row)[x * CELL_WORDS]! & CONTENT;
  if (content & COMBINED) return combinedAt(row, x);
  return content ? String.fromCodePoint(content) : '';
}

/**
 * The first column before `end` with a character to which terminals give different widths, or else
 * `end`. They agree on Latin letters and on box drawing.
 */
export function firstUncertainWidth(row: Row, end: number): number {
  const cells = cellsOf(row);
  for (let x = 0; x < end; x++) {
    const code = cells[x * CELL_WORDS]! & CONTENT;
    if (code >= 0x300 && (code < 0x2500 || code > 0x259f)) return x;
  }
  return end;
}

/** The background of a cell as erasing leaves it, or -1 for any other cell. */
export function erasedColor(row: Row, x: number): number {
  const cells = cellsOf(row);
  const at = x * CELL_WORDS;
  const bg = cells[at + 2]!;
  const secondHalf = x > 0 && cells[at - CELL_WORDS]! >> WIDTH_SHIFT === 2;
  return cells[at]! & CONTENT || cells[at + 1] || bg & ~COLOR || secondHalf ? -1 : bg;
}

/** Where the erased cells of one colour that end a row begin. */
export function tailStart(row: Row, cols: number): number {
  const cells = cellsOf(row);
  const color = erasedColor(row, cols - 1);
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
