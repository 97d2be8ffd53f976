import { EverpaneError, cancelled, codeOf, messageOf } from '../protocol/errors';
import type { BackendEvent } from '../protocol/events';
import type { BackendInfo } from '../protocol/handshake';
import type { MethodName, ParamsIn, Result } from '../protocol/methods';
import { type Cancellable, type Connection, disconnected } from './connection';

/** A request that has been cut off this often may be what crashes the backend. */
const MOST_ATTEMPTS = 5;

/** A connection on which the handshake is done. */
export interface OpenConnection {
  connection: Connection;
  backend: BackendInfo;
}

/** One connection in a client's chain of them. */
interface Generation extends OpenConnection {
  /** The one that replaces it once it has closed. It rejects if there will be none. */
  next: Promise<Generation>;
}

/**
 * Carries a client's requests: over one connection or, for a client that reconnects, over one
 * after another. Each caller chooses what happens to a request that a break cuts off.
 */
export class Transport {
  /** Settles when a connection has closed and no other will follow. */
  readonly closed: Promise<void>;
  private current: Generation;
  private readonly ending = new AbortController();
  private readonly eventListeners = new Set<(event: BackendEvent) => void>();
  private readonly stateListeners = new Set<(connected: boolean) => void>();
  private markClosed = (): void => {};

  constructor(
    first: OpenConnection,
    private readonly reconnect?: (signal: AbortSignal) => Promise<OpenConnection>,
  ) {
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
    this.current = this.adopt(first);
  }

  get reconnects(): boolean {
    return this.reconnect !== undefined;
  }

  get connected(): boolean {
    return !this.current.connection.ended;
  }

  /** The backend of the latest connection. */
  get backend(): BackendInfo {
    return this.current.backend;
  }

  onEvent(listener: (event: BackendEvent) => void): () => void {
    return listen(this.eventListeners, listener);
  }

  get hasEventListeners(): boolean {
    return this.eventListeners.size > 0;
  }

  onConnectionChange(listener: (connected: boolean) => void): () => void {
    return listen(this.stateListeners, listener);
  }

  /** For a request that must not happen twice. It waits for a connection, and is sent once. */
  request<M extends MethodName>(
    method: M,
    params: ParamsIn<M>,
    options: Cancellable = {},
  ): Promise<Result<M>> {
    return this.send(method, params, options, 1);
  }

  /** For a request that does no harm if it happens twice. It is sent again after a break. */
  requestIdempotent<M extends MethodName>(
    method: M,
    params: ParamsIn<M>,
    options: Cancellable = {},
  ): Promise<Result<M>> {
    return this.send(method, params, options, MOST_ATTEMPTS);
  }

  /** For a request that only waits. It may last through any number of breaks. */
  requestWait<M extends MethodName>(
    method: M,
    params: ParamsIn<M>,
    options: Cancellable = {},
  ): Promise<Result<M>> {
    return this.send(method, params, options, Infinity);
  }

  /**
   * Calls `attempt` on each connection in turn, until it ends with anything but `Disconnected`.
   * While there is a connection, the first call is made before this returns, so requests keep their order.
   */
  async retry<T>(
    attempt: (connection: Connection, backend: BackendInfo) => Promise<T>,
    { signal, attempts = Infinity }: Cancellable & { attempts?: number } = {},
  ): Promise<T> {
    for (let generation = this.current; ; generation = await abortable(generation.next, signal)) {
      if (generation.connection.ended) continue;
      try {
        return await attempt(generation.connection, generation.backend);
      } catch (error) {
        if (codeOf(error) !== 'Disconnected' || --attempts === 0) throw error;
      }
    }
  }

  /** The connection that is open now is the last. */
  stopReconnecting(): void {
    this.ending.abort();
  }

  disconnect(): void {
    this.stopReconnecting();
    this.current.connection.disconnect();
  }

  private send<M extends MethodName>(
    method: M,
    params: ParamsIn<M>,
    options: Cancellable,
    attempts: number,
  ): Promise<Result<M>> {
    return this.retry((connection) => connection.request(method, params, options), {
      ...options,
      attempts,
    });
  }

  private adopt(opened: OpenConnection): Generation {
    opened.connection.on('event', (event) => {
      // Whoever stopped the backend, or is shutting the machine down, wants no other started.
      if (event.type === 'stopping' && (event.reason === 'requested' || event.reason === 'signal'))
        this.stopReconnecting();
      emit(this.eventListeners, event);
    });
    const next = opened.connection.closed.then(() => this.replaceConnection());
    next.catch(() => this.markClosed());
    return { ...opened, next };
  }

  private async replaceConnection(): Promise<Generation> {
    const { signal } = this.ending;
    emit(this.stateListeners, false);
    if (!this.reconnect || signal.aborted) throw disconnected();
    const opened = await this.reconnect(signal).catch((error: unknown) => {
      if (signal.aborted) throw disconnected();
      throw new EverpaneError('Disconnected', `${disconnected().message} ${messageOf(error)}`);
    });
    this.current = this.adopt(opened);
    if (signal.aborted) this.disconnect();
    else emit(this.stateListeners, true);
    return this.current;
  }
}

/** Whether what a pane remembered under one backend is known to the other. Release 0.1 has no keeper. */
export function haveSameKeeper(a: BackendInfo, b: BackendInfo): boolean {
  return a.keeperPid !== undefined && a.keeperPid === b.keeperPid;
}

function listen<T>(listeners: Set<(value: T) => void>, listener: (value: T) => void): () => void {
  // The wrapper lets one function be added twice, and removed once.
  const entry = (value: T): void => listener(value);
  listeners.add(entry);
  return () => void listeners.delete(entry);
}

/** What a listener throws becomes an uncaught exception, and the other listeners are still called. */
function emit<T>(listeners: Set<(value: T) => void>, value: T): void {
  for (const listener of listeners) {
    try {
      listener(value);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

async function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  let abort = (): void => {};
  try {
    return await new Promise<T>((resolve, reject) => {
      abort = () => reject(cancelled());
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      promise.then(resolve, reject);
    });
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}
