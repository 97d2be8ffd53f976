import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import {
  ACK_STEP_BYTES,
  type AttachOptions,
  type AttachmentNotice,
  type AttachmentUpdate,
  type ClientNotice,
  INPUT_PIECE_BYTES,
  attachmentUpdateSchema,
} from '../protocol/attachment';
import { cancelled, codeOf } from '../protocol/errors';
import { type Frame, FrameKind } from '../protocol/frames';
import type { BackendInfo } from '../protocol/handshake';
import type { PaneInfo } from '../protocol/pane';
import { validate } from '../protocol/validate';
import type { Cancellable, Connection } from './connection';
import { InputLog } from './input-log';
import { sessionVariables } from './session-variables';
import { type Transport, haveSameKeeper } from './reconnecting-transport';

/**
 * After a break, the first attachment to return gets the lease. The others give its holder this
 * head start, so that the program is not resized there and back.
 */
const HOLDER_HEAD_START_MS = 250;

const DETACH: ClientNotice = { type: 'detach' };

/** Output is valid UTF-8, and never ends inside a character or an escape sequence. */
export type AttachmentItem =
  { type: 'output'; data: Buffer } | Exclude<AttachmentNotice, { type: 'position' }>;

export interface PaneAttachOptions
  extends Omit<AttachOptions, 'inputStream' | 'fromLine'>, Cancellable {
  /**
   * For a reader that keeps its old lines when a snapshot comes. After a reconnect, the snapshot
   * leaves out the lines that had already scrolled off the screen.
   */
  keepsScrollback?: boolean;
}

/** An attachment's place on one connection. */
interface Channel {
  connection: Connection;
  number: number;
  /** Output that has been read here, and not yet reported to the backend. */
  unacknowledged: number;
}

/**
 * One ordered stream from a pane: a snapshot, then output and resizes, then the end. Read it with
 * `for await`. The backend sends only a little more than has been read, and a reader that falls far
 * behind skips ahead, so a slow one costs no memory and never slows the program. The loop ends after
 * `end` or a detach, and throws `Disconnected` or `Cancelled`. If the client reconnects, the stream
 * goes on with another snapshot.
 */
export class Attachment implements AsyncIterable<AttachmentItem> {
  /** The pane as it was at the moment of attaching, or of attaching again after a break. */
  pane!: PaneInfo;
  private channel: Channel | undefined;
  /** Whether the backend has confirmed the channel. Until then it would drop what is sent on it. */
  private ready = false;
  private readonly queue: { item: AttachmentItem; channel?: Channel }[] = [];
  private wake: (() => void) | undefined;
  private ending: { error?: Error } | undefined;
  private readonly abort = (): void => this.leave(cancelled());

  /** The rest is what it takes to attach again after a break. */
  private readonly input: { stream: string; log: InputLog } | undefined;
  private backend: BackendInfo | undefined;
  private inputIsWaiting = false;
  private waitingUpdate: AttachmentUpdate | undefined;
  private holdsLease = false;
  /** The first line on the screen, as of the output that has arrived. */
  private screenLine: number | undefined;

  private constructor(
    private readonly transport: Transport,
    private readonly paneId: string,
    private readonly options: PaneAttachOptions,
  ) {
    if (transport.reconnects) this.input = { stream: randomUUID(), log: new InputLog() };
  }

  /** @internal */
  static async open(
    transport: Transport,
    paneId: string,
    options: PaneAttachOptions,
  ): Promise<Attachment> {
    const session = options.mayLease ? sessionVariables() : undefined;
    const attachment = new Attachment(transport, paneId, { session, ...options });
    const { signal } = options;
    try {
      await transport.retry((connection) => attachment.openChannel(connection), { signal });
    } catch (error) {
      // A backend that was too slow for an abort may yet open the channel.
      attachment.detach();
      throw error;
    }
    if (signal?.aborted) attachment.abort();
    else if (!attachment.ending) signal?.addEventListener('abort', attachment.abort);
    return attachment;
  }

