import { once } from 'node:events';
import { connect } from 'node:net';
import { readEndpoint } from '../../src/host/ipc/endpoint';
import { type Frame, FrameDecoder, FrameKind, encodeFrame } from '../../src/protocol/frames';
import { prove } from '../../src/host/ipc/proof';
import { homeAt } from '../../src/host/state-directory';

export function control(message: object) {
  const body = Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }));
  return encodeFrame(FrameKind.control, 0, body);
}

/** A connection without the client library, which can say what the library would not. */
export class Raw {
  readonly frames: Frame[] = [];
  readonly closed: Promise<unknown>;
  readonly socket;
  private readonly secret: string;
  private lastId = 1_000_000;
  private wake = () => {};

  constructor(home: string) {
    const { socket, secret } = readEndpoint(homeAt(home));
    this.secret = secret;
    this.socket = connect(socket).on('error', () => {});
    const decoder = new FrameDecoder(Infinity, (frame) => this.frames.push(frame));
    this.socket.on('data', (chunk) => (decoder.push(chunk), this.wake()));
    this.closed = new Promise((resolve) => this.socket.on('close', resolve));
    this.socket.on('close', () => this.wake());
  }

  static async greeted(home: string) {
    const raw = new Raw(home);
    await once(raw.socket, 'connect');
    const { result } = await raw.call('hello', { challenge: 'challenge' });
    await raw.call('authenticate', { proof: prove(raw.secret, 'client', result.challenge) });
    return raw;
  }

  get messages() {
    return this.frames
      .filter(({ kind }) => kind === FrameKind.control)
      .map(({ body }) => JSON.parse(body.toString()));
  }

  /** Gives the response, or nothing if the backend hangs up first. */
  call(method: string, params: object = {}) {
    const id = ++this.lastId;
    this.socket.write(control({ id, method, params }));
    return this.until(() => this.messages.find((message) => message.id === id));
  }

  async until<T>(find: () => T) {
    while (!find() && !this.socket.destroyed) {
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
    return find();
  }
}
