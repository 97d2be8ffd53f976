import { EverpaneError, messageOf, outcomeUnknown } from '../protocol/errors';
import { LIMITS } from '../protocol/limits';

/** A PTY has no event for "writable". Retries start at once, and back off while nothing is read. */
const SLOWEST_RETRY_MS = 50;

type WriteDone = (error?: EverpaneError) => void;

interface Write {
  key: string;
  data: Buffer;
  accepted: number;
  done: WriteDone;
}

/** Feeds one PTY its input, in order and unchanged. */
export class InputWriter {
  private queue: Write[] = [];
  private lastProgress = 0;
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly take: (data: Buffer) => number) {}

  write(key: string, data: Buffer, done: WriteDone): void {
    if (this.queue.push({ key, data, accepted: 0, done }) > 1) return;
    this.lastProgress = performance.now();
    this.pump();
  }

  /** Fails the waiting write with this key, or else every one. */
  cancel(code: EverpaneError['code'], message: string, key?: string): void {
    const isMeant = (write: Write): boolean => key === undefined || write.key === key;
    const failed = this.queue.filter(isMeant);
    this.queue = this.queue.filter((write) => !isMeant(write));
    if (this.queue.length === 0) clearTimeout(this.retry);
    for (const { done, accepted } of failed) done(new EverpaneError(code, message, accepted));
  }

  private pump(): void {
    clearTimeout(this.retry);
    for (let write; (write = this.queue[0]);) {
      let taken: number;
      try {
        taken = this.take(write.data.subarray(write.accepted));
      } catch (error) {
        // A write that stayed at the head of the queue would block the pane's input for good.
        return this.cancel('Internal', `The terminal took no input: ${messageOf(error)}`);
      }
      write.accepted += taken;
      if (taken > 0) this.lastProgress = performance.now();
      if (write.accepted < write.data.length) return this.retryLater();
      this.queue.shift();
      write.done();
    }
  }

  private retryLater(): void {
    const stalled = performance.now() - this.lastProgress;
    if (stalled >= LIMITS.inputStallMs) {
      const seconds = LIMITS.inputStallMs / 1000;
      return this.cancel('InputStalled', `The program has read no input for ${seconds} seconds.`);
    }
    // A timer's least delay would hold a paste to a few megabytes a second.
    if (stalled < 1) setImmediate(() => this.pump());
    else this.retry = setTimeout(() => this.pump(), Math.min(stalled / 4, SLOWEST_RETRY_MS));
  }
}

/** Far more than the clients that can be waiting to ask again after one crash. */
const KEPT_OUTCOMES = 1024;

type Done = (error?: unknown) => void;

/** How writes have ended, by their keys, for a backend whose predecessor died before it heard. */
export class WriteOutcomes {
  private readonly waiting = new Map<string, Done[]>();
  /** The error of each of the latest writes, or undefined for a success. */
  private readonly ended = new Map<string, unknown>();
  private hasForgottenFailure = false;

  /** Gives the function to call when the write has ended. */
  begin(key: string, done: Done): Done {
    this.waiting.set(key, [done]);
    return (error) => {
      this.ended.set(key, error);
      if (this.ended.size > KEPT_OUTCOMES) {
        const [oldest, failure] = this.ended.entries().next().value!;
        this.ended.delete(oldest);
        this.hasForgottenFailure ||= failure !== undefined;
      }
      for (const each of this.waiting.get(key) ?? []) each(error);
      this.waiting.delete(key);
    };
  }

  /** A write that has been forgotten has succeeded, unless a failure has been forgotten too. */
  whenEnded(key: string, done: Done): void {
    const waiting = this.waiting.get(key);
    if (waiting) waiting.push(done);
    else if (!this.ended.has(key) && this.hasForgottenFailure) done(outcomeUnknown());
    else done(this.ended.get(key));
  }
}