  /** Whether input was written during a break, and has not been sent yet. */
  get hasUnsentInput(): boolean {
    return this.inputIsWaiting;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<AttachmentItem> {
    try {
      for (;;) {
        const { item, channel } = this.queue.shift() ?? {};
        if (item) {
          yield item;
          if (item.type === 'output' && channel) this.acknowledge(channel, item.data.length);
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
    if (this.ending || bytes.length === 0) return;
    if (this.ready) this.sendInput(bytes);
    else this.inputIsWaiting = true;
    this.input?.log.add(bytes);
  }

  /** Tells the backend what has changed here. It keeps its place among the writes. */
  update(update: AttachmentUpdate): void {
    const changes = validate(attachmentUpdateSchema, update);
    mergeUpdate(this.options, changes);
    if (this.ready) this.notify({ type: 'update', ...changes });
    else mergeUpdate((this.waitingUpdate ??= {}), changes);
  }

  /** Leaves the pane as it is. Detaching again does nothing. */
  detach(): void {
    this.queue.length = 0;
    this.leave();
  }

  private async openChannel(connection: Connection): Promise<void> {
    const channel: Channel = {
      connection,
      unacknowledged: 0,
      number: connection.openChannel({
        frame: (frame) => this.receive(channel, frame),
        disconnected: () => this.ready && void this.reattach(),
      }),
    };
    this.channel = channel;
    const { signal, keepsScrollback, ...options } = this.options;
    const inputStream = this.input?.stream;
    const fromLine = keepsScrollback ? (this.screenLine ?? 0) : undefined;
    const { inputReceived, ...pane } = await connection.request(
      'attach',
      { ...options, inputStream, fromLine, pane: this.paneId, channel: channel.number },
      { signal },
    );
    const before = this.backend;
    const { backend } = this.transport;
    [this.pane, this.backend] = [pane, backend];
    this.ready = true;
    // The backend drops a detach that overtakes the request to attach, so it is sent again.
    if (this.ending) return connection.wire.sendJson(FrameKind.notice, channel.number, DETACH);
    if (this.waitingUpdate) this.notify({ type: 'update', ...this.waitingUpdate });
    this.waitingUpdate = undefined;
    if (before) this.resendInput(inputReceived ?? 0, haveSameKeeper(before, backend));
    if (connection.ended) void this.reattach();
  }

  private async reattach(): Promise<void> {
    this.ready = false;
    const { mayLease, signal } = this.options;
    this.options.claim = this.holdsLease;
    const yieldsLease = mayLease && !this.holdsLease;
    if (this.holdsLease && this.transport.reconnects) this.deliver({ type: 'lease', held: false });
    try {
      await this.transport.retry(
        async (connection) => {
          if (yieldsLease && !this.options.claim) await delay(HOLDER_HEAD_START_MS);
          if (!this.ending) await this.openChannel(connection);
        },
        { signal },
      );
    } catch (error) {
      if (this.ending) return;
      if (codeOf(error) === 'PaneNotFound')
        return this.deliver({ type: 'end', reason: 'closed', exitCode: null, signal: null });
      if (this.inputIsWaiting) this.reportLostInput();
      this.finish(error as Error);
    }
  }

  /** A new keeper counts from 0, and what was typed at the lost program must not reach the next. */
  private resendInput(received: number, isSameCount: boolean): void {
    if (!this.input || this.ending) return;
    const rest = isSameCount ? this.input.log.since(received) : undefined;
    if (!rest && (isSameCount || this.inputIsWaiting)) this.reportLostInput();
    this.inputIsWaiting = false;
    this.input.log.restartAt(received);
    if (rest) this.write(rest);
  }

  private reportLostInput(): void {
    this.inputIsWaiting = false;
    const message =
      'What you typed did not reach the pane, because the connection to the backend broke.';
    this.deliver({ type: 'inputFailed', code: 'Disconnected', message });
  }

  private sendInput(bytes: Uint8Array): void {
    for (let start = 0; start < bytes.length; start += INPUT_PIECE_BYTES)
      this.send(FrameKind.data, bytes.subarray(start, start + INPUT_PIECE_BYTES));
  }

  private notify(notice: ClientNotice): void {
    this.send(FrameKind.notice, Buffer.from(JSON.stringify(notice)));
  }

  private acknowledge(channel: Channel, bytes: number): void {
    channel.unacknowledged += bytes;
    if (channel.unacknowledged < ACK_STEP_BYTES || channel !== this.channel) return;
    const body = Buffer.allocUnsafe(4);
    body.writeUInt32BE(channel.unacknowledged);
    this.send(FrameKind.ack, body);
    channel.unacknowledged = 0;
  }

  private send(kind: FrameKind, body: Uint8Array): void {
    if (!this.ending) this.channel?.connection.wire.send(kind, this.channel.number, body);
  }

  private receive(channel: Channel, { kind, body }: Frame): void {
    if (kind === FrameKind.data) return this.deliver({ type: 'output', data: body }, channel);
    const notice = JSON.parse(body.toString()) as AttachmentNotice;
    if (notice.type === 'position') this.screenLine = notice.line;
    else this.deliver(notice);
  }

  private deliver(item: AttachmentItem, channel?: Channel): void {
    if (item.type === 'lease') this.holdsLease = item.held;
    // A backend that tells no position has still sent all the history that it had.
    if (item.type === 'live') this.screenLine ??= Number.MAX_SAFE_INTEGER;
    if (item.type === 'end' && this.inputIsWaiting) this.reportLostInput();
    this.queue.push({ item, channel });
    if (item.type === 'end') this.finish();
    this.wake?.();
  }

  private leave(error?: Error): void {
    if (this.ending) return;
    this.notify(DETACH);
    this.queue.length = 0;
    this.finish(error);
  }

  private finish(error?: Error): void {
    this.ending ??= { error };
    this.channel?.connection.closeChannel(this.channel.number);
    this.options.signal?.removeEventListener('abort', this.abort);
    this.wake?.();
  }
}

/** As the backend applies an update: what is left out stays, also inside the appearance. */
function mergeUpdate(state: AttachmentUpdate, { appearance, ...changes }: AttachmentUpdate): void {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  Object.assign(state, Object.fromEntries(given));
  if (appearance) state.appearance = { ...state.appearance, ...appearance };
}
