import type { Progress } from '../../protocol/pane';
import {
  sameSize,
  type Appearance,
  type HistoryLimits,
  type ShellPhase,
  type Size,
  type TextRange,
} from '../../protocol/terminal';
import { Gate } from './gate/gate';
import { reflow } from './history/reflow';
import { ScreenWithHistory } from './history/screen-with-history';
import { readEncodedLines, readText, screenText, textRange } from './history/text';
import { ImageTracker } from './images/image-tracker';
import type { TerminalParts } from './save/live-state';
import { loadLines } from './save/load-history';
import { restoreTerminal, saveTerminal } from './save/save';
import { SavePoints } from './save/save-points';
import { QueryResponder } from './answers/query-responder';
import { cutCommandOutput } from './shell-integration/journal';
import { ShellTracker } from './shell-integration/shell-tracker';
import { catchUpStart, snapshotStart, type PositionDetails } from './snapshot/catch-up';
import { blankClientState, currentClientState, type ClientState } from './snapshot/client-state';
import { croppedView } from './snapshot/cropped-view';
import { replay } from './snapshot/replay';
import { FULL_RESET, clearSequence, startOverSequence } from './snapshot/resets';
import type {
  ClientPosition,
  CommandOutput,
  InputModes,
  JournalEntry,
  PaneShell,
  ReadOptions,
  RestorableTerminal,
  SavePoint,
  TerminalListener,
  TerminalModel,
  TerminalSave,
} from './types';

const NO_LISTENER: TerminalListener = { output() {}, reply() {}, event() {} };

/**
 * Our screen gets this in place of an image. Like the image in a client's terminal, it keeps a
 * combining mark that follows from joining the character before.
 */
const NUL = Buffer.of(0);

/** Only a client's terminal can answer it. */
const CLIPBOARD_READ = /^\x1b\]52;[cpqs0-7]*;\?(\x07|\x1b\\)$/;

export interface TerminalOptions {
  size: Size;
  history: HistoryLimits;
  /** See `setKeepCleared`. It is on by default. */
  keepCleared?: boolean;
}

/** Wires the parts together. `TerminalModel` documents each member. */
export class Terminal implements TerminalModel, TerminalParts {
  size: Size;
  readonly gate: Gate;
  readonly screen: ScreenWithHistory;
  readonly shell: ShellTracker;
  readonly responder: QueryResponder;
  readonly images: ImageTracker;
  private readonly savePoints = new SavePoints();
  /** A write with many bells reports one. */
  private rang = false;

  constructor(
    { size, history, keepCleared = true }: TerminalOptions,
    private listener: TerminalListener,
  ) {
    this.size = { cols: size.cols, rows: size.rows };
    this.screen = new ScreenWithHistory(this.size, history);
    this.responder = new QueryResponder(
      () => this.screen.settled().xterm,
      (data) => this.listener.reply(data),
    );
    this.shell = new ShellTracker(
      this.screen,
      (event) => this.listener.event(event),
      (sequence) => this.emit(Buffer.from(sequence)),
    );
    this.images = new ImageTracker(this.screen, this.responder, {
      output: (sequence) => {
        this.listener.output(Buffer.from(sequence));
        this.screen.write(NUL);
      },
      reply: (data) => this.listener.reply(data),
    });
    this.gate = new Gate(this.screen, {
      output: (chunk) => this.emit(chunk),
      query: (query) => {
        if (CLIPBOARD_READ.test(query)) this.listener.event({ type: 'clipboardRead', query });
        else this.responder.answer(query);
      },
      image: (sequence) => this.images.take(sequence),
      scriptMark: (data) => this.shell.handleScriptMark(data),
    });
    this.setKeepCleared(keepCleared);
    this.screen.settled().xterm.events.onBell(() => {
      if (!this.rang) this.listener.event({ type: 'bell' });
      this.rang = true;
    });
  }

