/**
 * Appends stored lines to the history. They will reach clients without passing the gate, so a line
 * that holds anything which the history would not is reduced to its printable characters.
 */
import { isUtf8 } from 'node:buffer';
import { LF, countLines, sequenceEnd } from '../history/encoded-rows';
import type { History } from '../history/history';
import { charWidth, codePointAt } from '../screen/widths';

/** Text without controls, in UTF-8 read as Latin-1. */
const TEXT = String.raw`[ -~\x80-\xc1\xc3-\xff]*(?:\xc2[\xa0-\xbf][ -~\x80-\xc1\xc3-\xff]*)*`;
/**
 * A run of what the history is written with, read as Latin-1. No query, bell or mode is among it.
 * The run is bounded because V8 keeps a stack entry for each repetition.
 */
const SAFE_RUN = new RegExp(
  `(?:${[
    String.raw`[ -~\x80-\xc1\xc3-\xff]+|\r\n|\xc2[\xa0-\xbf]`,
    String.raw`\x1b\[(?:[\d;:]{0,1024}m|[KD]|[01]"q)`,
    String.raw`\x1b\](?:8;|7;file:|9;9;|133;|633;|1337;(?:SetMark|CurrentDir=))${TEXT}\x07`,
  ].join('|')}){1,1000}`,
  'y',
);
const CONTROL = /[\0-\x1f\x7f-\x9f]/g;
/** Up to this much past a full block, a line stays in it. */
const MAX_OVERHANG = 8 * 1024;
const RESET_STYLE = '\x1b[0m';

function isSafeToReplay(data: Buffer): boolean {
  const text = data.toString('latin1');
  SAFE_RUN.lastIndex = 0;
  while (SAFE_RUN.lastIndex < text.length) if (!SAFE_RUN.test(text)) return false;
  return isUtf8(data);
}

const printable = (data: Buffer): string => data.toString().replace(CONTROL, '');

/** The same lines, each safe to replay and ended by a line feed. */
function sanitizeLines(data: Buffer): Buffer {
  if (data.at(-1) === LF && isSafeToReplay(data)) return data;
  const lines: Buffer[] = [];
  for (let start = 0, end; start < data.length; start = end) {
    end = data.indexOf(LF, start) + 1 || data.length;
    const line = data.subarray(start, end);
    lines.push(
      line.at(-1) === LF && isSafeToReplay(line) ? line : Buffer.from(`${printable(line)}\r\n`),
    );
  }
  return Buffer.concat(lines);
}

/**
 * The first place from `wanted` on where a block may begin inside a line: between two characters,
 * in the plain style and outside any link. `data` begins at such a place.
 */
function cutInLine(data: Buffer, wanted: number, lineEnd: number): number {
  let styled = false;
  let protectedCells = false;
  let linked = false;
  for (let at = 0; at < lineEnd;) {
    const escape = data.subarray(0, lineEnd).indexOf('\x1b', at);
    const textEnd = escape < 0 ? lineEnd : escape;
    if (!styled && !protectedCells && !linked)
      for (let cut = Math.max(at, wanted); cut <= textEnd && cut < lineEnd; cut++) {
        const byte = data[cut]!;
        if (byte === 0x1b || (byte >= 0x20 && byte < 0x80)) return cut;
        if (byte >= 0xc0 && charWidth(codePointAt(data, cut)) > 0) return cut;
      }
    if (escape < 0) break;
    at = sequenceEnd(data, escape);
    const sequence = data.toString('latin1', escape, at);
    if (sequence.startsWith('\x1b]8;')) linked = !sequence.endsWith(';;\x07');
    else if (sequence.endsWith('"q')) protectedCells = sequence[2] === '1';
    else if (sequence.endsWith('m')) styled = sequence !== RESET_STYLE && sequence !== '\x1b[m';
  }
  return lineEnd;
}

/** Appends in blocks of the usual size, so that a very long line need never be handled whole. */
function append(history: History, data: Buffer): void {
  for (let lineEnd = 0; data.length;) {
    history.beginRow(history.unfinished);
    const { room } = history;
    if (lineEnd < room) lineEnd = data.indexOf(LF, room - 1) + 1 || data.length;
    const end = lineEnd > room + MAX_OVERHANG ? cutInLine(data, room, lineEnd) : lineEnd;
    const block = data.subarray(0, end);
    history.append(block, countLines(block));
    data = data.subarray(end);
    lineEnd -= end;
  }
}

/**
 * A line may span parts. They go after the lines already loaded if those end at `from`. `trusted`
 * lines were written by the backend before this one, and checking them would double a takeover's pause.
 */
export function loadLines(history: History, from: number, parts: Buffer[], trusted = false): void {
  if (history.line !== from) history.restartAt(from);
  let pending: Buffer[] = [];
  for (const part of parts) {
    const whole = part.lastIndexOf(LF) + 1;
    if (whole) {
      const rest = part.subarray(0, whole);
      const lines = pending.length ? Buffer.concat([...pending, rest]) : rest;
      append(history, trusted ? lines : sanitizeLines(lines));
      pending = [];
    }
    if (whole < part.length) pending.push(part.subarray(whole));
  }
  if (pending.length) append(history, sanitizeLines(Buffer.concat(pending)));
}

/** Loads the start of a line whose rest is on the screen. */
export function loadUnfinishedLine(history: History, data: Buffer): void {
  append(history, !data.includes(LF) && isSafeToReplay(data) ? data : Buffer.from(printable(data)));
}
