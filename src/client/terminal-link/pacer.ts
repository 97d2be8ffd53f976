import { PROBE } from './replies';

/** The output between two probes, and enough of them to keep a terminal busy while answers travel. */
const USUAL_PACE = { stepBytes: 32 * 1024, inFlight: 4 };

/** Most of a flood is skipped anyway, and what waits in the terminal only delays Ctrl+C. */
const FLOOD_PACE = { stepBytes: 4 * 1024, inFlight: 2 };

/** Scrolling a row costs a terminal at least as much as this many bytes do, which matters for short lines. */
const LINE_BYTES = 32;

/** A flood is over once nothing has been skipped for this long. */
const FLOOD_MS = 1000;

/** A terminal that is silent for this long may have lost a probe, so it is asked again. */
const REPEAT_MS = 5000;

const ESC = 0x1b;
const LINE_FEED = 0x0a;

/** After an ESC: the end of a string, or a repeat of the character before. */
const CONTINUATION = /^(\\|\[\d*b)/;

/**
 * Any sequence makes a terminal forget the character that an accent or a repeat would apply to, and
 * the next chunk may begin with one. So a probe goes where the output has such a break already.
 */
function placeForProbe(output: Buffer): number {
  const escape = output.lastIndexOf(ESC);
  if (escape < 0) return output.lastIndexOf(LINE_FEED) + 1 || output.length;
  return CONTINUATION.test(output.toString('latin1', escape + 1, escape + 16))
    ? output.length
    : escape;
}

/** Holds a writer to the speed of its terminal, by asking questions among the output. */
export class Pacer {
  /** For each unanswered probe, oldest first, what to do on its answer. */
  private readonly unanswered: (() => void)[] = [];
  private sinceProbe = 0;
  private floodEndsAt = -Infinity;
  private hasAnswered = false;
  /** The terminal let its time pass without a first answer, or is gone. */
  private mute = false;
  private timer: NodeJS.Timeout | undefined;
  private wake: (() => void) | undefined;

  constructor(
    private readonly write: (data: Buffer | string) => void,
    private readonly patienceMs: number | undefined,
  ) {}

  get expectsAnswer(): boolean {
    return this.unanswered.length > 0;
  }

  private get pace(): typeof USUAL_PACE {
    return performance.now() < this.floodEndsAt ? FLOOD_PACE : USUAL_PACE;
  }

  /** Whether the program prints faster than the terminal can follow. */
  setFlooded(flooded: boolean): void {
    this.floodEndsAt = flooded ? performance.now() + FLOOD_MS : -Infinity;
  }

  /** Calls back once the terminal has dealt with all that was written before. */
  probe(then: () => void = () => {}): void {
    if (this.mute) return then();
    this.sinceProbe = 0;
    if (this.unanswered.push(then) === 1) this.watch();
    this.write(PROBE);
  }

  /** Writes output. If the terminal is too far behind, gives a promise of its catching up. */
  send(output: Buffer): Promise<void> | undefined {
    this.sinceProbe += output.length;
    for (let at = 0; (at = output.indexOf(LINE_FEED, at) + 1);) this.sinceProbe += LINE_BYTES;
    const due = this.sinceProbe >= this.pace.stepBytes;
    const cut = due ? placeForProbe(output) : output.length;
    if (cut > 0) this.write(output.subarray(0, cut));
    if (due) this.probe();
    if (cut < output.length) this.write(output.subarray(cut));
    if (this.unanswered.length < this.pace.inFlight) return undefined;
    return new Promise((resolve) => (this.wake = resolve));
  }

  answered(): void {
    this.hasAnswered = true;
    this.mute = false;
    const then = this.unanswered.shift();
    this.watch();
    then?.();
    if (this.unanswered.length < this.pace.inFlight) this.wake?.();
  }

  /** Stops waiting for answers, and releases whoever waits. */
  giveUp(): void {
    this.mute = true;
    clearTimeout(this.timer);
    for (const then of this.unanswered.splice(0)) then();
    this.wake?.();
  }

  private watch(): void {
    clearTimeout(this.timer);
    if (!this.expectsAnswer) return;
    if (!this.hasAnswered && this.patienceMs !== undefined) {
      this.timer = setTimeout(() => this.giveUp(), this.patienceMs);
    } else {
      this.timer = setTimeout(() => {
        this.write(PROBE);
        this.watch();
      }, REPEAT_MS);
    }
  }
}
