import { Socket } from 'node:net';
import {
  type Ability,
  type BackendExit,
  type BackendRequest,
  KEEPER_DESCRIPTOR,
  type KeeperMessage,
  type Request,
  TIMINGS,
  encodeMessage,
  readMessages,
} from '../../keeper/protocol';
import { type ErrorCode, EverpaneError } from '../../protocol/errors';
import { LogReader, holdTurnsUntil } from './log-reader';
import { type Answered, ProgramLink, SizeLease } from './program-link';

/** How often `requestWatch` tells the keeper, so that its watch for a hang never lapses. */
const WATCH_NOTICE_MS = TIMINGS.watchMs / 2;

/** Keys wait behind what is queued for the keeper, and parsing would let only a little of it out at a time. */
const CONGESTED_BYTES = 1024 * 1024;

/**
 * The backend's end of its pipe to the keeper. Until `declareHealthy` it holds back all that it is
 * given to send, so a build that fails while taking over leaves the keeper's records as they were.
 */
export class KeeperLink {
  pid = 0;
  /** The backends that died since the last healthy one. */
  exits: BackendExit[] = [];
  /** The records that earlier backends left, until `Records` has taken them. */
  readonly inherited = new Map<string, Buffer>();
  /** Settles once the keeper has handed everything over. */
  readonly ready: Promise<void>;
  /** Settles when the keeper has been told to end. */
  readonly stopping: Promise<void>;
  /** Settles when the keeper has gone. */
  readonly closed: Promise<void>;
  private readonly socket = new Socket({ fd: KEEPER_DESCRIPTOR });
  private abilities: string[] = [];
  private readonly logs = new Map<number, LogReader>();
  private readonly claimed = new WeakSet<LogReader>();
  private readonly asked = new Map<number, Answered>();
  private readonly staged = new Map<string, Buffer | null>();
  private heldBack: Buffer[] | undefined = [];
  private readonly onHealthy: (() => void)[] = [];
  private lastId = 0;
  private lastWatchNotice = -Infinity;

  constructor() {
    let [markReady, markStopping] = [(): void => {}, (): void => {}];
    this.ready = new Promise((resolve) => (markReady = resolve));
    this.stopping = new Promise((resolve) => (markStopping = resolve));
    this.closed = new Promise((resolve) => this.socket.once('close', () => resolve()));
    void this.closed.then(() => this.asked.forEach((answered) => answered(keeperGone())));
    readMessages<KeeperMessage>(this.socket, (message, data) => {
      if (message.type === 'ready') markReady();
      else if (message.type === 'stopping') markStopping();
      else this.receive(message, data);
    });
  }

  /** Whether the keeper is new enough for this request. */
  can(ability: Ability): boolean {
    return this.abilities.includes(ability);
  }

  hasRun(run: number): boolean {
    return this.logs.has(run);
  }

  /**
   * The only way to a program that the keeper has, or is about to be asked to start, and to its size.
   * Each is given out once.
   */
  claim(run: number): { link: ProgramLink; lease: SizeLease } {
    const log = this.logOf(run);
    if (this.claimed.has(log)) throw new Error('This program has an owner already.');
    this.claimed.add(log);
    return {
      link: new ProgramLink(
        run,
        log,
        (request, answered, input) => this.transmit({ ...request, run }, answered, input),
        () => this.logs.delete(run),
      ),
      lease: new SizeLease((size) => this.transmit({ type: 'resize', run, size })),
    };
  }

  /** Sets a record, or with null drops it, in one step with the next request or at the end of this tick. */
  stage(key: string, value: Buffer | null): void {
    if (this.staged.size === 0) queueMicrotask(() => this.sendStaged());
    this.staged.set(key, value);
  }

  /** Changes one record at once, even before this backend is healthy. */
  storeNow(key: string, value: Buffer | null): void {
    this.write(encodeRequest({ type: 'store' }, new Map([[key, value]])));
  }

