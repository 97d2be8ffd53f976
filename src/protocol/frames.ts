import { EverpaneError } from './errors';

/** A frame is its kind (1 byte), its channel and its body's length (4 each, big-endian), its body. */
const HEADER_BYTES = 9;

export const FrameKind = {
  /** A JSON-RPC message, on channel 0. */
  control: 1,
  /** Bytes for the `data` field of the next control message, on channel 0. */
  payload: 2,
  /** An attachment's output or input. */
  data: 3,
  /** JSON that keeps its place among an attachment's data. */
  notice: 4,
  /** How many more bytes of output the client has consumed, in 4 bytes. */
  ack: 5,
} as const;
export type FrameKind = (typeof FrameKind)[keyof typeof FrameKind];

export interface Frame {
  kind: FrameKind;
  channel: number;
  body: Buffer;
}

export function encodeFrame(kind: FrameKind, channel: number, body: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  frame[0] = kind;
  frame.writeUInt32BE(channel, 1);
  frame.writeUInt32BE(body.length, 5);
  frame.set(body, HEADER_BYTES);
  return frame;
}

/** Cuts a byte stream into frames. A bad header throws before any of its body is held. */
export class FrameDecoder {
  private parts: Buffer[] = [];
  private held = 0;
  private needed = HEADER_BYTES;

  constructor(
    public maxBodyBytes: number,
    private readonly onFrame: (frame: Frame) => void,
  ) {}

  push(chunk: Buffer): void {
    this.parts.push(chunk);
    this.held += chunk.length;
    if (this.held < this.needed) return;

    const bytes = this.parts.length === 1 ? chunk : Buffer.concat(this.parts, this.held);
    let start = 0;
    for (;;) {
      const left = bytes.length - start;
      this.needed = HEADER_BYTES + (left < HEADER_BYTES ? 0 : this.bodyLength(bytes, start));
      if (left < this.needed) break;
      this.onFrame({
        kind: bytes[start] as FrameKind,
        channel: bytes.readUInt32BE(start + 1),
        body: bytes.subarray(start + HEADER_BYTES, start + this.needed),
      });
      start += this.needed;
    }
    this.held = bytes.length - start;
    this.parts = this.held > 0 ? [bytes.subarray(start)] : [];
  }

  private bodyLength(bytes: Buffer, start: number): number {
    const kind = bytes.readUInt8(start);
    if (kind < FrameKind.control || kind > FrameKind.ack) {
      throw new EverpaneError('InvalidArgument', `There is no frame of kind ${kind}.`);
    }
    const length = bytes.readUInt32BE(start + 5);
    if (length > this.maxBodyBytes) {
      throw new EverpaneError(
        'LimitExceeded',
        `A frame of ${length} bytes is over the limit of ${this.maxBodyBytes}.`,
      );
    }
    return length;
  }
}
