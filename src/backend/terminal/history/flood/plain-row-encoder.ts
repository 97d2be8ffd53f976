import type { ByteWriter } from '../../byte-writer';
import { BEL, CR, ESC, LF, wordsOf } from '../encoded-rows';
import { SgrTracker } from './sgr-tracker';
import { asciiEnd, linkEnd } from '../../gate/scan';
import { COLOR, setLook } from '../../screen/style';
import { charLength, charWidth, codePointAt } from '../../screen/widths';

const TAB = 0x09;
const CLOSE_LINK = '\x1b]8;;\x07';
/** xterm drops these two, where other characters without width join the one before. */
const SOFT_HYPHEN = 0xad;
const BYTE_ORDER_MARK = 0xfeff;

/**
 * Encodes gated output as `encodeRow` would after xterm had printed it on blank rows, for as long
 * as it is only text, line ends, tabs, links and common styles. Most of it is copied as it is.
 */
export class PlainRowEncoder {
  /** Where each finished row ends in the output. */
  ends: number[] = [];
  readonly pen = new SgrTracker();
  private x = 0;
  /** The sequence that opened the current link, without its terminator. */
  private link: { data: Buffer; start: number; end: number } | undefined;
  /** The row has used a background colour. */
  private colored = 0;
  /** The last thing in the previous chunk was a character. */
  private printed = false;

  constructor(
    private readonly cols: number,
    private readonly tabs: number[],
  ) {}

  /** Returns where it had to stop. */
  encode(data: Buffer, start: number, out: ByteWriter): number {
    const { cols, pen } = this;
    const { length } = data;
    const words = wordsOf(data);
    let { x } = this;
    let at = start;
    /** Everything from here to `at` has yet to be copied. */
    let copied = start;
    let printedUpTo = this.printed ? start : -1;
    while (at < length) {
      const byte = data[at]!;
      if (byte >= 0x20) {
        let width = 1;
        if (byte >= 0x80) {
          const code = codePointAt(data, at);
          width = charWidth(code);
          if (
            width === 0 &&
            (printedUpTo !== at || code === SOFT_HYPHEN || code === BYTE_ORDER_MARK)
          )
            break;
        }
        if (x + width > cols) {
          // A new row would be filled with the background.
          if (pen.bg & COLOR) break;
          out.copy(data, copied, at);
          copied = at;
          this.endRow(out, '');
          x = 0;
        }
        if (byte < 0x80) {
          const end = asciiEnd(data, words, at + 1, Math.min(length, at + cols - x));
          x += end - at;
          at = end;
        } else {
          x += width;
          at += charLength(byte);
        }
        printedUpTo = at;
      } else if (byte === CR) {
        if (data[at + 1] !== LF || pen.bg & COLOR) break;
        if (pen.fg | pen.bg | this.colored || this.link) {
          out.copy(data, copied, at);
          copied = at + 2;
          this.endRow(out, this.colored && x < cols ? '\x1b[K\r\n' : '\r\n');
        } else this.ends.push(out.length + at + 2 - copied);
        at += 2;
        x = 0;
      } else if (byte === ESC && data[at + 1] !== 0x5b) {
        const end = linkEnd(data, words, at);
        const payloadEnd = end - (data[end - 1] === BEL ? 1 : 2);
        if (end < 0 || !this.setLink(data, at, payloadEnd)) break;
        // The history ends every string with BEL.
        if (end - payloadEnd > 1) {
          out.copy(data, copied, payloadEnd);
          out.text('\x07');
          copied = end;
        }
        at = end;
      } else if (byte === ESC) {
        // grep and gcc erase the rest of the row, which is blank, after each change of colour.
        const end = data[at + 2] === 0x4b && !(pen.bg & COLOR) ? at + 3 : pen.apply(data, at);
        if (end < 0) break;
        this.colored |= pen.bg & COLOR;
        at = end;
      } else {
        let end = at;
        let stop = x;
        for (; data[end] === TAB; end++) stop = this.nextTab(stop);
        // Only a gap with text after it is the same as spaces.
        const next = data[end] ?? 0;
        if (end === at || stop < x || next < 0x20 || next >= 0x80) break;
        if (pen.fg | pen.bg || this.link) break;
        out.copy(data, copied, at);
        out.text(' '.repeat(stop - x));
        copied = at = end;
        x = stop;
      }
    }
    out.copy(data, copied, at);
    this.x = x;
    this.printed = printedUpTo === at;
    return at;
  }

  /** Says whether the OSC 8 between two indexes is well formed. */
  private setLink(data: Buffer, start: number, end: number): boolean {
    let separator = start + 4;
    while (separator < end && data[separator] !== 0x3b) separator++;
    const closes = separator + 1 >= end;
    if (separator === end || (closes && separator > start + 4)) return false;
    this.link = closes ? undefined : { data, start, end };
    return true;
  }

  private nextTab(x: number): number {
    return this.tabs.find((stop) => stop > x) ?? this.cols - 1;
  }

  private endRow(out: ByteWriter, ending: string): void {
    const styled = this.pen.fg | this.pen.bg;
    const { link } = this;
    out.text((link ? CLOSE_LINK : '') + (styled ? '\x1b[0m' : '') + ending);
    this.ends.push(out.length);
    if (link) out.text(`${link.data.toString('latin1', link.start, link.end)}\x07`);
    if (styled) out.text(setLook(this.pen.style));
    this.colored = 0;
  }
}
