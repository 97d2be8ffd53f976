/** The inner loops of the passes over output. */
import { BEL, ESC, HIGH_BITS, SPACES } from '../history/encoded-rows';
import { MAX_LINK } from './filter';

const ONES = 0x01010101;

/** The end of the printable ASCII that begins at `at`, or `stop` if that comes first. */
export function asciiEnd(data: Buffer, words: DataView, at: number, stop: number): number {
  for (; at + 4 <= stop; at += 4) {
    const word = words.getInt32(at, true);
    // A byte below a space borrows its high bit, and DEL carries into it.
    if ((word | (word - SPACES) | (word + ONES)) & HIGH_BITS) break;
  }
  while (at < stop && data[at]! >= 0x20 && data[at]! < 0x7f) at++;
  return at;
}

/** The end of an OSC 8 at `start` that is whole, ASCII and not too long, or else -1. */
export function linkEnd(data: Buffer, words: DataView, start: number): number {
  if (data[start + 1] !== 0x5d || data[start + 2] !== 0x38 || data[start + 3] !== 0x3b) return -1;
  const end = asciiEnd(data, words, start + 4, Math.min(data.length, start + MAX_LINK));
  if (data[end] === BEL) return end + 1;
  return data[end] === ESC && data[end + 1] === 0x5c ? end + 2 : -1;
}
