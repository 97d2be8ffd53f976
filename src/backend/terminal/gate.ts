import { isUtf8 } from 'node:buffer';
import type { Size } from '../../protocol/terminal';
import { ByteWriter } from './byte-writer';
import { BEL, CHUNK_BYTES, ESC, wordsOf } from './encoded';
import { asciiEnd, linkEnd } from './scan';
import { SUSPECT_FINALS, vetCsi, vetString, type Verdicts } from './vet';
import { charLength, charWidth, codePointAt } from './widths';

const ENQ = 0x05;
const CAN = 0x18;
const SUB = 0x1a;
const DEL = 0x7f;
const ST = 0x9c;
/** xterm reads 32 parameters, which take far less than this. */
const MAX_HEAD = 1024;
/** Room for a large clipboard write or an image, while a chunk still fits in a frame. */
const MAX_STRING_BYTES = 3 * 1024 * 1024;
/** Unicode's stream-safe text has at most 30 combining marks in a row. */
const MAX_COMBINING = 30;

export interface GateListener {
  /** Whole characters and sequences. The buffer may be kept. */
  output(chunk: Buffer): void;
  /** A query, after all the output that came before it. */
  query(sequence: string): void;
}

/** `head` is a sequence up to its final byte, and `body` the payload of a string. */
type State = 'ground' | 'escape' | 'head' | 'body' | 'ignored';

/** The length of `data` without a character that is still unfinished. */
function wholeLength(data: Buffer): number {
  for (let at = data.length - 1; at >= Math.max(0, data.length - 3); at--) {
    const byte = data[at]!;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return at + charLength(byte) > data.length ? at : data.length;
  }
  return data.length;
}

/** The end of a CSI sequence at `start` that is whole and needs no closer look, or else -1. */
function harmlessEnd(data: Buffer, start: number): number {
  const limit = Math.min(data.length, start + MAX_HEAD);
  for (let at = start + 2; at < limit; at++) {
    const byte = data[at]!;
    if (byte >= 0x30 && byte <= 0x3b) continue;
    return byte >= 0x40 && byte < DEL && !SUSPECT_FINALS[byte] ? at + 1 : -1;
  }
  return -1;
}

/**
 * The one pass over raw output. It splits the stream as xterm's parser does, and lets through only
 * valid characters and whole, well-formed sequences, so every terminal downstream reads the same.
 */
export class Gate {
  private state: State = 'ground';
  /** The sequence so far, without its ESC. */
  private head = '';
  private readonly body = new ByteWriter();
  private unfinished = Buffer.alloc(0);
  private combining = 0;
  /** What has passed and is not yet handed on. Most writes pass whole, as one piece. */
  private passed: Buffer[] = [];
  private readonly verdicts: Verdicts = {
    pass: (sequence) => {
      this.passed.push(Buffer.from(sequence));
      this.combining = 0;
    },
    ask: (sequence) => {
      this.flush();
      this.listener.query(sequence);
    },
  };

  constructor(
    private readonly size: Size,
    private readonly listener: GateListener,
  ) {}

  write(data: Buffer): void {
    for (let at = 0; at < data.length; at += CHUNK_BYTES) {
      let part = data.subarray(at, at + CHUNK_BYTES);
      if (this.unfinished.length) part = Buffer.concat([this.unfinished, part]);
      const whole = part.subarray(0, wholeLength(part));
      if (this.unfinished.length || whole.length < part.length)
        this.unfinished = Buffer.from(part.subarray(whole.length));
      this.scan(isUtf8(whole) ? whole : Buffer.from(whole.toString()));
      this.flush();
    }
  }

  /** Drops whatever is being held back. */
  reset(): void {
    this.enter('ground');
    this.unfinished = Buffer.alloc(0);
  }

  private flush(): void {
    if (this.passed.length === 0) return;
    const chunk = Buffer.concat(this.passed);
    this.passed = [];
    this.listener.output(chunk);
  }

