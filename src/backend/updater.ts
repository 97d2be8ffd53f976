import { setTimeout as delay } from 'node:timers/promises';
import { Debounce } from '../common/debounce';
import type { BackendCommand } from '../keeper/protocol';
import { type Build, isNewer } from '../protocol/handshake';

/** A script that has made no call for this long is taken to be between tasks, and not between two calls of one. */
const QUIET_MS = 500;

export interface UpdateOffer {
  build: Build;
  command: BackendCommand;
}

export interface UpdateSubject {
  readonly build: Build;
  /** The ids of the builds that have failed to start under this keeper. */
  refused(): readonly string[];
  /**
   * For how long no client that cannot reconnect has had a call or an attachment open, leaving out
   * those that are offering a build. It is 0 while one has.
   */
  quietMs(): number;
  handOver(offer: UpdateOffer): void;
}

/** Lets a newer build take over under running panes, at the first moment when that breaks no client. */
export class Updater {
  private offer: UpdateOffer | undefined;
  private handingOver = false;
  private readonly nextTry = new Debounce(QUIET_MS, () => this.review());

  constructor(private readonly subject: UpdateSubject) {}

  /** Whether a client of this build would be given a newer backend. */
  wants(build: Build): boolean {
    return isNewer(build, this.subject.build) && !this.subject.refused().includes(build.id);
  }

  /** Says whether this backend is leaving now. If not, it keeps the offer for later. */
  async consider(offer: UpdateOffer): Promise<boolean> {
    if (!this.wants(offer.build)) return false;
    if (!this.offer || isNewer(offer.build, this.offer.build)) this.offer = offer;
    const quietMs = this.subject.quietMs();
    // Otherwise the client that offers would be served by this backend, and be cut off a moment later.
    if (quietMs > 0 && quietMs < QUIET_MS) await delayAtLeast(QUIET_MS - quietMs);
    this.review();
    return this.handingOver;
  }

  /** To be called when a client's call or attachment has ended, or the client has gone. */
  review(): void {
    if (!this.offer || this.handingOver) return;
    const quietMs = this.subject.quietMs();
    if (quietMs >= QUIET_MS) {
      this.handingOver = true;
      this.subject.handOver(this.offer);
    } else if (quietMs > 0) this.nextTry.restart(QUIET_MS - quietMs);
  }
}

/** Node rounds both a timer's start and its delay down to milliseconds, so a timer may fire early. */
async function delayAtLeast(ms: number): Promise<void> {
  const end = performance.now() + ms;
  for (let left = ms; left > 0; left = end - performance.now()) await delay(left);
}
