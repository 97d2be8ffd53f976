import * as vscode from 'vscode';
import { type BackendEvent, type Client, type Pane, type PaneInfo, connect } from '../client';
import { Debounce } from '../common/debounce';
import { codeOf, messageOf } from '../protocol/errors';
import { showBackendWarning } from './backend-warning';
import { DisposableStore } from './disposables';
import { type Warnings, log, logError, showError, showBackendError } from './notices';

/** The waits between attempts to connect. The last one repeats. */
const RETRY_MS = [100, 500, 2000, 5000];

/** A backend that was stopped by a signal may be going down with the machine, so none starts at once. */
const AFTER_STOP_MS = 2000;

/** A backend that has crashed or is being updated is back sooner than this, and nobody need know. */
const BRIEF_BREAK_MS = 3000;

/** This window's client of the backend, and its copy of the list of panes, kept current by events. */
export class BackendMirror extends DisposableStore {
  private readonly mirror = new Map<string, PaneInfo>();
  private readonly changed = this.own(new vscode.EventEmitter<BackendEvent>());
  private readonly connectionChanged = this.own(new vscode.EventEmitter<void>());
  private readonly retry = this.own(new Debounce(0, () => this.reconnect()));
  private readonly longBreak = this.own(
    new Debounce(BRIEF_BREAK_MS, () => this.setProblem('Waiting for the backend to come back…')),
  );
  private readonly lifetime = new AbortController();
  private attempt: Promise<Client> | undefined;
  private lastClosed: Promise<void> = Promise.resolve();
  private failures = 0;
  /** The client of a backend that the user has stopped. Its last events do not show that yet. */
  private stoppedClient: Client | undefined;

  /** Every pane by id, oldest first. While there is no connection, as they last were. */
  readonly panes: ReadonlyMap<string, PaneInfo> = this.mirror;
  /** Fires once `panes` is up to date with the event. Each connection begins with a `sync`. */
  readonly onDidChange = this.changed.event;
  readonly onDidChangeConnection = this.connectionChanged.event;
  /** The client, while there is one. It stays the same through a crash or an update of the backend. */
  current: Client | undefined;
  /** The user stopped the backend, so none is started until they ask for something. */
  stopped = false;
  /** Why there is no connection, if that is more than a moment's break. */
  problem: string | undefined;

  constructor(private readonly warnings: Warnings) {
    super();
    this.reconnect();
  }

  /** The client, for which a backend is started if need be. Call it only for something that the user asked. */
  async client(): Promise<Client> {
    // While stopped, an attempt that is under way only looks for a backend, and starts none.
    if (this.stopped) await this.attempt?.catch(() => {});
    return this.current ?? this.connect(true);
  }

  async pane(id: string): Promise<Pane> {
    return (await this.client()).pane(id);
  }

  override dispose(): void {
    this.lifetime.abort();
    this.current?.disconnect();
    super.dispose();
  }

  private reconnect(): void {
    if (this.current) return;
    this.connect(!this.stopped).catch((error: unknown) => {
      const code = codeOf(error);
      if (code === 'BackendNotRunning' || code === 'Disconnected') return;
      if (this.problem || this.lifetime.signal.aborted) return;
      const problem = `Everpane cannot reach your panes. ${messageOf(error)}`;
      showBackendError(problem).catch(showError);
      this.setProblem(problem);
    });
  }

  private connect(start: boolean): Promise<Client> {
    return (this.attempt ??= this.open(start)
      .catch((error: unknown) => {
        this.retryIn(RETRY_MS[Math.min(this.failures++, RETRY_MS.length - 1)]!);
        throw error;
      })
      .finally(() => (this.attempt = undefined)));
  }

  private async open(start: boolean): Promise<Client> {
    await this.lastClosed;
    const client = await connect({ start, reconnect: true, signal: this.lifetime.signal });
    try {
      await client.subscribe((event) => this.receive(client, event));
      this.lifetime.signal.throwIfAborted();
    } catch (error) {
      client.disconnect();
      throw error;
    }
    client.onConnectionChange((connected) => {
      if (connected) this.connected(client);
      else if (this.current === client) this.longBreak.restart();
    });
    this.lastClosed = client.closed.then(() => this.lose(client, RETRY_MS[0]!));
    this.failures = 0;
    this.stopped = false;
    this.current = client;
    this.connected(client);
    return client;
  }

  private connected({ backend, home }: Client): void {
    log.info(`Connected to the backend, pid ${backend.pid}. Its log is ${home.log}`);
    this.setProblem(undefined);
  }

  private setProblem(problem: string | undefined): void {
    this.longBreak.cancel();
    this.problem = problem;
    this.connectionChanged.fire();
  }

  private receive(client: Client, event: BackendEvent): void {
    if (event.type === 'sync') {
      this.mirror.clear();
      for (const pane of event.panes) this.mirror.set(pane.id, pane);
    } else if (event.type === 'warning') {
      showBackendWarning(this.warnings, client, event).catch(logError);
    } else if (event.type === 'stopping') {
      this.stopped = event.reason === 'requested';
      if (this.stopped) this.stoppedClient = client;
      // For any other reason, the client carries on with the next backend.
      if (this.stopped || event.reason === 'signal') this.lose(client, AFTER_STOP_MS);
    } else if (event.type === 'closed') {
      this.mirror.delete(event.pane.id);
    } else if ('pane' in event) {
      this.mirror.set(event.pane.id, event.pane);
    }
    if (client === this.stoppedClient)
      for (const [id, pane] of this.mirror) this.mirror.set(id, afterStop(pane));
    this.changed.fire(event);
  }

  private lose(client: Client, retryMs: number): void {
    if (this.current !== client || this.lifetime.signal.aborted) return;
    log.info('The connection to the backend has ended.');
    this.current = undefined;
    this.retryIn(retryMs);
    this.setProblem(undefined);
  }

  private retryIn(milliseconds: number): void {
    if (!this.lifetime.signal.aborted) this.retry.restart(milliseconds);
  }
}

/** A backend that is told to stop ends every program, and may send no event for that. */
function afterStop(pane: PaneInfo): PaneInfo {
  const ended = { state: 'lost', endedAt: Date.now(), pid: null, foreground: null } as const;
  const idle = { busy: false, activity: null, programStatus: null, progress: null, clients: 0 };
  return { ...pane, ...(pane.state === 'running' && { ...ended, ...idle }), attention: null };
}
