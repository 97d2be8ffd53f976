import type { Socket } from 'node:net';
import { type CancellationToken, ErrorCodes, ResponseError } from 'vscode-jsonrpc/node';
import { EverpaneError, messageOf } from '../../protocol/errors';
import type { BackendEvent } from '../../protocol/events';
import { LIMITS } from '../../protocol/limits';
import { METHODS, type MethodName, type Notifications } from '../../protocol/methods';
import { validate } from '../../protocol/validate';
import { Wire } from '../../host/ipc/wire';
import { Channels } from './channels';
import { AUTOMATION_HANDLERS } from './handlers/automation';
import { BACKEND_HANDLERS } from './handlers/backend';
import type { BackendServices, Call, Caller, Handlers } from './handlers/handler';
import { PANE_HANDLERS } from './handlers/pane';
import { READING_HANDLERS } from './handlers/reading';
import { Handshake, isHandshake } from './handshake';

/** The handshake's messages are short, and a stranger gets no more room than they need. */
const HANDSHAKE_BYTES = 16 * 1024;

/** Past this much unread, a client is sent no more events or text until it has caught up. */
const CONGESTED_BYTES = 16 * 1024 * 1024;

/** A client that goes on asking while this much is unread is not reading its answers at all. */
const ABANDONED_BYTES = 16 * CONGESTED_BYTES;

/** JSON-RPC's code for an application's error. Ours is in the error's `data`. */
const APPLICATION_ERROR = -32000;

/** What each request does. The compiler holds this table to the protocol's. */
const HANDLERS: Handlers<typeof METHODS> = {
  ...BACKEND_HANDLERS,
  ...PANE_HANDLERS,
  ...READING_HANDLERS,
  ...AUTOMATION_HANDLERS,
};

/** One client's connection. Whatever goes wrong in it costs only that client. */
class Session implements Caller {
  readonly wire: Wire;
  readonly channels: Channels;
  readonly handshake: Handshake;
  /** The calls that have no answer yet, each with whether a client could take it up again after a break. */
  private readonly pending = new Map<AbortController, { survivesBreak: boolean }>();
  private subscription: 'none' | 'current' | 'behind' = 'none';
  /** Whether the client carries on with the next backend when this one goes. */
  private reconnects = false;
  private expectsUpdate = false;
  private lastBusyAt = -Infinity;

  constructor(
    socket: Socket,
    private readonly backend: BackendServices,
    secret: string,
    /** Every open connection. This one takes itself out when it closes. */
    private readonly sessions: Set<Session>,
  ) {
    socket.on('data', () => backend.keeper.requestWatch());
    this.wire = new Wire(socket, HANDSHAKE_BYTES, {
      frame: (frame) => this.channels.receive(frame),
      closed: (cause) => this.closed(cause),
    });
    this.channels = new Channels(this.wire, backend.log, () => this.wentQuiet());
    this.handshake = new Handshake(secret, this.wire);
    this.wire.rpc.onRequest((method, params, token) => this.answer(method, params, token));
    socket.on('drain', () => this.subscription === 'behind' && this.subscribe());
  }

  get congested(): boolean {
    return this.wire.socket.writableLength > CONGESTED_BYTES;
  }

  notify<N extends keyof Notifications>(name: N, params: Notifications[N]): void {
    if (!this.wire.socket.destroyed) void this.wire.rpc.sendNotification(name, params);
  }

  /** The limit is applied after the proof, so that the refusal can say why. */
  authenticate(proof: string, reconnects: boolean): void {
    this.handshake.authenticate(proof);
    this.reconnects = reconnects;
    const proven = [...this.sessions].filter(({ handshake }) => handshake.proven);
    if (proven.length <= LIMITS.connections) return;
    setImmediate(() => this.wire.socket.destroySoon());
    throw new EverpaneError(
      'LimitExceeded',
      `The backend already has ${LIMITS.connections} clients.`,
    );
  }

  /** For how long it has had nothing open that the end of this backend would break. It is 0 while it has. */
  quietMs(): number {
    if (this.expectsUpdate || !this.handshake.proven) return Infinity;
    if (this.reconnects)
      return [...this.pending.values()].every((call) => call.survivesBreak) ? Infinity : 0;
    const open = this.pending.size > 0 || this.channels.count > 0 || this.subscription !== 'none';
    return open ? 0 : performance.now() - this.lastBusyAt;
  }

