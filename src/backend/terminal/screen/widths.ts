import { Xterm } from './xterm/xterm';

/** Emoji and the CJK extensions lie below this, and little else lies above. */
const TABLE_SIZE = 0x30000;
const UNKNOWN = 3;
const table = new Uint8Array(TABLE_SIZE).fill(UNKNOWN);
let xterm: Xterm | undefined;

function lookUp(codePoint: number): number {
  xterm ??= new Xterm({ cols: 2, rows: 1 }, 0);
  // xterm skips the soft hyphen.
  const width = codePoint === 0xad ? 0 : xterm.charWidth(codePoint);
  if (codePoint < TABLE_SIZE) table[codePoint] = width;
  return width;
}

/** How many cells the editor gives a character. */
export function charWidth(codePoint: number): number {
  const width = codePoint < TABLE_SIZE ? table[codePoint]! : UNKNOWN;
  return width === UNKNOWN ? lookUp(codePoint) : width;
}

/** The length of the UTF-8 character that begins with this byte. */
export const charLength = (lead: number): number =>
  lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

/** The character at `at` in valid UTF-8. */
export function codePointAt(data: Buffer, at: number): number {
  const lead = data[at]!;
  if (lead < 0x80) return lead;
  const second = data[at + 1]! & 0x3f;
  if (lead < 0xe0) return ((lead & 0x1f) << 6) | second;
  const low = (second << 6) | (data[at + 2]! & 0x3f);
  if (lead < 0xf0) return ((lead & 0x0f) << 12) | low;
  return ((lead & 0x07) << 18) | (low << 6) | (data[at + 3]! & 0x3f);
}
