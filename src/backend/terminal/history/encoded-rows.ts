/**
 * Rows are encoded as text, CR LF, CSI sequences, and OSC strings that end in BEL. These functions
 * read that form, and no other.
 */
import { charLength, charWidth, codePointAt } from '../screen/widths';

export const BEL = 0x07;
export const LF = 0x0a;
export const CR = 0x0d;
export const ESC = 0x1b;
const OSC = 0x5d;
const BACKSLASH = 0x5c;
const CURSOR_BACK = 0x44;

/** Small enough that a client can pace itself, and that one pane's replay delays no other. */
export const CHUNK_BYTES = 64 * 1024;

/** For loops that test four bytes at a time. */
export const SPACES = 0x20202020;
export const HIGH_BITS = 0x80808080 | 0;
export const wordsOf = (data: Buffer): DataView =>
  new DataView(data.buffer, data.byteOffset, data.length);

export function sequenceEnd(data: Buffer, start: number): number {
  let at = start + 2;
  if (data[start + 1] === OSC) return data.indexOf(BEL, at) + 1 || data.length;
  while (at < data.length && data[at]! < 0x40) at++;
  return at + 1;
}

/** The text alone, with a bare line feed after each line. */
export function plainText(parts: Buffer[]): Buffer {
  const text = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + part.length, 0));
  return text.subarray(
    0,
    parts.reduce((length, part) => copyText(part, text, length), 0),
  );
}

function copyText(source: Buffer, target: Buffer, length: number): number {
  const [from, to] = [wordsOf(source), wordsOf(target)];
  for (let at = 0, end = source.length; at < end;) {
    for (; at + 4 <= end; at += 4, length += 4) {
      const word = from.getInt32(at, true);
      // Subtracting 0x20 from each byte sets a high bit that was clear only if one is a control.
      if ((word - SPACES) & ~word & HIGH_BITS) break;
      to.setInt32(length, word, true);
    }
    while (at < end && source[at]! >= 0x20) target[length++] = source[at++]!;
    if (at === end) break;
    if (source[at] === ESC) at = sequenceEnd(source, at);
    else if (source[at++] === LF) target[length++] = LF;
  }
  return length;
}

/** Prints rows from column 0 without making cells: how often a new row begins, and where it ends. */
export function layOut(parts: Buffer[], cols: number): { breaks: number; x: number } {
  let breaks = 0;
  let x = 0;
  for (const data of parts) {
    let printed = false;
    for (let at = 0; at < data.length;) {
      const byte = data[at]!;
      if (byte === ESC) {
        at = sequenceEnd(data, at);
        if (data[at - 1] === CURSOR_BACK) x--;
      } else at += charLength(byte);
      if (byte === LF) [breaks, x] = [breaks + 1, 0];
      if (byte >= 0x20) {
        const width = byte < 0x80 ? 1 : charWidth(codePointAt(data, at - charLength(byte)));
        if (width > 0 && x + width > cols) [breaks, x] = [breaks + 1, 0];
        // A combining mark with nothing to join gets a cell of its own.
        x += width || Number(!printed);
        printed ||= width > 0;
      } else printed = false;
    }
  }
  return { breaks, x };
}

/** Where each of the shell's marks lies: they are all the OSC strings but links. */
export function* marksIn(data: Buffer): Generator<{ start: number; end: number }> {
  for (let start = data.indexOf('\x1b]'); start >= 0; start = data.indexOf('\x1b]', start + 1))
    if (data.toString('latin1', start + 2, start + 4) !== '8;')
      yield { start, end: sequenceEnd(data, start) };
}

export function countLines(data: Buffer): number {
  let count = 0;
  for (let at = data.indexOf(LF); at >= 0; at = data.indexOf(LF, at + 1)) count++;
  return count;
}

/** The index after the first `count` lines, or the length if there are fewer. */
export function skipLines(data: Buffer, count: number): number {
  let at = 0;
  for (; count > 0 && at < data.length; count--) at = data.indexOf(LF, at) + 1 || data.length;
  return at;
}

/** Where the last sequence that begins at or before `at` lies. It may be an image, which ST ends. */
function sequenceAround(data: Buffer, at: number): { start: number; end: number } {
  let start = data.lastIndexOf(ESC, at);
  if (start > 0 && data[start + 1] === BACKSLASH) start = data.lastIndexOf(ESC, start - 1);
  if (start < 0) return { start, end: 0 };
  const kind = String.fromCharCode(data[start + 1]!);
  if (!'P_]'.includes(kind)) return { start, end: sequenceEnd(data, start) };
  const escape = data.indexOf(ESC, start + 1);
  const bell = data.subarray(0, escape < 0 ? data.length : escape).indexOf(BEL, start);
  return { start, end: bell >= 0 ? bell + 1 : escape + 2 };
}

/** Cuts between sequences and characters, into buffers of at most `CHUNK_BYTES` where it can. */
export function inChunks(data: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  while (data.length > CHUNK_BYTES) {
    let cut = CHUNK_BYTES;
    while ((data[cut]! & 0xc0) === 0x80) cut--;
    const { start, end } = sequenceAround(data, cut);
    if (end > cut) cut = start || end;
    chunks.push(data.subarray(0, cut));
    data = data.subarray(cut);
  }
  return data.length ? [...chunks, data] : chunks;
}

export const moveTo = (x: number, y: number): string => `\x1b[${y + 1};${x + 1}H`;
