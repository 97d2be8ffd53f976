/** A read this long is no echo: the program writes faster than a person types. */
const BURST_BYTES = 2048;
/** A kernel hands over 1 to 4 KB at a time, and each piece costs a message and a wake-up of the backend. */
const BATCH_BYTES = 64 * 1024;
/** Far less than a screen's frame, and long enough for a flood to fill a batch. */
const HOLD_MS = 2;

/** The buffer of the last burst, for the next one in any pane. */
let spare: Buffer | undefined;

/** Joins the reads of a burst into large pieces. A short read on its own is never delayed. */
export class ReadBatcher {
  private burst: { buffer: Buffer; length: number; timer: NodeJS.Timeout } | undefined;

  /** A piece is valid only during the call that delivers it, as is the data given to `push`. */
  constructor(private readonly deliver: (data: Buffer) => void) {}

  push(data: Buffer): void {
    if (this.burst && this.burst.length + data.length > BATCH_BYTES) this.flush();
    if (!this.burst) {
      if (data.length < BURST_BYTES || data.length >= BATCH_BYTES) return this.deliver(data);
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
    this.deliver(burst.buffer.subarray(0, burst.length));
    spare = burst.buffer;
  }
}
