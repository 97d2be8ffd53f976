import { once } from 'node:events';
import {
  type FSWatcher,
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  watch,
  writeFileSync,
} from 'node:fs';
import type { Server, Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { Debounce } from '../../common/debounce';
import {
  type Endpoint,
  dial,
  endpointPath,
  generations,
  readEndpoint,
  readEndpointAt,
} from '../../host/ipc/endpoint';
import { randomToken } from '../../host/ipc/proof';
import {
  SOCKETS_ARE_FILES,
  listenPrivately,
  socketPath,
  spareSocketPath,
} from '../../host/ipc/socket-path';
import { isPrivateDirectory, secureHome } from '../../host/privacy';
import { identityOf, isInstanceAlive } from '../../host/processes/daemon';
import type { Home } from '../../host/state-directory';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Build } from '../../protocol/handshake';
import type { InstanceRecord } from '../recovery/instance-record';
import type { KeeperLink } from '../keeper-link/keeper-link';
import type { Log } from '../log';

/** Lets whatever is deleting the directory finish, yet is sooner than another backend can start. */
const REPAIR_MS = 50;

/** A repair that fails, as on a full disk, is tried again this often. */
const RETRY_MS = 1000;

export interface ListenerEvents {
  connection(socket: Socket): void;
  /** The socket or the endpoint has been deleted. Says whether there is reason to make them again. */
  worthRepairing(): boolean;
  repaired(): void;
  /** Something in the state directory has been made, deleted or moved. */
  homeChanged(): void;
}

/** The sockets of the backend and its keeper, and the endpoint by which clients find them. It keeps all in place. */
export class Listener {
  readonly endpoint: Endpoint;
  private readonly directory: string;
  private events: ListenerEvents | undefined;
  private server: Server | undefined;
  /** Clients that have connected while the backend is still taking over. */
  private readonly early: Socket[] = [];
  private watchers: FSWatcher[] = [];
  private repairing: Promise<void> = Promise.resolve();
  private readonly nextCheck = new Debounce(REPAIR_MS, () => this.check());

  constructor(
    private readonly home: Home,
    private readonly log: Log,
    build: Build,
    private readonly keeper: KeeperLink,
    private readonly instance: InstanceRecord,
  ) {
    const { directory, secret, keeperSocket, builds } = instance.facts;
    const previous = readEndpoint(home);
    // On a full disk the endpoint cannot be written anew, so it must go on leading to a backend.
    const keepsSocket = SOCKETS_ARE_FILES && previous?.secret === secret;
    this.directory = directory;
    this.endpoint = {
      pid: keeper.pid,
      identity: identityOf(home, keeper.pid) ?? randomToken(),
      socket: keepsSocket ? previous.socket : socketPath(directory, process.pid),
      secret,
      build,
      backendPid: process.pid,
      backendIdentity: identityOf(home, process.pid),
      keeperSocket,
      buildsInUse: builds,
    };
  }

  /** False if another backend has the instance, and this keeper holds nothing that leaving would strand. */
  async start(): Promise<boolean> {
    const previous = readEndpoint(this.home);
    try {
      await this.listen().catch((error: unknown) => {
        if (this.instance.first || !SOCKETS_ARE_FILES) throw error;
        this.endpoint.socket = spareSocketPath(this.endpoint.secret);
        return this.listen();
      });
      if (!(await this.claim())) return !this.instance.first;
      if (previous && SOCKETS_ARE_FILES) this.sweep(previous);
    } catch (error) {
      // Running programs need a backend even on a full disk. The first check tries again, and warns.
      if (this.instance.first) throw error;
    }
    if (this.instance.first) this.openKeeperSocket();
    return true;
  }

  serve(events: ListenerEvents): void {
    this.events = events;
    for (const socket of this.early.splice(0)) if (!socket.destroyed) events.connection(socket);
    // A deletion before the watch began would otherwise go unseen.
    this.nextCheck.restart();
  }

  /** Takes no more clients. Connections that have been accepted stay open. */
  close(): void {
    this.events = undefined;
    this.release();
  }

  /** For when the keeper is going too. */
  stop(): void {
    this.close();
    if (!SOCKETS_ARE_FILES) return;
    const folders = [this.directory, dirname(spareSocketPath(this.endpoint.secret))];
    for (const path of [...folders, this.instance.facts.keeperSocket]) {
      try {
        if (path !== this.home.run) rmSync(path, { recursive: true, force: true });
      } catch {
        // The disk is read-only, and the next keeper's first backend sweeps up.
      }
    }
  }

  private async listen(): Promise<void> {
    this.release();
    const { root, run } = this.home;
    mkdirSync(run, { recursive: true, mode: 0o700 });
    if (SOCKETS_ARE_FILES && !isPrivateDirectory(run)) chmodSync(run, 0o700);
    this.server = listenPrivately(this.endpoint.socket, (socket) => {
      if (this.events) this.events.connection(socket);
      else this.early.push(socket.on('error', () => {}));
    });
    await once(this.server, 'listening');
    // Accepting fails while the process is out of descriptors, which costs that client alone.
    this.server.on('error', (error) => this.log.fault('accept', error));
    // Only a watch on the state directory itself tells that it has been moved away.
    for (const directory of new Set([root, run, this.directory])) this.watch(directory);
  }

