import type { EverpaneError } from '../../../protocol/errors';
import type { ExitStatus, PaneInfo } from '../../../protocol/pane';
import type { TerminalEvent, TerminalModel } from '../../terminal/types';

/**
 * What automation needs of a pane. It can read the pane, type into it and wait for it, but it
 * cannot resize or end it. Times are from `performance.now()`.
 */
export interface AutomatedPane {
  readonly id: string;
  readonly terminal: TerminalModel;
  readonly state: { kind: 'running' } | { kind: 'exited'; status: ExitStatus } | { kind: 'lost' };
  readonly description: { program: string; args: string[] };
  /** Set from the moment that it is asked to close. */
  readonly closing: Promise<void> | undefined;
  /** When a person or a script last typed, and when the program last wrote. */
  readonly typedAt: number | undefined;
  readonly outputAt: number;
  /** Small values that outlast the backend. */
  readonly notes: { get(key: string): unknown };

  /** The pane's program. Throws if the pane has finished, or is closing. */
  running(): { startedAt: number; interactive: boolean };
  finishedError(): EverpaneError;
  /** Looks at the program afresh. */
  refresh(): Promise<PaneInfo>;
  /** Gives a function that cancels the write. The notes in `remember` are set in one step with it. */
  write(
    data: Buffer,
    done: (error?: EverpaneError) => void,
    options?: { key?: string; remember?: Record<string, unknown> },
  ): () => void;
  /** Waits for the write with this key, which an earlier backend has passed on. Gives a function that cancels it. */
  writeOutcome(key: string, done: (error?: EverpaneError) => void): () => void;

  /** `parsed` comes after each piece of output has reached the terminal. */
  on(event: 'parsed' | 'finished', listener: () => void): unknown;
  on(event: 'terminal', listener: (event: TerminalEvent) => void): unknown;
  off(event: 'parsed' | 'finished', listener: () => void): unknown;
  off(event: 'terminal', listener: (event: TerminalEvent) => void): unknown;
}
