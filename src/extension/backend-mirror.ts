import * as vscode from 'vscode';
import { type BackendEvent, type Client, type Pane, type PaneInfo, connect } from '../client';
import { codeOf, messageOf } from '../protocol/errors';
import { Owner, Timer } from './disposables';
import { log } from './log';
import { type Warnings, logError, showError, showTrouble } from './notices';
import { backendSettings, correctedSettings } from './settings';

/** The waits between attempts to connect. The last one repeats. */
const RETRY_MS = [100, 500, 2000, 5000];

/** A backend that says it is stopping makes way for a newer one, or goes down with the machine. */
const AFTER_STOP_MS = 2000;

/** This window's connection to the backend, which mends itself, and its mirror of every pane. */
export class Backend extends Owner {
  private readonly mirror = new Map<string, PaneInfo>();
  private readonly changed = this.own(new vscode.EventEmitter<BackendEvent>());
  private readonly connectionChanged = this.own(new vscode.EventEmitter<void>());
  private readonly retry = this.own(new Timer(() => this.reconnect()));
  private readonly lifetime = new AbortController();
  private attempt: Promise<Client> | undefined;
  private lastClosed: Promise<void> = Promise.resolve();
  private failures = 0;

  /** Every pane by id, oldest first. While there is no connection, as they last were. */
  readonly panes: ReadonlyMap<string, PaneInfo> = this.mirror;
  /** Fires once `panes` is up to date with the event. Each connection begins with a `sync`. */
  readonly onDidChange = this.changed.event;
  readonly onDidChangeConnection = this.connectionChanged.event;
  /** The connection, while there is one. */
  current: Client | undefined;
  /** The user stopped the backend, so only another act of theirs starts one. */
  stopped = false;
  /** Why there is no connection, if that is more than a moment's break. */
  problem: string | undefined;

  constructor(private readonly warnings: Warnings) {
    super();
    this.own(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('everpane')) this.configure();
      }),
    );
    this.reconnect();
  }

  /** The connection, for which a backend is started if need be. Call it on the user's behalf. */
  async client(): Promise<Client> {
    // An attempt under way may be one that starts nothing.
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
      this.problem = `Everpane cannot reach your panes. ${messageOf(error)}`;
      showTrouble(this.problem).catch(showError);
      this.connectionChanged.fire();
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
    const client = await connect({ start, signal: this.lifetime.signal });
    try {
      await client.subscribe((event) => this.receive(client, event));
      this.lifetime.signal.throwIfAborted();
    } catch (error) {
      client.disconnect();
      throw error;
    }
    log.info(`Connected to the backend, pid ${client.backend.pid}. Its log is ${client.home.log}`);
    this.lastClosed = client.closed.then(() => this.lose(client, RETRY_MS[0]!));
    this.failures = 0;
    this.stopped = false;
    this.problem = undefined;
    this.current = client;
    this.configure();
    this.connectionChanged.fire();
    return client;
  }

  private receive(client: Client, event: BackendEvent): void {
    if (event.type === 'sync') {
      this.mirror.clear();
      for (const pane of event.panes) this.mirror.set(pane.id, pane);
    } else if (event.type === 'warning') {
      this.warnings.once(event.key, `Everpane: ${event.message}`, client.backend.pid);
    } else if (event.type === 'stopping') {
      this.stopped = event.reason === 'requested';
      this.lose(client, AFTER_STOP_MS);
    } else if (event.type === 'closed') {
      this.mirror.delete(event.pane.id);
    } else if ('pane' in event) {
      this.mirror.set(event.pane.id, event.pane);
    }
    this.changed.fire(event);
  }

  private lose(client: Client, retryMs: number): void {
    if (this.current !== client || this.lifetime.signal.aborted) return;
    log.info('The connection to the backend has ended.');
    this.current = undefined;
    this.retryIn(retryMs);
    this.connectionChanged.fire();
  }

  private retryIn(milliseconds: number): void {
    if (!this.lifetime.signal.aborted) this.retry.start(milliseconds);
  }

  private configure(): void {
    for (const message of correctedSettings()) this.warnings.once(message, message);
    this.current?.configure(backendSettings()).catch((error: unknown) => {
      if (codeOf(error) !== 'InvalidArgument') logError(error);
      else showError(`Everpane's settings were not applied. ${messageOf(error)}`);
    });
  }
}
