import { plainText } from '../terminal';
import type { PaneText } from './stored-text';

/** How much of the history one request looks through: a few milliseconds' worth. */
const SCAN_BYTES = 2 * 1024 * 1024;

/** Large stretches are ruled out first, and the one with a hit is then narrowed down. */
const STRETCH_BYTES = { large: 256 * 1024, small: 4096 };

/** Hits that are at most this far apart go in one answer, up to `RUN_BYTES` in all. */
const GAP_BYTES = 32 * 1024;
const RUN_BYTES = 512 * 1024;

/** The start of a longer text rules out as much, and the search's worst case grows with the length. */
const NEEDLE_BYTES = 24;

const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte,
);

const LF = 0x0a;
const ESC = 0x1b;

/**
 * The next lines that may hold some text, in any case of its ASCII letters. Lines before `from`, and
 * those between the end of `data` and `next`, do not. It looks at the stored bytes, which is several
 * times faster than making lines of them.
 */
export function candidateLines(
  source: PaneText,
  range: { from: number; to: number; all: boolean | undefined },
  text: string,
): ReturnType<PaneText['text']> {
  const holdsText = matcher(text);
  let scanned = 0;

  /** The first line from this one on that may hold the text, or else where the request's share ends. */
  function skip(line: number): number {
    for (const bytes of [STRETCH_BYTES.large, STRETCH_BYTES.small]) {
      while (line < range.to && scanned < SCAN_BYTES) {
        const { next, data } = source.encodedLines(line, bytes);
        if (next <= line) return holdsText([read(line, range.to).data]) ? line : range.to;
        if (holdsText(data)) break;
        scanned += data.reduce((sum, { length }) => sum + length, 0);
        line = next;
      }
    }
    return Math.min(line, range.to);
  }

  function endOfRun(from: number): number {
    let line = source.encodedLines(from, STRETCH_BYTES.small).next;
    // The screen's lines are few, and not in the stored form.
    if (line <= from) return range.to;
    for (let bytes = 0; bytes < RUN_BYTES; bytes += GAP_BYTES) {
      const { next, data } = source.encodedLines(line, GAP_BYTES);
      if (!holdsText(data)) break;
      line = next;
    }
    return Math.min(line, range.to);
  }

  function read(from: number, to: number): ReturnType<PaneText['text']> {
    return source.text(from, to, RUN_BYTES, { all: range.all });
  }

  const from = skip(range.from);
  if (from >= range.to || scanned >= SCAN_BYTES) return read(from, from);
  const page = read(from, endOfRun(from));
  return { ...page, next: skip(page.next) };
}

function matcher(text: string): (encoded: Buffer[]) => boolean {
  const isIn = byteSearch(text);
  // A change of colour may fall inside the text.
  const test = (lines: Buffer): boolean => isIn(lines.includes(ESC) ? plainText([lines]) : lines);
  return (encoded) =>
    encoded.every((part) => part[part.length - 1] === LF)
      ? encoded.some(test)
      : test(Buffer.concat(encoded));
}

/**
 * Horspool's search, with ASCII letters folded. `Buffer.indexOf` cannot ignore case, and a regular
 * expression needs the bytes copied into a string, which is slower and makes much garbage.
 */
function byteSearch(text: string): (bytes: Buffer) => boolean {
  const needle = Uint8Array.from(
    Buffer.from(text).subarray(0, NEEDLE_BYTES),
    (byte) => FOLDED[byte]!,
  );
  const last = needle.length - 1;
  const head = needle.subarray(0, last);
  const shifts = FOLDED.map((byte) => last - head.lastIndexOf(byte));
  return (bytes) => {
    for (let end = last; end < bytes.length; end += shifts[bytes[end]!]!) {
      let matched = 0;
      while (matched <= last && FOLDED[bytes[end - matched]!] === needle[last - matched]) matched++;
      if (matched > last) return true;
    }
    return false;
  };
}
