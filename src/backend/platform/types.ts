import type { ExitStatus } from '../../protocol/pane';
import type { SignalTarget } from '../../protocol/signals';
import type { Size } from '../../protocol/terminal';

export interface PtyLaunch {
  program: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  size: Size;
  umask?: number;
}

export interface PtyListener {
  /** The buffer is reused once the call returns. */
  data(chunk: Buffer): void;
  /** Comes once, after all output, when the PTY has already been released. */
  exit(status: ExitStatus): void;
}

export interface Activity {
  /** The name of the program in the foreground. */
  foreground?: string;
  /** Whether the foreground is a job that the pane's own process has started. */
  hasJob?: boolean;
  /** The directory of the pane's own process. */
  cwd?: string;
}

/** A program on its pseudo-terminal. After `exit`, no call reaches any descriptor or process. */
export interface Pty {
  readonly pid: number;
  /** Takes what it can without blocking, and says how many bytes that was. */
  write(data: Buffer): number;
  resize(size: Size): void;
  signal(signal: NodeJS.Signals, target: SignalTarget): void;
  /** Cheap enough to call after each burst of output. It leaves out what it cannot tell. */
  activity(): Activity;
  /** Present where the directory can be found, but only by starting a process. */
  readonly lookUpDirectory?: () => Promise<string | undefined>;
  /** Delivers the output that is waiting now. */
  drain(): void;
  /** Hangs up, terminates and kills until the program and its foreground job have gone. Bounded. */
  end(): Promise<void>;
}

/** All that differs between systems. */
export interface Platform {
  /** Throws an `EverpaneError` if the program cannot start, and then leaves nothing behind. */
  spawn(launch: PtyLaunch, listener: PtyListener): Pty;
  /** Tells a live process from any other that has had its pid. Nothing if it cannot be shown live. */
  identityOf(pid: number): string | undefined;
  /**
   * A directory that a program has reported, as a path that is safe to look at, if it is one.
   * `start` is where the user chose to start the program.
   */
  reportedDirectory(reported: string, start: string): string | undefined;
  /** Whether the login that started this process has ended, and taken services with it. */
  loginHasEnded(): Promise<boolean>;
  /** A private directory with a path short enough for sockets: `preferred`, if that is. */
  socketDirectory(preferred: string): string;
  socketPath(directory: string): string;
  /** Whether sockets are files, which can be deleted and can be the target of a symlink. */
  readonly socketsAreFiles: boolean;
}
