import type { SignalTarget } from '../../host/processes/signals';
import type { ExitStatus } from '../../protocol/pane';
import type { PtyLaunch, PtySize } from '../protocol';

export interface PtyListener {
  /** The buffer is reused once the call returns. */
  data(chunk: Buffer): void;
  /** Comes once, after all output, when the PTY has already been released. */
  exit(status: ExitStatus): void;
}

/** A program on its pseudo-terminal. After `exit`, no call reaches any descriptor or process. */
export interface Pty {
  readonly pid: number;
  /** Takes what it can without blocking, and says how many bytes that was. */
  write(data: Buffer): number;
  /** While it is not read, the program's writes block. The end of its output is delivered regardless. */
  setReading(reading: boolean): void;
  /** Delivers the output that is waiting now. */
  drain(): void;
  resize(size: PtySize): void;
  clear(): void;
  signal(signal: NodeJS.Signals, target: SignalTarget): void;
  foregroundName(): string | undefined;
  /** Hangs up, terminates and kills until the program and its foreground job have gone. Bounded. */
  end(): Promise<void>;
}

/** Throws an `EverpaneError` if the program cannot start, and then leaves nothing behind. */
export type SpawnPty = (launch: PtyLaunch, listener: PtyListener) => Pty;
