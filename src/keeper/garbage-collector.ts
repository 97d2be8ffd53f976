import { Debounce } from '../common/debounce';

/** A collection of the keeper's small heap takes a few milliseconds, which this much output far outlasts. */
const BURST_BYTES = 12 * 1024 * 1024;

/** Less garbage than this is not worth a wake-up. */
const LEFTOVER_BYTES = 256 * 1024;

const QUIET_MS = 1000;

/**
 * V8 lets 64 MB of dead buffers pile up before it collects them, and an idle process keeps them for
 * good. So the keeper counts what passes through it, and collects by itself. It needs `--expose-gc`.
 */
export class GarbageCollector {
  private bytes = 0;
  private readonly whenQuiet = new Debounce(QUIET_MS, () => this.collect());

  /** Buffers of this size in all have been let go. */
  discarded(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > BURST_BYTES) this.collect();
    else if (this.bytes > LEFTOVER_BYTES) this.whenQuiet.restart();
  }

  private collect(): void {
    this.bytes = 0;
    globalThis.gc?.();
  }
}
