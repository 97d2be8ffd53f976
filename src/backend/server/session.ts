import type { Socket } from 'node:net';
import {
  type CancellationToken,
  CancellationTokenSource,
  ErrorCodes,
  ResponseError,
} from 'vscode-jsonrpc/node';
import { EverpaneError, messageOf } from '../../protocol/errors';
import type { BackendEvent } from '../../protocol/events';
import { LIMITS } from '../../protocol/limits';
import { METHODS, type MethodName, type Notifications } from '../../protocol/methods';
import { validate } from '../../protocol/validate';
import { Wire } from '../../protocol/wire';
import type { Backend } from '../backend';
import { Channels } from './channels';
import { type Call, HANDLERS } from './handlers';
import { Greeting } from './greeting';

/** The handshake's messages are short, and a stranger gets no more room than they need. */
const GREETING_BYTES = 16 * 1024;

/** Past this much unread, a client is sent no more events or text until it has caught up. */
const CONGESTED_BYTES = 16 * 1024 * 1024;

/** A client that goes on asking while this much is unread is not reading its answers at all. */
const ABANDONED_BYTES = 16 * CONGESTED_BYTES;

/** JSON-RPC's code for an application's error. Ours is in the error's `data`. */
const APPLICATION_ERROR = -32000;

/** One client's connection. Whatever goes wrong in it costs only that client. */
export class Session {
  readonly wire: Wire;
  readonly channels: Channels;
  readonly greeting: Greeting;
  private readonly pending = new Set<CancellationTokenSource>();
  private subscription: 'none' | 'current' | 'behind' = 'none';

  constructor(
    socket: Socket,
    private readonly backend: Backend,
  ) {
    this.wire = new Wire(socket, GREETING_BYTES, {
      frame: (frame) => this.channels.receive(frame),
      closed: (cause) => this.closed(cause),
    });
    this.channels = new Channels(this.wire, backend.log);
    this.greeting = new Greeting(backend.endpoint.secret, this.wire);
    this.wire.rpc.onRequest((method, params, token) => this.answer(method, params, token));
    socket.on('drain', () => this.subscription === 'behind' && this.subscribe());
  }

  get congested(): boolean {
    return this.wire.socket.writableLength > CONGESTED_BYTES;
  }

  notify<N extends keyof Notifications>(name: N, params: Notifications[N]): void {
    if (!this.wire.socket.destroyed) void this.wire.rpc.sendNotification(name, params);
  }

  subscribe(): void {
    // Describing a pane may publish a change in it, which must not come before the sync.
    this.subscription = 'none';
    const panes = this.backend.registry.all.map((pane) => pane.info());
    this.subscription = 'current';
    this.notify('event', { type: 'sync', panes });
    for (const warning of this.backend.log.warnings)
      this.notify('event', { type: 'warning', ...warning });
  }

  publish(event: BackendEvent): void {
    if (this.subscription !== 'current') return;
    if (this.congested) this.subscription = 'behind';
    else this.notify('event', event);
  }

  private async answer(
    method: string,
    params: unknown,
    token: CancellationToken,
  ): Promise<unknown> {
    const { socket } = this.wire;
    if (!this.greeting.allows(method) || socket.writableLength > ABANDONED_BYTES) {
      socket.destroy(
        new EverpaneError('InvalidArgument', 'It skipped the handshake, or reads no answers.'),
      );
      return null;
    }
    if (!Object.hasOwn(METHODS, method)) {
      return new ResponseError(ErrorCodes.MethodNotFound, 'There is no such method.');
    }
    // The library cancels nothing when a connection closes, so each call has a source of our own.
    const source = new CancellationTokenSource();
    // It also lets a cancellation overtake requests, such as a close, that were sent before it.
    const link = token.onCancellationRequested(() => this.wire.afterQueue(() => source.cancel()));
    if (token.isCancellationRequested) source.cancel();
    try {
      if (this.pending.add(source).size > LIMITS.pendingRequests) {
        throw new EverpaneError(
          'LimitExceeded',
          `A connection can have ${LIMITS.pendingRequests} calls pending.`,
        );
      }
      const handle = HANDLERS[method as MethodName] as (params: unknown, call: Call) => unknown;
      const call = { backend: this.backend, session: this, token: source.token };
      return (
        (await handle(validate(METHODS[method as MethodName].params, params ?? {}), call)) ?? null
      );
    } catch (error) {
      return this.failure(method, error);
    } finally {
      this.pending.delete(source);
      link.dispose();
    }
  }

  private failure(method: string, error: unknown): ResponseError<object> {
    if (error instanceof EverpaneError) {
      const { code, accepted } = error;
      return new ResponseError(APPLICATION_ERROR, error.message, { code, accepted });
    }
    this.backend.log.fault(method, error);
    const message = `The backend failed at "${method}": ${messageOf(error)}`;
    return new ResponseError(APPLICATION_ERROR, message, { code: 'Internal' });
  }

  private closed(cause: Error | undefined): void {
    // A client that is killed resets its connection, which is no news.
    if (cause && !('syscall' in cause)) this.backend.log.fault('dropped a client', cause);
    this.greeting.stop();
    for (const source of this.pending) source.cancel();
    this.channels.closeAll();
    this.backend.release(this);
  }
}
