/** Enough for a line or two, so that a quiet pane holds next to nothing. */
const INITIAL_BYTES = 256;
/** Below this, a loop is quicker than a call into Node. */
const SHORT = 48;

/** A buffer that grows. Hot loops call `reserve`, fill `bytes` and set `length` themselves. */
export class ByteWriter {
  bytes: Buffer = Buffer.allocUnsafeSlow(INITIAL_BYTES);
  length = 0;

  reserve(count: number): Buffer {
    if (this.length + count > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, this.bytes.length * 2));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }

  text(text: string): void {
    const bytes = this.reserve(text.length * 3);
    let at = 0;
    if (text.length < SHORT)
      for (; at < text.length && text.charCodeAt(at) < 0x80; at++)
        bytes[this.length++] = text.charCodeAt(at);
    if (at < text.length) this.length += bytes.write(text.slice(at), this.length);
  }

  copy(source: Buffer, start = 0, end = source.length): void {
    const bytes = this.reserve(end - start);
    if (end - start >= SHORT) this.length += source.copy(bytes, this.length, start, end);
    else for (let at = start; at < end; at++) bytes[this.length++] = source[at]!;
  }

  /** What has been written, valid until the next write. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  /** Empties the writer and gives back its memory. */
  release(): void {
    if (this.bytes.length > INITIAL_BYTES) this.bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
    this.length = 0;
  }
}
