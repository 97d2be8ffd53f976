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
import { type Endpoint, generations, readEndpoint } from '../../protocol/endpoint';
import { messageOf } from '../../protocol/errors';
import { type Build, randomToken } from '../../protocol/handshake';
import type { Home } from '../../protocol/home';
import { isPrivateDirectory, secureHome } from '../../protocol/privacy';
import type { Log } from '../log';
import type { Platform } from '../platform/types';
import { claimInstance } from './claim';

/** Lets whatever is deleting the directory finish, yet is sooner than another backend can start. */
const REPAIR_MS = 50;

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
    if (!(await this.listenAndClaim())) return false;
    if (previous && this.platform.socketsAreFiles) this.sweep(previous);
    return true;
  }

  /** To be called straight after `start`. No client can know of the socket before then. */
  serve(events: ListenerEvents): void {
    this.events = events;
  }

  stop(): void {
    this.release();
    if (this.directory !== this.home.run) rmSync(this.directory, { recursive: true, force: true });
  }

  private async listenAndClaim(): Promise<boolean> {
    this.release();
    const { socket } = this.endpoint;
    const directories = new Set([this.home.run, this.directory]);
    for (const directory of directories) mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (this.platform.socketsAreFiles) {
      chmodSync(this.home.run, 0o700);
      if (!isPrivateDirectory(this.directory)) throw new Error(`${this.directory} is not private.`);
      // Only a dead process with our pid can have left one of this name.
      rmSync(socket, { force: true });
    }
    this.server = createServer((connection) => this.events?.connection(connection));
    await once(this.server.listen(socket), 'listening');
    // Accepting fails while the process is out of descriptors, which costs that client alone.
    this.server.on('error', (error) => this.log.fault('accept', error));
    if (this.platform.socketsAreFiles) chmodSync(socket, 0o600);
    if (!(await claimInstance(this.home, this.platform, this.endpoint))) return false;
    directories.forEach((directory) => this.watch(directory));
    // A deletion before the watch began would otherwise go unseen.
    this.checkSoon();
    return true;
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

  private checkSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.repair().catch((error) => this.log.fault('cannot restore the socket', error));
    }, REPAIR_MS);
  }

  private async repair(): Promise<void> {
    const listening = !this.platform.socketsAreFiles || existsSync(this.endpoint.socket);
    if (listening && generations(this.home).length > 0) return;
    if (!this.events?.worthRepairing()) return;
    this.log.info('the socket or its record was deleted; listening again');
    secureHome(this.home);
    if (await this.listenAndClaim()) this.events?.repaired();
    else
      this.log.warn(
        'rival',
        'Another backend has taken over, so new clients cannot reach these panes.',
      );
  }
}