  get title(): string {
    return this.shell.title;
  }
  get cwd(): string | undefined {
    return this.shell.commands.state.cwd;
  }
  get phase(): ShellPhase {
    return this.shell.phase;
  }
  get commandLine(): string | undefined {
    return this.shell.commands.state.running?.line;
  }
  get promptLine(): TerminalModel['promptLine'] {
    return this.shell.commands.promptLine;
  }
  get promptText(): TerminalModel['promptText'] {
    return this.shell.commands.promptText;
  }
  get script(): TerminalModel['script'] {
    return this.shell.commands.state.script;
  }
  get shellWasReplaced(): boolean {
    const { replaced, running } = this.shell.commands.state;
    return this.phase === 'none' && (replaced === true || running !== undefined);
  }
  get progress(): Progress | undefined {
    return this.shell.progress;
  }
  get statusReports(): TerminalModel['statusReports'] {
    return this.shell.statusReports;
  }
  get wantsFocusReports(): boolean {
    return this.clientState().screen.modes.focusReports;
  }
  get nextCommandIndex(): number {
    return this.shell.commands.journal.nextIndex;
  }
  get screenLine(): number {
    return this.screen.topLine;
  }
  get cursorLine(): number {
    const { xterm, scrollback } = this.screen.settled();
    return scrollback.lineOfRow(xterm.normal.ybase + xterm.normal.y);
  }
  get hasImages(): boolean {
    return this.images.placed.length > 0;
  }
  get cursorLineRewraps(): number {
    return this.screen.settled().scrollback.cursorLineRewraps;
  }
  get bracketedPaste(): boolean {
    return this.inputModes.bracketedPaste;
  }
  get inputModes(): InputModes {
    const { modes, onAlternate, normal, alternate } = this.clientState().screen;
    return {
      applicationCursor: modes.cursorKeys,
      bracketedPaste: modes.bracketedPaste,
      newline: modes.newline,
      kittyFlags: (onAlternate ? alternate : normal).keyboard.at(-1)!,
      modifyOtherKeys: modes.otherKeys,
    };
  }

  write(data: Buffer, at = Date.now()): void {
    while (data.length) data = data.subarray(this.writeSome(data, at));
  }

  writeSome(data: Buffer, at = Date.now()): number {
    this.rang = false;
    this.shell.commands.outputTime = at;
    return this.gate.write(data.subarray(0, this.screen.affordableLength(data)));
  }

  resize({ cols, rows }: Size): void {
    if (sameSize({ cols, rows }, this.size)) return;
    this.size = { cols, rows };
    // Line editors turn on bracketed paste, also in a shell without marks or on another machine.
    const editing = this.shell.phase === 'prompt' || this.bracketedPaste;
    this.savePoints.resized(reflow(this.screen.settled(), this.size, editing));
  }

  setAppearance(appearance: Appearance): void {
    this.responder.setAppearance(appearance);
  }

  setHistoryLimits(limits: HistoryLimits): void {
    this.screen.settled().scrollback.history.setLimits(limits);
  }

  setKeepCleared(keep: boolean): void {
    const { scrollback } = this.screen.settled();
    scrollback.keepCleared = keep;
    if (!keep) scrollback.history.dropBefore(scrollback.history.firstShown);
  }

  followShell(shell: PaneShell): void {
    this.shell.paneShell = shell;
  }

  shellReplaced(): void {
    this.shell.shellReplaced();
  }

  expectCommand(typed: string, given: string): void {
    this.shell.commands.state.expected = { typed, given };
  }

  clear(): boolean {
    this.emit(Buffer.from(clearSequence(this.screen.settled().xterm)));
    const { xterm, scrollback } = this.screen.settled();
    this.images.clear(xterm.onAlternate);
    if (xterm.onAlternate) return false;
    scrollback.history.erase();
    this.shell.commands.journal.erase({ line: scrollback.history.line, byte: 0 });
    this.shell.cleared(true);
    return true;
  }

  startOver(divider: string): void {
    const hasMarks = this.shell.command.marks.length > 0;
    this.gate.reset();
    this.shell.reset();
    const text = startOverSequence(this.screen.settled().xterm, this.responder.palette, divider);
    // To the editor, all that follows the end of a command is part of the next prompt.
    this.emit(Buffer.from(hasMarks ? `${text}\x1b]633;D\x07` : text));
    this.shell.reset();
  }

