import { existsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SOCKETS_ARE_FILES } from '../host/ipc/socket-path';
import { loginHasEnded } from '../host/launchd';
import { describeExit } from '../host/processes/signals';
import { OwnFiles } from '../host/runtime/own-files';
import type { Home } from '../host/state-directory';
import { logoutRisk } from '../host/systemd';
import type { PaneEvent, StopReason } from '../protocol/events';
import { type BackendInfo, type Build, PROTOCOL_VERSION, isNewer } from '../protocol/handshake';
import { type BackendStatus, CAPABILITIES } from '../protocol/methods';
import type { Settings, SettingsChanges } from '../protocol/settings';
import type { InstanceRecord } from './recovery/instance-record';
import type { KeeperLink } from './keeper-link/keeper-link';
import { Lifetime } from './lifetime';
import type { Log } from './log';
import { Registry } from './pane/registry';
import { Launcher } from './pane/registry/launcher';
import type { Records } from './recovery/records';
import type { BackendServices } from './server/handlers/handler';
import type { Listener } from './server/listener';
import { SessionSet } from './server/session';
import { Store } from './store/store';
import { type UpdateOffer, Updater } from './updater';

/** Joins the backend's parts: its keeper, its panes, its store, its clients and its lifetime. */
export class Backend implements BackendServices {
  readonly registry: Registry;
  readonly launcher: Launcher;
  readonly lifetime: Lifetime;
  readonly updater: Updater;
  readonly store: Store;
  private readonly sessions: SessionSet;
  private ownFiles: OwnFiles | undefined;
  private readonly startedAt = Date.now();

  /** The listener has already made this process the instance's one backend. */
  constructor(
    private readonly home: Home,
    readonly log: Log,
    readonly keeper: KeeperLink,
    records: Records,
    private readonly instance: InstanceRecord,
    private readonly listener: Listener,
  ) {
    this.store = new Store(home, log);
    this.sessions = new SessionSet(this, instance.facts.secret);
    const linkDirectory = SOCKETS_ARE_FILES ? instance.facts.directory : undefined;
    const services = { home, keeper, records, log, store: this.store, linkDirectory };
    this.registry = new Registry(services, {
      event: (event) => this.paneEvent(event),
      released: () => this.lifetime.review(),
    });
    this.launcher = new Launcher(this.registry, services);
    this.lifetime = new Lifetime({
      running: () => this.registry.running,
      connections: () => this.sessions.count,
      stored: () => this.store.holdsEverything && this.registry.reopenable.isEmpty,
      save: () => this.store.flush().then(() => this.store.checkNothingOwed()),
      stop: (reason) => void this.stop(reason).finally(() => process.exit(0)),
    });
    this.updater = new Updater({
      build: listener.endpoint.build,
      refused: () => instance.facts.refused,
      quietMs: () => (this.lifetime.isStopping ? 0 : this.sessions.quietMs()),
      handOver: (offer) => void this.handOver(offer).finally(() => process.exit(0)),
    });
  }

  /**
   * Takes up the panes, and serves clients. A new build does the one before the other, so that it
   * changes nothing if it fails. After a crash, the pane that a client asks for is taken up first.
   */
  async takeOver(): Promise<void> {
    const { log, store, registry, instance } = this;
    const { unsavedSettings } = instance.facts;
    const pausing = instance.proven && !unsavedSettings;
    const loaded = registry.load({ pausing });
    if (!pausing) await loaded;
    this.ownFiles = new OwnFiles(this.home);
    log.onWarning = (warning) => this.sessions.publish({ type: 'warning', ...warning });
    store.onSaved = () => this.lifetime.review();
    if (unsavedSettings) void this.configure(unsavedSettings);
    if (instance.failedBuild) {
      log.warn(
        'update',
        `Everpane ${instance.failedBuild} failed to start, so the backend before it goes on. See ${this.home.log}.`,
      );
    }
    if (isNewer(this.listener.endpoint.build, instance.facts.keeperBuild))
      this.lifetime.markOutdated();
    this.listener.serve({
      connection: (socket) => this.sessions.accept(socket),
      worthRepairing: () => {
        // Someone who deletes the whole state directory wants it gone, unless that strands a program.
        const wanted = existsSync(this.home.root) || registry.running.length > 0;
        if (!wanted) this.lifetime.stop('requested');
        return wanted;
      },
      repaired: () => this.restoreFiles(),
      homeChanged: () => registry.running.forEach(({ stored }) => stored.repairIfDeleted()),
    });
    this.keeper.declareHealthy();
    await loaded;
    store.settingsFile.onEdit(() => {
      if (!this.lifetime.isStopping) void this.configure({});
    });
    void store.withdrawIfOff();
    void registry.eraseHidden();
    this.reviewHost();
    registry.prune();
    this.lifetime.review();
  }

