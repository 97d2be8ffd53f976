import { once } from 'node:events';
import {
  type FSWatcher,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  watch,
} from 'node:fs';
import { type Server, type Socket, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { type Endpoint, readEndpoint } from '../../protocol/endpoint';
import { messageOf } from '../../protocol/errors';
import { type Build, randomToken } from '../../protocol/handshake';
import type { Home } from '../../protocol/home';
import { isPrivateDirectory, secureHome } from '../../protocol/privacy';
import type { Log } from '../log';
import type { Platform } from '../platform/types';
import { claimInstance } from './claim';

/** Lets whatever is deleting the directory finish, yet is sooner than another backend can start. */
const REPAIR_MS = 50;

/** A repair that fails, as on a full disk, is tried again this often. */
const RETRY_MS = 1000;

export interface ListenerEvents {
  connection(socket: Socket): void;
  /** The socket or the record has been deleted. Says whether there is reason to make them again. */
  worthRepairing(): boolean;
  repaired(): void;
}

/** The backend's socket, and the record by which clients find it. It keeps both in place. */
export class Listener {
  readonly endpoint: Endpoint;
  readonly directory: string;
  private events: ListenerEvents | undefined;
  private server: Server | undefined;
  private watchers: FSWatcher[] = [];
  private timer: NodeJS.Timeout | undefined;
  private repairing: Promise<void> = Promise.resolve();

  constructor(
    private readonly home: Home,
    private readonly platform: Platform,
    private readonly log: Log,
    build: Build,
  ) {
    this.directory = platform.socketDirectory(home.run);
    this.endpoint = {
      pid: process.pid,
      identity: platform.identityOf(process.pid) ?? randomToken(),
      socket: platform.socketPath(this.directory),
      secret: randomToken(),
      build,
    };
  }

  /** False if another backend has the instance. */
  async start(): Promise<boolean> {
    const previous = readEndpoint(this.home);
    await this.listen();
    if (!(await this.claim())) return false;
    if (previous && this.platform.socketsAreFiles) this.sweep(previous);
    return true;
  }

  /** To be called straight after `start`. No client can know of the socket before then. */
  serve(events: ListenerEvents): void {
    this.events = events;
    // A deletion before the watch began would otherwise go unseen.
    this.checkSoon();
  }

  stop(): void {
    this.events = undefined;
    this.release();
    if (this.directory !== this.home.run) rmSync(this.directory, { recursive: true, force: true });
  }

  private async listen(): Promise<void> {
    this.release();
    const { socket } = this.endpoint;
    const { root, run } = this.home;
    for (const directory of [run, this.directory]) {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
    }
    if (this.platform.socketsAreFiles) {
      chmodSync(run, 0o700);
      if (!isPrivateDirectory(this.directory)) throw new Error(`${this.directory} is not private.`);
      // Only a dead process with our pid can have left one of this name.
      rmSync(socket, { force: true });
    }
    this.server = createServer((connection) => this.events?.connection(connection));
    await once(this.server.listen(socket), 'listening');
    // Accepting fails while the process is out of descriptors, which costs that client alone.
    this.server.on('error', (error) => this.log.fault('accept', error));
    if (this.platform.socketsAreFiles) chmodSync(socket, 0o600);
    // Only a watch on the state directory itself tells that it has been moved away.
    for (const directory of new Set([root, run, this.directory])) this.watch(directory);
  }

  private claim(): Promise<boolean> {
    return claimInstance(this.home, this.platform, this.endpoint);
  }

  /** Connections that have been accepted stay open. */
  private release(): void {
    clearTimeout(this.timer);
    for (const watcher of this.watchers.splice(0)) watcher.close();
    this.server?.close();
  }

  /** Removes the socket and the links that a dead backend has left. */
  private sweep(previous: Endpoint): void {
    const theirs = dirname(previous.socket);
    if (theirs !== this.directory && /everpane-\w{6}$/.test(theirs) && isPrivateDirectory(theirs)) {
      rmSync(theirs, { recursive: true });
    }
    if (previous.socket !== this.endpoint.socket && theirs === this.directory)
      rmSync(previous.socket, { force: true });
    for (const entry of readdirSync(this.directory, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) rmSync(join(this.directory, entry.name));
    }
  }

  private watch(directory: string): void {
    const blind = (error: unknown): void =>
      this.log.warn(
        'watch',
        `The backend would not notice if its socket were deleted: ${messageOf(error)}`,
      );
    try {
      this.watchers.push(watch(directory, () => this.checkSoon()).on('error', blind));
    } catch (error) {
      blind(error);
    }
  }

  private checkSoon(delay = REPAIR_MS): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.repairing = this.repairing
        .then(() => this.repair())
        .catch((error) => {
          this.log.warn('socket', `New clients cannot reach the backend: ${messageOf(error)}`);
          this.checkSoon(RETRY_MS);
        });
    }, delay);
  }

  private async repair(): Promise<void> {
    const { socket, secret } = this.endpoint;
    const listening =
      existsSync(this.home.run) && (!this.platform.socketsAreFiles || existsSync(socket));
    const recorded = readEndpoint(this.home)?.secret === secret;
    if (listening && recorded) return this.log.resolve('socket');
    if (!this.events?.worthRepairing()) return;
    secureHome(this.home);
    if (!listening) await this.listen();
    if (!recorded && !(await this.claim())) {
      // A rival that is killed leaves no event, so this is one of the few things that are polled.
      throw new Error('its record was deleted, and another backend has taken its place.');
    }
    this.log.info('restored the socket and its record');
    this.events?.repaired();
    this.checkSoon();
  }
}
