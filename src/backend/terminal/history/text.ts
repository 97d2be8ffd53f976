/** Reads a terminal as plain text, in logical lines. */
import type { TextRange } from '../../../protocol/terminal';
import { ByteWriter } from '../byte-writer';
import { encodeCells, textEnd, wrappedLength, type Row } from '../screen/xterm/cells';
import { rowsOf, type Grid, type Xterm } from '../screen/xterm/xterm';
import { plainText, skipLines } from './encoded-rows';
import type { SettledScreen } from './screen-with-history';

/** The text from column `startX` of the first row to column `endX` of the last, with no last LF. */
export function textOf(rows: Row[], cols: number, startX = 0, endX = cols): Buffer {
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

/** With `all`, the range includes the lines that a program has cleared. */
export function textRange({ xterm, scrollback }: SettledScreen, all: boolean): TextRange {
  const { history } = scrollback;
  const screen = scrollback.lineOfRow(xterm.normal.ybase);
  const starts = liveRows(xterm).flatMap((rows) => rows.filter((row, at) => !at || !row.isWrapped));
  const first = Math.max(all ? history.firstHeld : history.firstShown, screen - history.lineLimit);
  return { first, screen, end: scrollback.lineOfRow(0) + starts.length };
}

const NEWLINE = Buffer.from('\n');

export function readText(
  screen: SettledScreen,
  wanted: { from: number; to: number; maxBytes: number; all: boolean },
): { from: number; next: number; data: Buffer } {
  const { xterm, scrollback } = screen;
  const { history } = scrollback;
  const range = textRange(screen, wanted.all);
  const from = Math.max(range.first, Math.min(wanted.from, range.end));
  const to = Math.max(from, Math.min(wanted.to, range.end));
  if (from === to) return { from, next: from, data: Buffer.alloc(0) };
  if (from < history.line) {
    const start = history.offsetOf(from);
    const next = Math.min(to, history.line, history.lineAt(start + wanted.maxBytes) + 1);
    const data = plainText(history.slice(start, history.offsetOf(next)));
    if (next === to || next < history.line) return { from, next, data };
    const rest = readText(screen, { ...wanted, from: next });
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

/** Whole lines of the history as they are encoded, stopping soon after `maxBytes`. */
export function readEncodedLines(
  screen: SettledScreen,
  wanted: number,
  maxBytes: number,
): { from: number; next: number; data: Buffer[] } {
  const { history } = screen.scrollback;
  const from = Math.max(textRange(screen, true).first, wanted);
  if (from >= history.line) return { from, next: from, data: [] };
  const start = history.offsetOf(from);
  const next = Math.min(history.line, history.lineAt(start + maxBytes) + 1);
  return { from, next, data: history.slice(start, history.offsetOf(next)) };
}

export function screenText({ active, cols }: Xterm): Buffer {
  const lines = textOf(rowsOf(active, active.ybase), cols).toString().split('\n');
  const used = lines.slice(0, lines.findLastIndex((line) => line.trim()) + 1);
  return Buffer.from(used.map((line) => `${line}\n`).join(''));
}
