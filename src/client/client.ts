import type { BackendEvent } from '../protocol/events';
import type { BackendInfo } from '../protocol/handshake';
import type { Home } from '../protocol/home';
import type { BackendStatus } from '../protocol/methods';
import type { Meta, Origin, PaneInfo, Settings } from '../protocol/pane';
import type { HistoryLimits } from '../protocol/terminal';
import type { Cancellable, Connection } from './connection';
import { startingDirectory } from './directory';
import { Pane } from './pane';
import { type ProgramOptions, describeProgram, enclosingPane } from './program';
import { type SearchHit, type SearchOptions, search } from './search';

export interface SpawnOptions extends ProgramOptions {
  /** The default is this process's directory. */
  cwd?: string;
  name?: string;
  /** Fail with `NameTaken` if a pane has that name, so that of several callers only one starts it. */
  uniqueName?: boolean;
  /** The default is `cli`. Such a pane, made from inside another, joins that one's workspace. */
  origin?: Origin;
  workspace?: string;
  meta?: Meta;
  /** The default comes from the backend's settings. */
  history?: Partial<HistoryLimits>;
}

/** One connection to the backend. It does not reconnect: when `closed` settles, connect again. */
export class Client {
  private readonly listeners = new Set<(event: BackendEvent) => void>();

  /** @internal */
  constructor(
    private readonly connection: Connection,
    readonly backend: BackendInfo,
    readonly home: Home,
  ) {
    connection.on('event', (event) => this.listeners.forEach((listener) => listener(event)));
  }

  /** Settles when the connection has ended, for whatever reason. */
  get closed(): Promise<void> {
    return this.connection.closed;
  }

  async spawn(options: SpawnOptions = {}): Promise<Pane> {
    const { cwd = '.', name, uniqueName, origin = 'cli', workspace, meta, history } = options;
    const { id } = await this.connection.request('spawn', {
      ...describeProgram(this.home, options),
      cwd: startingDirectory(cwd),
      parent: origin === 'cli' ? enclosingPane(this.home) : undefined,
      name,
      uniqueName,
      origin,
      workspace,
      meta,
      history,
    });
    return this.pane(id);
  }

  /** A handle on the pane with this id. Nothing is checked until it is used. */
  pane(id: string): Pane {
    return new Pane(this.connection, this.home, id);
  }

  /** The pane with this id, or the only one with this name. */
  async find(idOrName: string): Promise<Pane> {
    return this.pane((await this.pane(idOrName).info()).id);
  }

  /** Every pane, oldest first. */
  list(): Promise<PaneInfo[]> {
    return this.connection.request('list', {});
  }

  /**
   * Calls the listener with a `sync` and the standing warnings before it returns, and then with
   * each event. Gives a function that stops it.
   */
  async subscribe(listener: (event: BackendEvent) => void): Promise<() => void> {
    let synced = false;
    const hear = (event: BackendEvent): void => {
      // Events for an earlier listener may be on their way already.
      synced ||= event.type === 'sync';
      try {
        if (synced) listener(event);
      } catch (error) {
        // The RPC library would swallow it, and the other listeners would miss the event.
        queueMicrotask(() => {
          throw error;
        });
      }
    };
    this.listeners.add(hear);
    await this.connection.request('subscribe', {});
    return () => void this.listeners.delete(hear);
  }

  /** Finds text in every pane, finished ones included. The matching is done in this process. */
  search(text: string, options: SearchOptions = {}): AsyncGenerator<SearchHit> {
    return search(this, text, options);
  }

  status(options?: Cancellable): Promise<BackendStatus> {
    return this.connection.request('status', {}, options);
  }

  /** Changes the given settings for every client, and gives them all. */
  configure(settings: Partial<Settings>): Promise<Settings> {
    return this.connection.request('configure', settings);
  }

  /**
   * Stops the backend, and returns once it has gone. While a pane is running it refuses, unless
   * forced: then the programs end, and their panes come back `lost`.
   */
  async shutdown({ force = false } = {}): Promise<void> {
    await this.connection.request('shutdown', { force });
    await this.closed;
  }

  /** Detaches from everything. No pane is affected. */
  disconnect(): void {
    this.connection.disconnect();
  }
}
