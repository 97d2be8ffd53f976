/** Reads a terminal as plain text, in logical lines. */
import type { TextRange } from '../../protocol/terminal';
import { ByteWriter } from './byte-writer';
import { plainText, skipLines } from './encoded';
import type { Mark } from './marks';
import { charsAt, encodeCells, textEnd, wrappedLength } from './rows';
import { rowsOf, type Scrollback } from './scrollback';
import type { Grid, Row, Xterm } from './xterm';

/** The text from column `startX` of the first row to column `endX` of the last, with no last LF. */
function textOf(rows: Row[], cols: number, startX = 0, endX = cols): Buffer {
  const out = new ByteWriter();
  for (const [index, row] of rows.entries()) {
    const next = rows[index + 1];
    const length = next?.isWrapped ? wrappedLength(row, next, cols) : textEnd(row, cols);
    const end = next ? length : Math.min(length, endX);
    encodeCells(out, row, index ? 0 : Math.min(startX, end), end);
    if (next && !next.isWrapped) out.text('\n');
  }
  return plainText([out.view()]);
}

/** A grid's rows, without the empty ones from the cursor down. */
function usedRows(grid: Grid, cols: number): Row[] {
  let end = grid.lines.length;
  const isEmpty = (row: Row): boolean => !row.isWrapped && textEnd(row, cols) === 0;
  while (end > grid.ybase + grid.y && isEmpty(grid.lines.get(end - 1))) end--;
  return rowsOf(grid, 0, end);
}

function liveRows({ normal, active, cols }: Xterm): Row[][] {
  return [...new Set([normal, active])].map((grid) => usedRows(grid, cols));
}

export function textRange(xterm: Xterm, scrollback: Scrollback): TextRange {
  const { history } = scrollback;
  const screen = scrollback.lineOfRow(xterm.normal.ybase);
  const starts = liveRows(xterm).flatMap((rows) => rows.filter((row, at) => !at || !row.isWrapped));
  const first = Math.max(history.first, screen - history.lineLimit);
  return { first, screen, end: scrollback.lineOfRow(0) + starts.length };
}

const NEWLINE = Buffer.from('\n');

export function readText(
  xterm: Xterm,
  scrollback: Scrollback,
  wanted: { from: number; to: number; maxBytes: number },
): { from: number; next: number; data: Buffer } {
  const { history } = scrollback;
  const range = textRange(xterm, scrollback);
  const from = Math.max(range.first, Math.min(wanted.from, range.end));
  const to = Math.max(from, Math.min(wanted.to, range.end));
  if (from === to) return { from, next: from, data: Buffer.alloc(0) };
  if (from < history.line) {
    const start = history.offsetOf(from);
    const next = Math.min(to, history.line, history.lineAt(start + wanted.maxBytes) + 1);
    const data = plainText(history.slice(start, history.offsetOf(next)));
    if (next === to || next < history.line) return { from, next, data };
    const rest = readText(xterm, scrollback, { ...wanted, from: next });
    return { from, next: rest.next, data: Buffer.concat([data, rest.data]) };
  }
  const parts = [plainText(history.slice(history.lineStart))];
  if (scrollback.lineOfRow(0) > history.line) parts.push(NEWLINE);
  for (const rows of liveRows(xterm))
    if (rows.length) parts.push(textOf(rows, xterm.cols), NEWLINE);
  const live = Buffer.concat(parts);
  const data = live.subarray(skipLines(live, from - history.line));
  return { from, next: to, data: data.subarray(0, skipLines(data, to - from)) };
}

export function screenText({ active, cols }: Xterm): Buffer {
  const lines = textOf(rowsOf(active, active.ybase), cols).toString().split('\n');
  const used = lines.slice(0, lines.findLastIndex((line) => line.trim()) + 1);
  return Buffer.from(used.map((line) => `${line}\n`).join(''));
}

/**
 * zsh and fish keep an unfinished line by printing a marker and a row's worth of spaces, and then
 * returning the carriage. That leaves as many spaces on a continuation as the line had columns.
 */
function markerColumn(row: Row, cols: number): number | undefined {
  const end = textEnd(row, cols);
  for (let x = 0; x < end; x++) if (charsAt(row, x) !== ' ') return undefined;
  return row.isWrapped && end > 0 ? end : undefined;
}

/** What lies between a mark and the cursor. */
export function outputSince(
  xterm: Xterm,
  { history }: Scrollback,
  start: Mark,
): { text: Buffer; truncated: boolean } {
  const { normal, cols } = xterm;
  const rows = rowsOf(normal, 0, normal.ybase + normal.y + 1);
  const marker = normal.x === 0 && rows.length > 1 ? markerColumn(rows.at(-1)!, cols) : undefined;
  if (marker) rows.pop();
  // After a carriage return, the cursor is no longer at the end of what was printed.
  const blank = textOf(rows.slice(-1), cols).toString().trim() === '';
  const endX = marker ?? (blank ? normal.x : cols);
  const index = start.row ? rows.indexOf(start.row) : -1;
  if (index >= 0) return { text: textOf(rows.slice(index), cols, start.x, endX), truncated: false };
  if (start.offset === undefined)
    return { text: textOf(rows.slice(normal.ybase), cols, 0, endX), truncated: true };
  const oldest = history.start;
  const settled = plainText(history.slice(Math.max(start.offset, oldest)));
  return {
    text: Buffer.concat([settled, textOf(rows, cols, 0, endX)]),
    truncated: start.offset < oldest,
  };
}