  info(): BackendInfo {
    const { build, socket } = this.listener.endpoint;
    const { pid } = process;
    return {
      protocol: PROTOCOL_VERSION,
      capabilities: CAPABILITIES,
      build,
      pid,
      keeperPid: this.keeper.pid,
      socket,
    };
  }

  makeWayFor(build: Build): boolean {
    return this.updater.wants(build) && this.lifetime.stopForNewerBuild();
  }

  async status(): Promise<BackendStatus> {
    const loginEnded = await loginHasEnded();
    this.reviewHost();
    const panes = this.registry.listed;
    for (const pane of panes) pane.stored.repairIfDeleted();
    const livePanes = panes.filter((pane) => pane.run).length;
    return {
      ...this.info(),
      livePanes,
      finishedPanes: panes.length - livePanes,
      connections: this.sessions.count,
      startedAt: this.startedAt,
      settings: this.store.settings,
      warnings: this.log.warnings,
      loginEnded,
    };
  }

  async configure(changes: SettingsChanges): Promise<Settings> {
    const before = this.store.settings;
    const settings = await this.store.configure(changes);
    // Without this, a crash on a full disk would turn `persist` back on.
    this.instance.change({ unsavedSettings: this.store.unsavedSettings });
    this.registry.applySettings(before, settings);
    if (before.keepCleared) await this.registry.eraseHidden();
    this.registry.prune();
    this.lifetime.review();
    return settings;
  }

  /** The user may have taken the warning's advice since the last look. */
  private reviewHost(): void {
    const risk = logoutRisk();
    if (risk) this.log.warn('systemd', risk.message);
    else this.log.resolve('systemd');
  }

  /** Whatever deleted the socket may have taken more with it. */
  private restoreFiles(): void {
    void this.store.settingsFile.restoreIfDeleted();
    for (const { run, stored, description } of this.registry.running) {
      if (!run) continue;
      run.links.repair();
      stored.repairIfDeleted();
      stored.update({ description });
      stored.terminalChanged({ urgent: true });
    }
    this.ownFiles?.restore();
  }

  private paneEvent(event: PaneEvent): void {
    const { type, pane } = event;
    this.sessions.publish(event);
    if (type !== 'created' && type !== 'revived' && type !== 'exited' && type !== 'closed') return;
    this.log.info(`pane ${pane.id}: ${type === 'exited' ? describeExit(pane) : type}`);
    this.lifetime.review();
  }

  /** The next backend takes over as it would after a crash. The checkpoints only spare it the replay. */
  private async handOver({ build, command }: UpdateOffer): Promise<void> {
    this.log.info(`making way for ${build.id}`);
    this.sessions.publish({ type: 'stopping', reason: 'replaced' });
    this.listener.close();
    this.instance.change({ offered: build.id });
    this.keeper.send({ type: 'handOver', command });
    for (const { stored } of this.registry.running) {
      stored.repairIfDeleted();
      stored.checkpointIfChanged();
    }
    // The answer to the offer is still to be written.
    await nextTurn();
    await this.keeper.flushed();
  }

  private async stop(reason: StopReason): Promise<void> {
    this.log.info(`stopping: ${reason}`);
    this.keeper.send({ type: 'stop' });
    this.sessions.publish({ type: 'stopping', reason });
    this.listener.close();
    // After a signal, the programs are left to the hang-up that the keeper's exit gives them.
    await this.registry.stop({ end: reason === 'requested' });
    this.listener.stop();
    await this.keeper.endKeeper();
    // The answer to the request that stopped us is still to be written.
    await nextTurn();
  }
}
