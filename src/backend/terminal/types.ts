import type { JournalCommand } from '../../protocol/methods';
import type { Progress } from '../../protocol/pane';
import type {
  Appearance,
  HistoryLimits,
  ShellPhase,
  Size,
  TextRange,
} from '../../protocol/terminal';
import type { PlacedImage } from './images/image-tracker';
import type { ScriptState } from './shell-integration/script-marks';
import type { StatusReports } from './shell-integration/status-reports';

export interface CommandOutput {
  text: Buffer;
  /** Some of it is no longer held. */
  truncated: boolean;
}

/** A place in a pane's text: a line's number, and a count of UTF-8 bytes into that line. */
export interface TextPosition {
  line: number;
  byte: number;
}

/** One command that a shell with marks has run. */
export interface JournalEntry extends Omit<JournalCommand, 'pane'> {
  /** Where its output lies. It has no end while it runs. */
  start: TextPosition;
  end: TextPosition | null;
  /** Some of its output was erased, or printed over while it was on the screen. */
  overwritten: boolean;
  /** The line in which it ended, if that has no line end. bash draws its prompt over such a line. */
  lastLine?: string;
}

/** The modes that decide how a key or a paste is encoded. */
export interface InputModes {
  applicationCursor: boolean;
  bracketedPaste: boolean;
  /** LNM: Enter sends CR LF. */
  newline: boolean;
  kittyFlags: number;
  modifyOtherKeys: number;
}

/** How a terminal tells the marks of the pane's own shell from those that anything else prints. */
export interface PaneShell {
  /** What Everpane's script puts in its marks. No save holds it. */
  secret?: string;
  /**
   * For a shell without that script: whether the mark that is being parsed comes from a job. One
   * that `mayBeLate` is of a kind that the shell itself could have sent just before the job began.
   */
  jobIsPrinting?(mayBeLate: boolean): boolean;
}

export interface ReadOptions {
  /** Also the lines that a program has cleared. */
  all?: boolean;
}

export type TerminalEvent =
  | { type: 'title' }
  | { type: 'cwd' }
  | { type: 'bell' }
  | { type: 'progress' }
  /** A program wants to read the clipboard. A client's terminal that is sent `query` answers as input. */
  | { type: 'clipboardRead'; query: string }
  /** OSC 9, 99 or 777. Progress reports, which share OSC 9, are not notifications. */
  | { type: 'notification'; message: string }
  /** The history has been erased, by Everpane's Clear or by a program's. */
  | { type: 'erased' }
  /** This and the next two come only from the pane's own shell. */
  | { type: 'prompt' }
  | { type: 'commandStarted' }
  | {
      type: 'commandFinished';
      commandLine: string | undefined;
      exitCode: number | undefined;
      /** Just what the command printed, as text. It is valid only during the event. */
      output(): CommandOutput;
    };

/** Each call is made synchronously, from inside `write`. */
export interface TerminalListener {
  /**
   * Gated output, which ends on a boundary, is valid UTF-8 and may be kept. It comes before the
   * screen parses it, so that echo waits for nothing and `clientPosition()` is the state before it.
   */
  output(chunk: Buffer): void;
  /** The answer to a query, for the program's input. */
  reply(data: string): void;
  event(event: TerminalEvent): void;
}

/**
 * What a client's terminal holds after seeing the stream up to some chunk. Cheap to take.
 */
export type ClientPosition = object;

/**
 * How much of the history a holder of saves has. `{ line, resizes: 0 }` is always a safe way to say
 * "the lines before this one".
 */
export interface SavePoint {
  line: number;
  /** How many resizes there had been since the terminal was made. */
  resizes: number;
}

/** A pane's terminal as plain escape sequences, so that any later release can read it. */
export interface SavedTerminal {
  size: Size;
  /** The oldest line held, hidden or not. Stored lines before it were trimmed or erased, and must go. */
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
  /** Everything from line `to` on: all of an unfinished line, both screens and the modes. */
  screen: Buffer;
  /** Opaque state to store beside the screen: the floor and the journal. Release 0.1.0 had none. */
  durable?: Buffer;
}

export interface TerminalSave extends SavedTerminal {
  durable: Buffer;
  /** Opaque state that makes a restore exact even inside a sequence. It must not go on disk. */
  live: Buffer;
  /** Oldest first. An image is the same object in every save. They must not go on disk. */
  images: PlacedImage[];
  /** What to pass to the next `save`. */
  point: SavePoint;
}

/** A save, or several put together, whose history may start later than it once did. */
export type RestorableTerminal = Omit<SavedTerminal, 'first'> &
  Partial<Pick<TerminalSave, 'live' | 'images'>>;

