import type {
  Appearance,
  HistoryLimits,
  ShellPhase,
  Size,
  TextRange,
} from '../../protocol/terminal';

export type TerminalEvent =
  | { type: 'title' }
  | { type: 'cwd' }
  | { type: 'bell' }
  /** OSC 9 or OSC 777. Progress reports, which share OSC 9, are not notifications. */
  | { type: 'notification'; message: string }
  | { type: 'prompt' }
  | { type: 'commandStarted' }
  | {
      type: 'commandFinished';
      commandLine: string | undefined;
      exitCode: number | undefined;
      /** Just what the command printed, as text. It is valid only during the event. */
      output(): { text: Buffer; truncated: boolean };
    };

/** Each call is made synchronously, from inside `write`. */
export interface TerminalListener {
  /**
   * Gated output, which ends on a boundary, is valid UTF-8 and may be kept. It comes before the
   * screen parses it, so that echo waits for nothing and `checkpoint()` is the state before it.
   */
  output(chunk: Buffer): void;
  /** The answer to a query, for the program's input. */
  reply(data: string): void;
  event(event: TerminalEvent): void;
}

/** What a client's terminal holds after seeing the stream up to some chunk. Cheap to take. */
export type Checkpoint = object;

/** A pane's terminal as plain escape sequences, so that any later release can read it. */
export interface SavedTerminal {
  size: Size;
  /** The oldest line still held. Stored lines before it were trimmed or cleared, and must go. */
  first: number;
  /**
   * The number of the first line in `history`, which replaces any stored lines from there on. It is
   * lower than asked for when a resize has pulled lines back onto the screen.
   */
  from: number;
  /** Settled logical lines, each ended by a line feed. A line may span buffers. */
  history: Buffer[];
  /** One past the last line in `history`: the `from` of the next save. */
  to: number;
  /** Everything after line `to`: newer lines, both screens and the modes. */
  screen: Buffer;
}

/** One pane's screen and history. It does no I/O, and owns no timer. */
export interface TerminalModel {
  readonly size: Size;
  readonly title: string;
  /** The directory that the shell last reported. */
  readonly cwd: string | undefined;
  readonly phase: ShellPhase;
  /** The running command exactly as typed, if the shell reported it. */
  readonly commandLine: string | undefined;
  /** Whether a whole prompt is showing, and if so whether anything stands after it. */
  readonly promptLine: 'none' | 'empty' | 'typed';
  readonly bracketedPaste: boolean;

  /** Gates and parses raw output before it returns. The caller may then reuse `data`. */
  write(data: Buffer): void;
  resize(size: Size): void;
  setAppearance(appearance: Appearance): void;
  setHistoryLimits(limits: HistoryLimits): void;
  /** Does what the editor's Clear does, by way of `output`, and forgets the history. */
  clear(): void;
  /** Readies the terminal for another program: normal screen, default modes, divider lines. */
  startOver(divider: string): void;

  /**
   * Rebuilds this terminal on one of the same size, whatever state that is in, with at most
   * `lines` of history. Here and below, each buffer ends on a boundary and is at most 64 KB
   * unless a single sequence is longer.
   */
  snapshot(lines: number): Buffer[];
  checkpoint(): Checkpoint;
  /**
   * Brings a terminal from `since` to now without resetting it: at most `lines` of the history
   * that it missed, then a repaint. From the current checkpoint it is a plain repaint. After a
   * resize its scrollback is replaced, since it has moved rows there by itself, unless it is a
   * `complete` reader, which must not be sent old lines again.
   */
  catchUp(since: Checkpoint, lines: number, complete?: boolean): Buffer[];
  /** Paints the part of the screen around the cursor, and the modes, on a terminal of any size. */
  fitted(size: Size): Buffer[];

  textRange(): TextRange;
  /** Lines `from` to `to` as UTF-8, each ended by a line feed, stopping soon after `maxBytes`. */
  text(from: number, to: number, maxBytes: number): { from: number; next: number; data: Buffer };
  /** The visible screen in the same form, without trailing empty lines. */
  screenText(): Buffer;

  /** History from line `from` on, or from the oldest line if that has gone, and the screen. */
  save(from: number): SavedTerminal;
  /** Loads a save into a new terminal, keeping its line numbers. The listener hears nothing. */
  restore(saved: Omit<SavedTerminal, 'first'>): void;
  dispose(): void;
}
