import type { Socket } from 'node:net';
import { CancellationTokenSource, ResponseError } from 'vscode-jsonrpc/node';
import { onAbort } from '../../common/abort';
import { type ErrorCode, EverpaneError, cancelled, messageOf } from '../../protocol/errors';
import type { Frame } from '../../protocol/frames';
import { LIMITS } from '../../protocol/limits';
import {
  METHODS,
  type MethodName,
  type Notifications,
  type NumberedLines,
  type ParamsIn,
  type Result,
  unsupportedPart,
} from '../../protocol/methods';
import { validate } from '../../protocol/validate';
import { Wire } from '../../host/ipc/wire';

/** A backend may answer with a whole history. */
const MAX_ANSWER_BYTES = 2 * LIMITS.historyMegabytes * 1024 * 1024;

/** After an abort, how long the backend has to say that the call had completed after all. */
const ABORT_GRACE_MS = 1000;

/** All that it takes to look at a backend of release 0.1, and to stop it. */
const BEFORE_UPGRADE: MethodName[] = ['hello', 'authenticate', 'status', 'shutdown'];

export interface Cancellable {
  /** Ends the call with a `Cancelled` error, unless it completed or the pane was closed first. */
  signal?: AbortSignal;
}

export interface ChannelListener {
  frame?(frame: Frame): void;
  text?(lines: NumberedLines): void;
  disconnected?(): void;
}

/** Typed requests and channels over one socket. */
export class Connection {
  /** @internal The package's declarations must not need those of the RPC library. */
  readonly wire: Wire;
  /** Settles when the socket has closed, whichever end closed it. */
  readonly closed: Promise<void>;
  /** What the backend can do. Until the handshake has told, that is what every backend can. */
  capabilities: readonly string[] = ['core'];
  /** True from the moment that `closed` settles. */
  ended = false;
  private readonly channels = new Map<number, ChannelListener>();
  private lastChannel = 0;

  constructor(socket: Socket) {
    let markClosed = (): void => {};
    this.closed = new Promise((resolve) => (markClosed = resolve));
    this.wire = new Wire(socket, MAX_ANSWER_BYTES, {
      frame: (frame) => this.channels.get(frame.channel)?.frame?.(frame),
      closed: () => {
        this.ended = true;
        for (const channel of this.channels.values()) channel.disconnected?.();
        markClosed();
      },
    });
    this.on('text', ({ channel, ...lines }) => this.channels.get(channel)?.text?.(lines));
  }

  /** False as soon as nothing more can be sent. */
  get isOpen(): boolean {
    return this.wire.socket.writable;
  }

  /** Settles once the backend has begun to handle all that has been sent, and has lived through that. */
  async ping(): Promise<void> {
    await this.request('hello', { challenge: '' });
  }

  async request<M extends MethodName>(
    method: M,
    params: ParamsIn<M>,
    { signal }: Cancellable = {},
  ): Promise<Result<M>> {
    checkRequest(method, params);
    if (!this.capabilities.includes('keeper') && !BEFORE_UPGRADE.includes(method))
      throw upgradeNeeded();
    const unsupported = unsupportedPart(method, params, this.capabilities);
    if (unsupported) throw olderBackend(unsupported);
    const cancellation = new CancellationTokenSource();
    let grace: NodeJS.Timeout | undefined;
    let stopListening = (): void => {};
    try {
      return await new Promise<Result<M>>((resolve, reject) => {
        this.wire.rpc
          .sendRequest<Result<M>>(method, params, cancellation.token)
          .then(resolve, reject);
        stopListening = onAbort(signal, () => {
          cancellation.cancel();
          grace = setTimeout(reject, ABORT_GRACE_MS, cancelled());
        });
      });
    } catch (error) {
      throw this.translate(error);
    } finally {
      stopListening();
      clearTimeout(grace);
    }
  }

  on<N extends keyof Notifications>(name: N, listener: (params: Notifications[N]) => void): void {
    this.wire.rpc.onNotification(name, listener);
  }

  openChannel(listener: ChannelListener): number {
    this.channels.set(++this.lastChannel, listener);
    return this.lastChannel;
  }

  closeChannel(channel: number): void {
    this.channels.delete(channel);
  }

  /** Sends what is queued, and does not wait for a backend that may be stopped. */
  disconnect(): void {
    this.wire.socket.destroySoon();
  }

  private translate(error: unknown): EverpaneError {
    if (error instanceof EverpaneError) return error;
    if (error instanceof ResponseError) {
      const data = error.data as { code: ErrorCode; accepted?: number } | undefined;
      if (data) return new EverpaneError(data.code, error.message, data.accepted);
    }
    return this.wire.socket.destroyed
      ? disconnected()
      : new EverpaneError('Internal', messageOf(error));
  }
}

/** The backend answers an oversized frame by hanging up, which would cost every attachment. */
function checkRequest(method: MethodName, params: object): void {
  validate(METHODS[method].params, params);
  const bytes = Buffer.byteLength(JSON.stringify({ ...params, data: undefined }));
  // Half a frame leaves room for the envelope, and is more than any system lets a program be given.
  if (bytes > LIMITS.frameBytes / 2) {
    throw new EverpaneError(
      'LimitExceeded',
      `This request has ${bytes} bytes, and the limit is ${LIMITS.frameBytes / 2}.`,
    );
  }
}

export function disconnected(): EverpaneError {
  return new EverpaneError('Disconnected', 'The connection to the backend has closed.');
}

export function upgradeNeeded(): EverpaneError {
  return new EverpaneError(
    'Unsupported',
    'A backend of Everpane 0.1 is running, which cannot hand over its programs. It makes way once they ' +
      'have ended. To end them now and keep their histories, run "everpane shutdown --force".',
  );
}

function olderBackend(part: string): EverpaneError {
  return new EverpaneError(
    'Unsupported',
    `The running backend is older than this client, and does not know "${part}". ` +
      'To replace it now, run "everpane restart-backend". No program is ended by that.',
  );
}
