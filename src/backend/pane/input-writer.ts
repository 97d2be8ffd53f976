import { EverpaneError, messageOf } from '../../protocol/errors';
import { LIMITS } from '../../protocol/limits';

/** A PTY has no event for "writable". Retries start at once, and back off while nothing is read. */
const SLOWEST_RETRY_MS = 50;

/** Holding a write costs about this much besides its bytes, which matters for single keys. */
const WRITE_OVERHEAD_BYTES = 128;

export type WriteDone = (error?: EverpaneError) => void;

interface Write {
  data: Buffer;
  accepted: number;
  done: WriteDone;
}

/** Feeds one PTY its input, in order and unchanged. */
export class InputWriter {
  private queue: Write[] = [];
  private queuedBytes = 0;
  private lastProgress = 0;
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly take: (data: Buffer) => number) {}

  /** Gives a function that withdraws whatever part has not been taken yet. */
  write(data: Buffer, done: WriteDone): () => void {
    if (this.queuedBytes + data.length > LIMITS.pendingInputBytes) {
      const megabytes = LIMITS.pendingInputBytes / 2 ** 20;
      const message = `More than ${megabytes} MB of input is waiting for the program to read it.`;
      done(new EverpaneError('LimitExceeded', message, 0));
      return () => {};
    }
    const write = { data, accepted: 0, done };
    this.queuedBytes += data.length + WRITE_OVERHEAD_BYTES;
    if (this.queue.push(write) === 1) {
      this.lastProgress = performance.now();
      this.pump();
    }
    return () => this.fail([write], 'Cancelled', 'The write was cancelled.');
  }

  /** Fails every waiting write. */
  cancel(code: EverpaneError['code'], message: string): void {
    this.fail(this.queue, code, message);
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
      this.settle(write);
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

  private fail(writes: Write[], code: EverpaneError['code'], message: string): void {
    const failing = new Set(writes);
    const failed = this.queue.filter((write) => failing.has(write));
    this.queue = this.queue.filter((write) => !failing.has(write));
    if (this.queue.length === 0) clearTimeout(this.retry);
    for (const write of failed)
      this.settle(write, new EverpaneError(code, message, write.accepted));
  }

  private settle(write: Write, error?: EverpaneError): void {
    this.queuedBytes -= write.data.length + WRITE_OVERHEAD_BYTES;
    write.done(error);
  }
}
