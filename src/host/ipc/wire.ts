import type { Socket } from 'node:net';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  type Message,
  type MessageConnection,
  createMessageConnection,
} from 'vscode-jsonrpc/node';
import * as v from 'valibot';
import { EverpaneError } from '../../protocol/errors';
import { type Frame, FrameDecoder, FrameKind, encodeFrame } from '../../protocol/frames';
import { LIMITS } from '../../protocol/limits';

const id = v.union([v.number(), v.string()]);
const jsonrpc = v.literal('2.0');
const messageSchema = v.union([
  v.looseObject({
    jsonrpc,
    id: v.optional(id),
    method: v.string(),
    params: v.optional(v.looseObject({})),
  }),
  v.looseObject({ jsonrpc, id, method: v.optional(v.never()) }),
]);

/** vscode-jsonrpc queues messages. `afterQueue` adds this one, which never crosses the socket. */
const MARKER = '$/marker';

/** Reading pauses while this many messages wait to be handled. */
const QUEUED_MESSAGES = 256;

type Envelope = Message & { params?: { data?: unknown }; result?: { data?: unknown } | null };

export interface WireListener {
  /** An attachment's frame. To throw is to call the peer malformed, which ends the connection. */
  frame(frame: Frame): void;
  closed(cause: Error | undefined): void;
}

/** One end of a connection: JSON-RPC and the attachments' frames, on one socket. */
export class Wire {
  readonly rpc: MessageConnection;
  private readonly decoder: FrameDecoder;
  private readonly reader = new Reader();
  private payload: Buffer[] = [];
  private payloadBytes = 0;
  private readonly markers: (() => void)[] = [];
  private received = 0;

  constructor(
    readonly socket: Socket,
    maxMessageBytes: number,
    private readonly listener: WireListener,
  ) {
    this.rpc = createMessageConnection(this.reader, new Writer((m) => this.sendMessage(m)));
    this.rpc.onNotification(MARKER, () => {
      this.markers.shift()?.();
      if (this.markers.length === 0) socket.resume();
    });
    this.rpc.listen();
    this.decoder = new FrameDecoder(maxMessageBytes, (frame) => this.receive(frame));

    let cause: Error | undefined;
    socket.on('data', (chunk: Buffer) => {
      try {
        this.decoder.push(chunk);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on('error', (error) => (cause = error));
    // Messages that arrived before the close are still handled.
    socket.once('close', () =>
      this.afterQueue(() => {
        this.rpc.dispose();
        listener.closed(cause);
      }),
    );
  }

  set maxMessageBytes(bytes: number) {
    this.decoder.maxBodyBytes = bytes;
  }

  send(kind: FrameKind, channel: number, body: Uint8Array): void {
    if (this.socket.writable) this.socket.write(encodeFrame(kind, channel, body));
  }

  sendJson(kind: FrameKind, channel: number, value: object): void {
    this.send(kind, channel, Buffer.from(JSON.stringify(value)));
  }

  /** Acts once the messages that have arrived so far have been handled. */
  afterQueue(action: () => void): void {
    this.markers.push(action);
    this.reader.deliver?.({ jsonrpc: '2.0', method: MARKER } as Message);
  }

  private sendMessage(message: Envelope): void {
    const field = message.params ? 'params' : 'result';
    const { data, ...rest } = message[field] ?? {};
    if (!Buffer.isBuffer(data)) return this.sendJson(FrameKind.control, 0, message);
    let start = 0;
    do {
      this.send(FrameKind.payload, 0, data.subarray(start, (start += LIMITS.frameBytes)));
    } while (start < data.length);
    this.sendJson(FrameKind.control, 0, { ...message, [field]: rest });
  }

  private receive(frame: Frame): void {
    if (frame.kind === FrameKind.payload) {
      this.payloadBytes += frame.body.length;
      if (this.payloadBytes > this.decoder.maxBodyBytes) {
        throw new EverpaneError('LimitExceeded', 'A message carries too much data.');
      }
      this.payload.push(frame.body);
    } else if (frame.kind === FrameKind.control) {
      const message: unknown = JSON.parse(frame.body.toString());
      if (!v.is(messageSchema, message)) {
        throw new EverpaneError('InvalidArgument', 'A control message is not JSON-RPC.');
      }
      const { params, result } = message as Envelope;
      const carrier = params ?? result;
      if (carrier && this.payload.length > 0) carrier.data = Buffer.concat(this.payload);
      this.payload = [];
      this.payloadBytes = 0;
      this.reader.deliver?.(message);
      if (++this.received % QUEUED_MESSAGES === 0) {
        this.socket.pause();
        this.afterQueue(() => {});
      }
    } else {
      this.listener.frame(frame);
    }
  }
}

class Reader extends AbstractMessageReader {
  deliver: DataCallback | undefined;

  listen(callback: DataCallback): Disposable {
    this.deliver = callback;
    return { dispose: () => (this.deliver = undefined) };
  }
}

class Writer extends AbstractMessageWriter {
  constructor(private readonly send: (message: Message) => void) {
    super();
  }

  write(message: Message): Promise<void> {
    this.send(message);
    return Promise.resolve();
  }

  end(): void {}
}
