import {
  ACK_STEP_BYTES,
  type AttachOptions,
  type AttachmentNotice,
  type AttachmentUpdate,
  type ClientNotice,
  INPUT_PIECE_BYTES,
  attachmentUpdateSchema,
} from '../protocol/attachment';
import { type EverpaneError, cancelled } from '../protocol/errors';
import { type Frame, FrameKind } from '../protocol/frames';
import type { PaneInfo } from '../protocol/pane';
import { validate } from '../protocol/validate';
import type { Cancellable, Connection } from './connection';

/** Output is valid UTF-8, and never ends inside a character or an escape sequence. */
export type AttachmentItem = { type: 'output'; data: Buffer } | AttachmentNotice;

/**
 * One ordered stream from a pane: a snapshot, then output and resizes, then the end. Read it with
 * `for await`. The backend sends only a little more than has been read, and a reader that falls far
 * behind skips ahead, so a slow one costs no memory and never slows the program. The loop ends after
 * `end` or a detach, and throws `Disconnected` or `Cancelled`.
 */
export class Attachment implements AsyncIterable<AttachmentItem> {
  /** The pane as it was at the moment of attaching. */
  pane!: PaneInfo;
  private readonly channel: number;
  private readonly queue: AttachmentItem[] = [];
  private unacknowledged = 0;
  private wake: (() => void) | undefined;
  private ending: { error?: EverpaneError } | undefined;
  private readonly abort = (): void => this.leave(cancelled());

  private constructor(
    private readonly connection: Connection,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.channel = connection.openChannel({
      frame: (frame) => this.receive(frame),
      disconnected: (error) => this.finish(error),
    });
  }

  /** @internal */
  static async open(
    connection: Connection,
    pane: string,
    { signal, ...options }: AttachOptions & Cancellable,
  ): Promise<Attachment> {
    const attachment = new Attachment(connection, signal);
    const { channel } = attachment;
    try {
      attachment.pane = await connection.request(
        'attach',
        { ...options, pane, channel },
        { signal },
      );
    } catch (error) {
      // A backend that was too slow for an abort may yet open the channel.
      attachment.detach();
      throw error;
    }
    if (signal?.aborted) attachment.abort();
    else if (!attachment.ending) signal?.addEventListener('abort', attachment.abort);
    return attachment;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<AttachmentItem> {
    try {
      for (;;) {
        const item = this.queue.shift();
        if (item) {
          yield item;
          if (item.type === 'output') this.acknowledge(item.data.length);
        } else if (!this.ending) {
          await new Promise<void>((resolve) => (this.wake = resolve));
        } else if (this.ending.error) {
          throw this.ending.error;
        } else {
          return;
        }
      }
    } finally {
      this.detach();
    }
  }

  /** Sends a person's keys, without waiting. A failure comes as an `inputFailed` item. */
  write(input: string | Uint8Array): void {
    const bytes = typeof input === 'string' ? Buffer.from(input) : input;
    for (let start = 0; start < bytes.length && !this.ending; start += INPUT_PIECE_BYTES) {
      const piece = bytes.subarray(start, start + INPUT_PIECE_BYTES);
      this.connection.wire.send(FrameKind.data, this.channel, piece);
    }
  }

  /** Tells the backend what has changed here. It keeps its place among the writes. */
  update(update: AttachmentUpdate): void {
    this.notify({ type: 'update', ...validate(attachmentUpdateSchema, update) });
  }

  /** Leaves the pane as it is. Detaching again does nothing. */
  detach(): void {
    this.queue.length = 0;
    this.leave();
  }

  private leave(error?: EverpaneError): void {
    if (this.ending) return;
    this.notify({ type: 'detach' });
    this.queue.length = 0;
    this.finish(error);
  }

  private notify(notice: ClientNotice): void {
    if (!this.ending) this.connection.wire.sendJson(FrameKind.notice, this.channel, notice);
  }

  private receive({ kind, body }: Frame): void {
    const item: AttachmentItem =
      kind === FrameKind.data
        ? { type: 'output', data: body }
        : (JSON.parse(body.toString()) as AttachmentNotice);
    this.queue.push(item);
    if (item.type === 'end') this.finish();
    this.wake?.();
  }

  private acknowledge(bytes: number): void {
    this.unacknowledged += bytes;
    if (this.unacknowledged < ACK_STEP_BYTES || this.ending) return;
    const body = Buffer.allocUnsafe(4);
    body.writeUInt32BE(this.unacknowledged);
    this.connection.wire.send(FrameKind.ack, this.channel, body);
    this.unacknowledged = 0;
  }

  private finish(error?: EverpaneError): void {
    this.ending ??= { error };
    this.connection.closeChannel(this.channel);
    this.signal?.removeEventListener('abort', this.abort);
    this.wake?.();
  }
}
