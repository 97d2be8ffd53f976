import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Endpoint } from '../protocol/endpoint';
import { EverpaneError } from '../protocol/errors';
import type { BackendEvent, PaneEvent, StopReason } from '../protocol/events';
import {
  type BackendInfo,
  type Build,
  CAPABILITIES,
  PROTOCOL_VERSION,
  isNewer,
} from '../protocol/handshake';
import type { Home } from '../protocol/home';
import { LIMITS } from '../protocol/limits';
import type { BackendStatus, Result } from '../protocol/methods';
import type { Settings } from '../protocol/pane';
import { describeExit } from '../protocol/signals';
import { systemdPeril } from '../protocol/systemd';
import { Lifetime } from './lifetime';
import type { Log } from './log';
import { Registry } from './pane/registry';
import type { Platform } from './platform/types';
import type { Listener } from './server/listener';
import { Session } from './server/session';
import { Store } from './store/store';

/** Joins the backend's parts: its panes, its store, its clients and its lifetime. */
export class Backend {
  readonly registry: Registry;
  readonly lifetime: Lifetime;
  private readonly store: Store;
  private readonly sessions = new Set<Session>();
  private readonly startedAt = Date.now();

  /** The listener has already made this process the instance's one backend. */
  constructor(
    home: Home,
    private readonly platform: Platform,
    readonly log: Log,
    private readonly listener: Listener,
  ) {
    this.store = new Store(home, log);
    this.registry = new Registry({
      home,
      platform,
      log,
      store: this.store,
      linkDirectory: platform.socketsAreFiles ? listener.directory : undefined,
      publish: (event) => this.paneEvent(event),
    });
    this.lifetime = new Lifetime({
      running: () => this.registry.running,
      connections: () => this.sessions.size,
      stored: () => this.store.holdsEverything,
      stop: (reason) => this.stop(reason),
    });
    log.onWarning = (warning) => this.publish({ type: 'warning', ...warning });
    this.store.onSaved = () => this.lifetime.review();
    listener.serve({
      connection: (socket) => this.accept(socket),
      worthRepairing: () => {
        // Someone who deletes the whole state directory wants it gone, unless that strands a program.
        const wanted = existsSync(home.root) || this.registry.running.length > 0;
        if (!wanted) this.lifetime.stop('requested');
        return wanted;
      },
      repaired: () => this.restoreFiles(),
    });
    void this.store.withdrawIfOff();
    this.reviewHost();
    this.registry.prune();
    this.lifetime.review();
  }

  get endpoint(): Endpoint {
    return this.listener.endpoint;
  }

  /** The limit is applied after the handshake, so that the refusal can say why. */
  admit(session: Session, build: Build | undefined): Result<'authenticate'> {
    if ([...this.sessions].filter(({ greeting }) => greeting.proven).length > LIMITS.connections) {
      setImmediate(() => session.wire.socket.destroySoon());
      throw new EverpaneError(
        'LimitExceeded',
        `The backend already has ${LIMITS.connections} clients.`,
      );
    }
    const retiring =
      build !== undefined && isNewer(build, this.endpoint.build) && this.lifetime.outdate();
    return { ...this.info(), retiring };
  }

  release(session: Session): void {
    this.sessions.delete(session);
    this.lifetime.review();
  }

  async status(): Promise<BackendStatus> {
    const loginEnded = await this.platform.loginHasEnded();
    this.reviewHost();
    const livePanes = this.registry.running.length;
    return {
      ...this.info(),
      livePanes,
      finishedPanes: this.registry.all.length - livePanes,
      connections: this.sessions.size,
      startedAt: this.startedAt,
      settings: this.store.settings,
      warnings: this.log.warnings,
      loginEnded,
    };
  }

  async configure(changes: Partial<Settings>): Promise<Settings> {
    const settings = await this.store.configure(changes);
    if (changes.history) this.registry.raiseHistoryLimits(changes.history);
    this.registry.prune();
    this.lifetime.review();
    return settings;
  }

  private info(): BackendInfo {
    const { build, pid, socket } = this.endpoint;
    return { protocol: PROTOCOL_VERSION, capabilities: CAPABILITIES, build, pid, socket };
  }

  /** The user may have taken the warning's advice since the last look. */
  private reviewHost(): void {
    const peril = systemdPeril();
    if (peril) this.log.warn('systemd', peril.message);
    else this.log.resolve('systemd');
  }

  /** Whatever deleted the socket may have taken more with it. */
  private restoreFiles(): void {
    void this.store.restoreSettings();
    for (const { program, content } of this.registry.running) {
      program?.links.repair();
      content.describedAnew();
      content.changed({ urgent: true });
    }
  }

  private accept(socket: Socket): void {
    // Connections that prove nothing make room for new ones, and so can keep no client out.
    const strangers = [...this.sessions].filter(
      ({ greeting, wire }) => !greeting.proven && !wire.socket.destroyed,
    );
    if (strangers.length >= LIMITS.connections) strangers[0]?.wire.socket.destroy();
    this.sessions.add(new Session(socket, this));
    this.lifetime.review();
  }

  private publish(event: BackendEvent): void {
    for (const session of this.sessions) session.publish(event);
  }

  private paneEvent(event: PaneEvent): void {
    const { type, pane } = event;
    this.publish(event);
    if (type !== 'created' && type !== 'revived' && type !== 'exited' && type !== 'closed') return;
    this.log.info(`pane ${pane.id}: ${type === 'exited' ? describeExit(pane) : type}`);
    if (type === 'closed') this.registry.forget(pane);
    if (type === 'exited') this.registry.prune();
    this.lifetime.review();
  }

  private async stop(reason: StopReason): Promise<void> {
    this.log.info(`stopping: ${reason}`);
    this.publish({ type: 'stopping', reason });
    // After a signal, the programs are left to the hang-up that our exit gives them.
    const stopped = this.registry.stop({ end: reason === 'requested' });
    this.listener.stop();
    await stopped;
    // The answer to the request that stopped us is still to be written.
    await nextTurn();
  }
}
