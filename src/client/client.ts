import { codeOf } from '../protocol/errors';
import { isOwnPane } from '../protocol/ownership';
import type { BackendEvent } from '../protocol/events';
import type { BackendInfo } from '../protocol/handshake';
import type { Home } from '../host/state-directory';
import type { BackendStatus, JournalCommand } from '../protocol/methods';
import type { Meta, Origin, PaneInfo } from '../protocol/pane';
import type { Settings, SettingsChanges } from '../protocol/settings';
import type { HistoryLimits } from '../protocol/terminal';
import type { Cancellable } from './connection/connection';
import {
  type ProgramOptions,
  describeProgram,
  enclosingPane,
  startingDirectory,
  workTreeOf,
} from './program';
import { type CommandsOptions, readCommands } from './text/journal';
import { Pane } from './pane';
import { type SearchHit, type SearchOptions, searchPanes } from './text/search';
import type { Transport } from './connection/transport';

export interface SpawnOptions extends ProgramOptions {
  /** The default is this process's directory. */
  cwd?: string;
  name?: string;
  /** Fail with `NameTaken` if a pane has that name, so that of several callers only one starts it. */
  uniqueName?: boolean;
  /**
   * Give the running pane of that name in the same workspace and git work tree, if there is one. Otherwise start the
   * program, below the history of a finished pane of that name or in a new one.
   */
  ensure?: boolean;
  /** The names of variables without which `restart` and `runInterrupted` refuse, as they would lack them after a reboot. */
  requiredEnv?: string[];
  /** The default is `cli`. Such a pane, made from inside another, joins that one's workspace. */
  origin?: Origin;
  workspace?: string;
  meta?: Meta;
  /** The default comes from the backend's settings. */
  history?: Partial<HistoryLimits>;
}

/** A connection to the backend. Unless it was made with `reconnect`, it ends when that backend does. */
export class Client {
  /** @internal */
  constructor(
    private readonly transport: Transport,
    readonly home: Home,
  ) {
    let subscribing = false;
    transport.onConnectionChange((connected) => {
      if (!connected || !transport.hasEventListeners || subscribing) return;
      subscribing = true;
      transport.request('subscribe', {}).then(
        () => (subscribing = false),
        // Listeners that would hear nothing more learn of it through `closed`.
        () => transport.disconnect(),
      );
    });
  }

  /** The backend that it is connected to, or last was. */
  get backend(): BackendInfo {
    return this.transport.backend;
  }

  /** Settles when the connection has ended, for whatever reason, and no other will replace it. */
  get closed(): Promise<void> {
    return this.transport.closed;
  }

  /** False while it is reconnecting, and once it has closed. */
  get connected(): boolean {
    return this.transport.connected;
  }

  /** Calls the listener each time that `connected` changes. Gives a function that stops it. */
  onConnectionChange(listener: (connected: boolean) => void): () => void {
    return this.transport.onConnectionChange(listener);
  }

  async spawn(options: SpawnOptions = {}): Promise<Pane> {
    const { cwd = '.', origin = 'cli' } = options;
    const directory = startingDirectory(cwd);
    const { id } = await this.transport.request('spawn', {
      ...describeProgram(this.home, options),
      cwd: directory,
      workTree: workTreeOf(directory),
      parent: origin === 'cli' ? enclosingPane(this.home) : undefined,
      origin,
      name: options.name,
      uniqueName: options.uniqueName,
      ensure: options.ensure,
      requiredEnv: options.requiredEnv,
      workspace: options.workspace,
      meta: options.meta,
      history: options.history,
    });
    return this.pane(id);
  }

  /**
   * Brings back the pane that was last closed as `reopenable`, as a finished pane with a new id.
   * Gives null if there is none.
   */
  reopen({ workspace }: { workspace?: string } = {}): Promise<PaneInfo | null> {
    return this.transport.request('reopen', { workspace });
  }

  /** A handle on the pane with this id. Nothing is checked until it is used. */
  pane(id: string): Pane {
    return new Pane(this.transport, this.home, id);
  }

  /** The pane with this id or name. Of several with the name, it gives the only one that is this process's own. */
  async find(idOrName: string): Promise<Pane> {
    try {
      return this.pane((await this.pane(idOrName).info()).id);
    } catch (error) {
      if (codeOf(error) !== 'AmbiguousName') throw error;
      const [panes, cwd, inside] = [
        await this.list(),
        startingDirectory('.'),
        enclosingPane(this.home),
      ];
      const workspace = panes.find(({ id }) => id === inside)?.workspace ?? null;
      const place = { workspace, workTree: workTreeOf(cwd), cwd };
      const [own, other] = panes.filter((pane) => pane.name === idOrName && isOwnPane(pane, place));
      if (!own || other) throw error;
      return this.pane(own.id);
    }
  }

  /** Every pane, oldest first. */
  list(): Promise<PaneInfo[]> {
    return this.transport.request('list', {});
  }

  /**
   * Calls the listener with a `sync` and the standing warnings before it returns, and then with
   * each event. Gives a function that stops it.
   */
  async subscribe(listener: (event: BackendEvent) => void): Promise<() => void> {
    let synced = false;
    const stop = this.transport.onEvent((event) => {
      // Events for an earlier listener may be on their way already.
      synced ||= event.type === 'sync';
      if (synced) listener(event);
    });
    try {
      await this.transport.request('subscribe', {});
    } catch (error) {
      stop();
      throw error;
    }
    return stop;
  }

  /** Finds text in every pane, finished ones included. The matching is done in this process. */
  search(text: string, options: SearchOptions = {}): AsyncGenerator<SearchHit> {
    return searchPanes(this.transport, text, options);
  }

  /** The commands that have been run in every pane, oldest first. */
  commands(options?: CommandsOptions): Promise<JournalCommand[]> {
    return readCommands(this.transport, undefined, options);
  }

  status(options?: Cancellable): Promise<BackendStatus> {
    return this.transport.request('status', {}, options);
  }

  /** Changes the given settings for every client, and gives them all. */
  configure(changes: SettingsChanges): Promise<Settings> {
    return this.transport.request('changeSettings', changes);
  }

  /**
   * Stops the backend, and returns once it has gone. While a pane is running, or the disk lacks some
   * history, it refuses unless forced. Then the programs end, and their panes come back `lost`.
   */
  async shutdown({ force = false } = {}): Promise<void> {
    await this.transport.request('shutdown', { force });
    this.transport.stopReconnecting();
    await this.closed;
  }

  /** Detaches from everything. No pane is affected. */
  disconnect(): void {
    this.transport.disconnect();
  }
}