  snapshot(lines: number): Buffer[] {
    const screen = this.screen.settled();
    const [from, to] = [blankClientState(screen.xterm), this.clientState()];
    return [
      FULL_RESET,
      ...replay({
        ...screen,
        images: this.images.placed,
        from,
        to,
        ...snapshotStart(screen, lines),
      }),
    ];
  }

  clientPosition(): ClientPosition {
    const { clears, reflows } = this.screen.counts;
    const top = this.screen.trackTopRow();
    return { ...this.clientState(), top, clears, reflows } satisfies PositionDetails;
  }

  catchUp(since: ClientPosition, lines: number, complete = false): Buffer[] {
    const screen = this.screen.settled();
    const from = since as PositionDetails;
    const start = catchUpStart(screen, from, lines, complete);
    return replay({
      ...screen,
      images: this.images.placed,
      from,
      to: this.clientState(),
      ...start,
    });
  }

  preview(since: ClientPosition): ReturnType<TerminalModel['preview']> {
    const screen = this.screen.settled();
    const [from, to] = [since as PositionDetails, this.clientState()];
    const { marks, clears, reflows } = this.screen.counts;
    const isOnlyText =
      from.markCount === marks && from.clears === clears && from.reflows === reflows;
    // Making the top row a continuation would move the marks that the client has on its screen.
    if (!isOnlyText || this.hasImages || from.topRowWrapped || to.topRowWrapped) return undefined;
    const start = { ...snapshotStart(screen, 0), erase: 'rows' } as const;
    return {
      paint: replay({ ...screen, images: [], from, to, ...start }),
      position: { ...from, ...to },
    };
  }

  fitted(size: Size): Buffer[] {
    return croppedView(this.screen.settled().xterm, this.clientState().screen, size);
  }

  textRange({ all = false }: ReadOptions = {}): TextRange {
    return textRange(this.screen.settled(), all);
  }

  text(
    from: number,
    to: number,
    maxBytes: number,
    { all = false }: ReadOptions = {},
  ): ReturnType<TerminalModel['text']> {
    return readText(this.screen.settled(), { from, to, maxBytes, all });
  }

  screenText(): Buffer {
    return screenText(this.screen.settled().xterm);
  }

  encodedLines(from: number, maxBytes: number): ReturnType<TerminalModel['encodedLines']> {
    return readEncodedLines(this.screen.settled(), from, maxBytes);
  }

  commands(): JournalEntry[] {
    return this.shell.commands.journal.list(this.screen.settled().scrollback.history.firstHeld);
  }

  commandOutput(index: number): CommandOutput | undefined {
    const entry = this.commands().find((each) => each.index === index);
    if (!entry) return undefined;
    const to = entry.end ? entry.end.line + 1 : Infinity;
    return cutCommandOutput(entry, this.text(entry.start.line, to, Infinity, { all: true }));
  }

  save(since: SavePoint | number = 0): TerminalSave {
    const point = typeof since === 'number' ? { line: since, resizes: 0 } : since;
    this.screen.settled();
    const options = {
      size: this.size,
      state: this.clientState(),
      since: this.savePoints.firstMissing(point),
    };
    const saved = saveTerminal(this, options);
    return { ...saved, point: this.savePoints.at(saved.to) };
  }

  preloadHistory(from: number, lines: Buffer[]): void {
    loadLines(this.screen.settled().scrollback.history, from, lines);
  }

  restore(saved: RestorableTerminal): void {
    const { listener } = this;
    this.listener = NO_LISTENER;
    try {
      this.size = { cols: saved.size.cols, rows: saved.size.rows };
      restoreTerminal(this, saved);
      this.setKeepCleared(this.screen.settled().scrollback.keepCleared);
    } finally {
      this.listener = listener;
    }
  }

  dispose(): void {
    this.listener = NO_LISTENER;
    const { xterm, scrollback } = this.screen.settled();
    scrollback.history.erase();
    xterm.dispose();
  }

  private emit(chunk: Buffer): void {
    this.listener.output(chunk);
    this.screen.write(chunk);
  }

  private clientState(): ClientState {
    return currentClientState(this.screen, this.shell, this.responder.palette);
  }
}
