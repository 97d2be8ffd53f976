/** A read this long is no echo: the program writes faster than a person types. */
const BURST_BYTES = 2048;
/** A kernel hands over 1 to 4 KB at a time, and each piece costs a frame and a client's wake-up. */
const BATCH_BYTES = 64 * 1024;
/** Far less than a screen's frame, and long enough for a flood to fill a batch. */
const HOLD_MS = 2;
/** Some output is a hundred times dearer to parse than text, and other panes must not wait for it. */
const SLOW_MS = 5;

/** The buffer of the last burst, for the next one in any pane. */
let spare: Buffer | undefined;

/** Joins the reads of a burst into large pieces. A short read on its own is never delayed. */
export class ReadBatcher {
  private burst: { buffer: Buffer; length: number; timer: NodeJS.Timeout } | undefined;

  /** It doubles while pieces are quick to deliver, and starts again after a slow one. */
  private capacity = BURST_BYTES;

  /** A piece is valid only during the call that delivers it, as is the data given to `push`. */
  constructor(private readonly deliver: (data: Buffer) => void) {}

  push(data: Buffer): void {
    if (this.burst && this.burst.length + data.length > this.capacity) this.flush();
    if (!this.burst) {
      if (data.length < BURST_BYTES) return this.deliver(data);
      if (data.length >= this.capacity) return this.deliverLarge(data);
      const buffer = spare ?? Buffer.allocUnsafeSlow(BATCH_BYTES);
      spare = undefined;
      this.burst = { buffer, length: 0, timer: setTimeout(() => this.flush(), HOLD_MS) };
    }
    this.burst.length += data.copy(this.burst.buffer, this.burst.length);
  }

  flush(): void {
    const { burst } = this;
    if (!burst) return;
    this.burst = undefined;
    clearTimeout(burst.timer);
    this.deliverLarge(burst.buffer.subarray(0, burst.length));
    spare = burst.buffer;
  }

  private deliverLarge(data: Buffer): void {
    const start = performance.now();
    this.deliver(data);
    const slow = performance.now() - start > SLOW_MS;
    this.capacity = slow ? BURST_BYTES : Math.min(2 * this.capacity, BATCH_BYTES);
  }
}