  /** False if another backend has the instance. */
  private async claim(): Promise<boolean> {
    const path = await claimInstance(this.home, this.endpoint);
    if (path && this.keeper.can('keepEndpoint'))
      this.keeper.send({ type: 'keepEndpoint', path, content: JSON.stringify(this.endpoint) });
    return path !== undefined;
  }

  private openKeeperSocket(): void {
    const { keeperSocket: path, secret } = this.instance.facts;
    this.keeper.send({ type: 'listen', path, secret });
  }

  private release(): void {
    this.nextCheck.cancel();
    for (const watcher of this.watchers.splice(0)) watcher.close();
    this.server?.close();
  }

  /** Removes the socket that a dead backend has left, and if its keeper has died too, all else of theirs. */
  private sweep({ socket, keeperSocket }: Endpoint): void {
    const ours = [this.endpoint.socket, this.endpoint.keeperSocket];
    for (const dead of [socket, keeperSocket]) {
      if (dead && !ours.includes(dead) && dirname(dead) === this.directory)
        rmSync(dead, { force: true });
    }
    if (!this.instance.first) return;
    const theirs = dirname(socket);
    if (theirs !== this.directory && /everpane-\w{6}$/.test(theirs) && isPrivateDirectory(theirs)) {
      rmSync(theirs, { recursive: true });
    }
    for (const entry of readdirSync(this.directory, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) rmSync(join(this.directory, entry.name));
    }
  }

  private watch(directory: string): void {
    const warn = (error: unknown): void =>
      this.log.warn(
        'watch',
        `The backend would not notice if its socket were deleted: ${messageOf(error)}`,
      );
    try {
      this.watchers.push(watch(directory, () => this.nextCheck.restart()).on('error', warn));
    } catch (error) {
      warn(error);
    }
  }

  private check(): void {
    this.events?.homeChanged();
    this.repairing = this.repairing
      .then(() => this.repair())
      .catch((error) => {
        if (!this.server?.listening || readEndpoint(this.home)?.secret !== this.endpoint.secret)
          this.log.warn('socket', `New clients cannot reach the backend: ${messageOf(error)}`);
        this.nextCheck.restart(RETRY_MS);
      });
  }

  private async repair(): Promise<void> {
    const exists = (socket: string): boolean => !SOCKETS_ARE_FILES || existsSync(socket);
    const listening =
      this.server?.listening && existsSync(this.home.run) && exists(this.endpoint.socket);
    const current = readEndpoint(this.home);
    const { secret, socket } = this.endpoint;
    const published =
      current?.secret === secret && current.socket === socket && current.backendPid === process.pid;
    if (listening && !exists(this.instance.facts.keeperSocket)) this.openKeeperSocket();
    if (listening && published) return this.log.resolve('socket');
    if (!this.events?.worthRepairing()) return;
    secureHome(this.home);
    if (!listening) await this.listen();
    if (!published && !(await this.claim())) {
      // No event would say that the other backend has been killed. Throwing makes `check` try again.
      throw new Error('its endpoint was deleted, and another backend has taken its place.');
    }
    this.events?.repaired();
    this.log.info('restored the socket and its endpoint');
    this.nextCheck.restart();
  }
}

/**
 * Makes this process the instance's one backend, unless another keeper's is alive, and gives the path
 * of its endpoint. A dead backend's is never replaced, only followed by a higher number, and a hard
 * link lets just one process take each number. So there is no lock to break, and no time limit by
 * which a slow backend could be taken for dead.
 */
async function claimInstance(home: Home, mine: Endpoint): Promise<string | undefined> {
  for (;;) {
    const [highest = 0] = generations(home);
    const holder = readEndpointAt(home, highest);
    // All the backends of one keeper share a secret.
    if (holder && holder.secret !== mine.secret && (await isAlive(home, holder))) return undefined;
    // The number may have been taken and cleared away while we looked, so it must also be the highest.
    if (!publish(home, highest + 1, mine) || generations(home)[0] !== highest + 1) continue;
    for (const older of generations(home).filter((number) => number <= highest)) {
      rmSync(endpointPath(home, older), { force: true });
    }
    return endpointPath(home, highest + 1);
  }
}

/** Any sign is enough: its sockets may have been deleted, or its pids be in another namespace. */
async function isAlive(home: Home, endpoint: Endpoint): Promise<boolean> {
  if (isInstanceAlive(home, endpoint)) return true;
  const { keeperSocket } = endpoint;
  const socket =
    (await dial(endpoint)) ?? (keeperSocket ? await dial({ socket: keeperSocket }) : undefined);
  socket?.destroy();
  return socket !== undefined;
}

function publish(home: Home, generation: number, endpoint: Endpoint): boolean {
  const draft = join(home.run, `${process.pid}.draft`);
  try {
    writeFileSync(draft, JSON.stringify(endpoint), { mode: 0o600 });
    linkSync(draft, endpointPath(home, generation));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