  async whileExpectingUpdate<T>(work: () => Promise<T>): Promise<T> {
    this.expectsUpdate = true;
    try {
      return await work();
    } finally {
      this.expectsUpdate = false;
    }
  }

  subscribe(): void {
    // A change that is still to be published would otherwise follow a sync that has it already.
    this.subscription = 'none';
    const panes = this.backend.registry.listed.map((pane) => pane.publishChanges());
    this.subscription = 'current';
    this.notify('event', { type: 'sync', panes });
    for (const warning of this.backend.log.warnings)
      this.notify('event', { type: 'warning', ...warning });
  }

  publish(event: BackendEvent): void {
    // A client that reconnects must know whether it should.
    if (event.type === 'stopping' && this.reconnects) return this.notify('event', event);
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
    if (
      !(this.handshake.proven || isHandshake(method)) ||
      socket.writableLength > ABANDONED_BYTES
    ) {
      socket.destroy(
        new EverpaneError('InvalidArgument', 'It skipped the handshake, or reads no answers.'),
      );
      return null;
    }
    if (!Object.hasOwn(METHODS, method)) {
      return new ResponseError(ErrorCodes.MethodNotFound, 'There is no such method.');
    }
    const { params: schema, cutOff } = METHODS[method as MethodName];
    const survivesBreak = cutOff === 'repeat' || (cutOff === 'once' && 'id' in Object(params));
    const source = new AbortController();
    const call = { backend: this.backend, session: this, signal: source.signal };
    // vscode-jsonrpc lets a cancellation overtake requests, such as a close, that were sent before it.
    const link = token.onCancellationRequested(() => this.wire.afterQueue(() => source.abort()));
    if (token.isCancellationRequested) source.abort();
    try {
      if (this.pending.set(source, { survivesBreak }).size > LIMITS.pendingRequests) {
        throw new EverpaneError(
          'LimitExceeded',
          `A connection can have ${LIMITS.pendingRequests} calls pending.`,
        );
      }
      const handle = HANDLERS[method as MethodName] as (params: unknown, call: Call) => unknown;
      const valid = validate(schema, params ?? {});
      const loading =
        !isHandshake(method) &&
        this.backend.registry.untilLoaded('pane' in valid ? valid.pane : undefined);
      if (loading) await loading;
      const result = await handle(valid, call);
      // What has been acknowledged must outlast this backend.
      await this.backend.keeper.flushed();
      return result ?? null;
    } catch (error) {
      return this.failure(method, error);
    } finally {
      this.pending.delete(source);
      link.dispose();
      this.wentQuiet();
    }
  }

  /** A call or an attachment has ended. */
  private wentQuiet(): void {
    this.lastBusyAt = performance.now();
    this.backend.updater.review();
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
    this.handshake.stop();
    for (const source of this.pending.keys()) source.abort();
    this.channels.closeAll();
    this.sessions.delete(this);
    this.backend.lifetime.review();
    this.backend.updater.review();
  }
}

/** Every client's connection. */
export class SessionSet {
  private readonly sessions = new Set<Session>();

  constructor(
    private readonly backend: BackendServices,
    private readonly secret: string,
  ) {}

  get count(): number {
    return this.sessions.size;
  }

  accept(socket: Socket): void {
    // Connections that prove nothing make room for new ones, and so can keep no client out.
    const strangers = [...this.sessions].filter(
      ({ handshake, wire }) => !handshake.proven && !wire.socket.destroyed,
    );
    if (strangers.length >= LIMITS.connections) strangers[0]?.wire.socket.destroy();
    this.sessions.add(new Session(socket, this.backend, this.secret, this.sessions));
    this.backend.lifetime.review();
  }

  publish(event: BackendEvent): void {
    for (const session of this.sessions) session.publish(event);
  }

  /** For how long no client has had anything open that the end of this backend would break. */
  quietMs(): number {
    return Math.min(...[...this.sessions].map((session) => session.quietMs()));
  }
}