  private scan(data: Buffer): void {
    const words = wordsOf(data);
    for (let at = 0; at < data.length;) {
      if (this.state === 'ground') at = this.scanText(data, words, at);
      else if (this.state === 'body') at = this.scanBody(data, at);
      if (at === data.length) return;
      this.step(codePointAt(data, at));
      at += charLength(data[at]!);
    }
  }

  /** Passes text, controls and harmless sequences, and returns where something else begins. */
  private scanText(data: Buffer, words: DataView, start: number): number {
    let at = start;
    let { combining } = this;
    for (const { length } = data; at < length;) {
      const byte = data[at]!;
      if (byte < DEL) {
        if (byte >= 0x20) at = asciiEnd(data, words, at + 1, length);
        else if (byte === ESC) {
          const end = data[at + 1] === 0x5b ? harmlessEnd(data, at) : linkEnd(data, words, at);
          if (end < 0) break;
          at = end;
        } else if (byte === ENQ) break;
        else at++;
        combining = 0;
      } else {
        const code = codePointAt(data, at);
        if (code < 0xa0) break;
        if (charWidth(code) > 0) combining = 0;
        else if (combining === MAX_COMBINING) break;
        else combining++;
        at += charLength(byte);
      }
    }
    this.combining = combining;
    if (at > start) this.passed.push(data.subarray(start, at));
    return at;
  }

  private scanBody(data: Buffer, start: number): number {
    let at = start;
    for (; at < data.length; at++) {
      const byte = data[at]!;
      if (byte < 0x20 || (byte === 0xc2 && data[at + 1]! < 0xa0)) break;
    }
    if (this.body.length <= MAX_STRING_BYTES) this.body.copy(data, start, at);
    return at;
  }

  /** Takes one character that the scans left. In the ground state, anything printable is dropped. */
  private step(code: number): void {
    const { state } = this;
    const isC1 = code > DEL && code < 0xa0;
    if (state === 'body') {
      if (code === BEL && this.head === ']') return this.endString('\x07');
      if (code === ESC || code === ST) this.endString('\x1b\\');
    }
    if (code === ESC || isC1) {
      this.enter('escape');
      if (isC1) this.step(code - 0x40);
    } else if (code === CAN || code === SUB || code > DEL) this.enter('ground');
    else if (code < 0x20) {
      // A control in the middle of an ESC or CSI sequence takes effect at once.
      const acts = state === 'escape' || (state === 'head' && this.head[0] === '[');
      if (acts && code !== ENQ) this.verdicts.pass(String.fromCharCode(code));
    } else if (code !== DEL && (state === 'escape' || state === 'head')) this.collect(code);
  }

  private collect(code: number): void {
    const char = String.fromCharCode(code);
    const first = this.head === '';
    if (this.head.length <= MAX_HEAD) this.head += char;
    const { head } = this;
    if (first && '[P_'.includes(char)) this.state = 'head';
    else if (first && char === ']') this.state = 'body';
    else if (first && 'X^'.includes(char)) this.state = 'ignored';
    else if (code < (this.state === 'head' && head[0] !== '_' ? 0x40 : 0x30)) return;
    else if (head[0] === 'P' || head[0] === '_') this.state = 'body';
    else {
      this.enter('ground');
      if (head.length > MAX_HEAD) return;
      if (head[0] === '[') vetCsi(head.slice(1), this.size, this.verdicts);
      // A string is passed with its terminator, and ESC Z asks for the terminal's identity.
      else if (head !== '\\' && head !== 'Z') this.verdicts.pass(`\x1b${head}`);
    }
  }

  private endString(terminator: string): void {
    const { head, body } = this;
    const fits = head.length <= MAX_HEAD && body.length <= MAX_STRING_BYTES;
    const payload = fits ? body.view().toString() : undefined;
    this.enter('ground');
    if (payload !== undefined) vetString(head, payload, terminator, this.verdicts);
  }

  private enter(state: State): void {
    this.state = state;
    this.head = '';
    this.body.release();
  }
}