/** One pane's screen and history. It does no I/O, and owns no timer. */
export interface TerminalModel {
  readonly size: Size;
  readonly title: string;
  /** The directory that the shell last reported. */
  readonly cwd: string | undefined;
  readonly phase: ShellPhase;
  /** The running command exactly as typed, if that is known and the shell's history may have it. */
  readonly commandLine: string | undefined;
  /**
   * Whether a whole prompt is showing, and if so whether anything stands after it. That is not known
   * on the alternate screen, where a program that is killed leaves its shell.
   */
  readonly promptLine: 'none' | 'empty' | 'typed' | 'onAlternate';
  /** The text between the prompt's end and the cursor. Unless it is `whole`, it begins with the screen. */
  readonly promptText: { text: string; whole: boolean };
  /** Set while Everpane's script runs in the shell. */
  readonly script: ScriptState | undefined;
  /** The shell has run `exec`, and no marks have come since. */
  readonly shellWasReplaced: boolean;
  readonly bracketedPaste: boolean;
  readonly inputModes: InputModes;
  readonly progress: Progress | undefined;
  /** What programs have said of themselves with OSC 7501. */
  readonly statusReports: Pick<StatusReports, 'current' | 'commandEnded' | 'clear'>;
  /** The program has asked to be told when the terminal gains or loses the focus. */
  readonly wantsFocusReports: boolean;
  /** A snapshot would draw images, so a client that has just become able to show them needs one. */
  readonly hasImages: boolean;
  /** How many resizes have wrapped the cursor's line anew. xterm.js cuts that line's rows instead. */
  readonly cursorLineRewraps: number;
  /** The same as `textRange().screen`, and cheap enough to read after every write. */
  readonly screenLine: number;
  /** The number of the line that the normal screen's cursor is on. */
  readonly cursorLine: number;
  /** The index that the journal will give the next command. */
  readonly nextCommandIndex: number;

  /**
   * Gates and parses raw output before it returns. The caller may then reuse `data`. `at` is when
   * the program printed it, in milliseconds since 1970.
   */
  write(data: Buffer, at?: number): void;
  /** Like `write`, but it stops after some milliseconds of costly sequences. Returns the bytes taken. */
  writeSome(data: Buffer, at?: number): number;
  resize(size: Size): void;
  /** It may reply, to a program that has asked to be told of a new theme. */
  setAppearance(appearance: Appearance): void;
  setHistoryLimits(limits: HistoryLimits): void;
  /** Whether a program's clear only hides the history. Turning it off erases what is hidden. */
  setKeepCleared(keep: boolean): void;
  followShell(shell: PaneShell): void;
  /** Another shell has taken the process in which the script ran. Its command ends, with no status. */
  shellReplaced(): void;
  /** Says what is about to be entered at this prompt, and the command that the journal is to have for it. */
  expectCommand(typed: string, given: string): void;
  /**
   * Does what the editor's Clear does, by way of `output`, and erases the history and the journal.
   * On the alternate screen it clears only that screen, as the editor does, and gives false.
   */
  clear(): boolean;
  /** Readies the terminal for another program: normal screen, default modes, divider lines. */
  startOver(divider: string): void;

  /**
   * Rebuilds this terminal on one of the same size, whatever state that is in, with at most
   * `lines` of history. Here and below, each buffer ends on a boundary and is at most 64 KB
   * unless a single sequence is longer.
   */
  snapshot(lines: number): Buffer[];
  clientPosition(): ClientPosition;
  /**
   * Brings a terminal from `since` to now without resetting it: at most `lines` of the history
   * that it missed, then a repaint. From the current position it is a plain repaint. After a
   * resize its scrollback is replaced, since it has moved rows there by itself, unless it is a
   * `complete` reader, which must not be sent old lines again.
   */
  catchUp(since: ClientPosition, lines: number, complete?: boolean): Buffer[];
  /**
   * Paints today's screen on a terminal that is at `since`, and leaves the history that it missed to
   * a `catchUp` from the new `position`. Gives nothing if that would not come out as one catch-up does.
   */
  preview(since: ClientPosition): { paint: Buffer[]; position: ClientPosition } | undefined;
  /** Paints the part of the screen around the cursor, and the modes, on a terminal of any size. */
  fitted(size: Size): Buffer[];

  textRange(options?: ReadOptions): TextRange;
  /** Lines `from` to `to` as UTF-8, each ended by a line feed, stopping soon after `maxBytes`. */
  text(
    from: number,
    to: number,
    maxBytes: number,
    options?: ReadOptions,
  ): { from: number; next: number; data: Buffer };
  /** The visible screen in the same form, without trailing empty lines. */
  screenText(): Buffer;

  /** Whole lines of the history in their stored form, hidden ones too. `plainText` reads them. */
  encodedLines(from: number, maxBytes: number): { from: number; next: number; data: Buffer[] };

  /** The journal, oldest first. */
  commands(): JournalEntry[];
  /** What a command printed, or has printed so far, also if a program has cleared it since. */
  commandOutput(index: number): CommandOutput | undefined;

  /** The history since a point, or since a line, and all else. It changes nothing. */
  save(since?: SavePoint | number): TerminalSave;
  /** Loads whole stored lines into a new terminal. Each call, and then `restore`, goes on from the last. */
  preloadHistory(from: number, lines: Buffer[]): void;
  /** Loads a save into a new terminal, keeping its line numbers. The listener hears nothing. */
  restore(saved: RestorableTerminal): void;
  dispose(): void;
}

export type { PlacedImage };