  send(request: BackendRequest, answered?: Answered): void {
    this.transmit(request, answered);
  }

  sendStaged(): void {
    if (this.staged.size > 0) this.send({ type: 'store' });
  }

  /** Settles once all that has been sent or staged would reach the keeper even if this process died. */
  async flushed(): Promise<void> {
    this.sendStaged();
    if (this.heldBack) await new Promise<void>((resolve) => this.onHealthy.push(resolve));
    await this.written();
  }

  /** Settles once all that has been written so far has left this process. */
  written(): Promise<void> {
    if (this.socket.writableLength === 0 || !this.socket.writable) return Promise.resolve();
    return new Promise((resolve) => this.socket.write(Buffer.alloc(0), () => resolve()));
  }

  /** To be called before a client's message is handled, so that the keeper notices if that hangs. */
  requestWatch(): void {
    if (performance.now() - this.lastWatchNotice < WATCH_NOTICE_MS) return;
    this.lastWatchNotice = performance.now();
    this.write(encodeMessage({ type: 'watch' }));
  }

  declareHealthy(): void {
    this.sendStaged();
    this.write(Buffer.concat([encodeMessage({ type: 'healthy' }), ...(this.heldBack ?? [])]));
    this.heldBack = undefined;
    for (const resolve of this.onHealthy.splice(0)) resolve();
  }

  /** Ends the keeper, and with it any program that is left. */
  endKeeper(): Promise<void> {
    this.write(encodeMessage({ type: 'exit' }));
    return this.closed;
  }

  private logOf(run: number): LogReader {
    const log =
      this.logs.get(run) ??
      new LogReader((offset) => this.transmit({ type: 'credit', run, offset }));
    this.logs.set(run, log);
    return log;
  }

  private transmit(request: Request, answered?: Answered, input?: Buffer): void {
    if (answered) {
      request = { ...request, id: ++this.lastId };
      if (this.socket.destroyed) queueMicrotask(() => answered(keeperGone()));
      else this.asked.set(this.lastId, answered);
    }
    const message = encodeRequest(request, this.staged, input);
    this.staged.clear();
    if (this.heldBack) this.heldBack.push(message);
    else this.write(message);
  }

  private write(message: Buffer): void {
    if (this.socket.writable) this.socket.write(message);
    if (message.length > CONGESTED_BYTES) holdTurnsUntil(this.written());
  }

  private receive(
    message: Exclude<KeeperMessage, { type: 'ready' | 'stopping' }>,
    data: Buffer,
  ): void {
    switch (message.type) {
      case 'hello':
        ({ pid: this.pid, exits: this.exits, abilities: this.abilities } = message);
        return;
      case 'record':
        return void this.inherited.set(message.key, data);
      case 'program':
        this.logOf(message.run).pid = message.pid;
        return;
      case 'ping':
        return this.write(encodeMessage({ type: 'store' }));
      case 'answer': {
        const { id, error, result } = message;
        const answered = this.asked.get(id);
        this.asked.delete(id);
        return answered?.(
          error && new EverpaneError(error.code as ErrorCode, error.message, error.accepted),
          result,
        );
      }
      case 'start':
      case 'output':
      case 'resize':
      case 'exit':
        return this.logs.get(message.run)?.push(message, data);
    }
  }
}

function encodeRequest(
  request: Request,
  records: Map<string, Buffer | null>,
  input: Buffer = Buffer.alloc(0),
): Buffer {
  if (records.size === 0) return encodeMessage(request, input);
  const changes = [...records];
  const put = changes.flatMap(([key, value]) => (value ? [[key, value.length]] : []));
  const drop = changes.flatMap(([key, value]) => (value ? [] : [key]));
  const values = changes.flatMap(([, value]) => value ?? []);
  return encodeMessage({ ...request, put, drop }, ...values, input);
}

function keeperGone(): EverpaneError {
  return new EverpaneError('BackendUnavailable', 'The keeper, which held the programs, has ended.');
}
