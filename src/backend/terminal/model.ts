import type {
  Appearance,
  HistoryLimits,
  ShellPhase,
  Size,
  TextRange,
} from '../../protocol/terminal';
import { Answers } from './answers';
import { fitted } from './fitted';
import { Flood } from './flood';
import { Gate } from './gate';
import { reflow } from './reflow';
import { replay, seenNothing, type Replay, type Seen } from './replay';
import { clearSequence, startOverSequence } from './resets';
import { LIVE_ROWS, Scrollback, type Position } from './scrollback';
import { Shell } from './shell';
import { loadLines } from './stored';
import { outputSince, readText, screenText, textRange } from './text';
import type { Checkpoint, SavedTerminal, TerminalListener, TerminalModel } from './types';
import { Xterm } from './xterm';

/** A full reset, and then what xterm.js or other terminals leave out of one. */
const RESET = Buffer.from(
  '\x1bc\x1b[3J\x1b[?25h\x1b[20l\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07',
);
/** Each save repeats the unfinished line, so only this many rows of an endless one are kept. */
const SAVED_UNFINISHED_ROWS = 2000;

const DEAF: TerminalListener = { output() {}, reply() {}, event() {} };

interface Point extends Seen {
  top: Position;
  clears: number;
  reflows: number;
}

export class Terminal implements TerminalModel {
  size: Size;
  title = '';
  private readonly xterm: Xterm;
  private readonly gate: Gate;
  private readonly scrollback: Scrollback;
  private readonly flood: Flood;
  private readonly shell: Shell;
  private readonly answers: Answers;
  /** The lowest line that a resize has taken back out of the history since the last save. */
  private unsettledFrom = Infinity;
  private rang = false;

  constructor(
    options: { size: Size; history: HistoryLimits },
    private listener: TerminalListener,
  ) {
    this.size = { cols: options.size.cols, rows: options.size.rows };
    const xterm = (this.xterm = new Xterm(this.size, LIVE_ROWS));
    this.scrollback = new Scrollback(xterm, options.history);
    this.flood = new Flood(xterm, this.scrollback);
    this.answers = new Answers(xterm, (data) => this.listener.reply(data));
    this.shell = new Shell(xterm, this.scrollback.marks, {
      event: (event) => this.listener.event(event),
      outputSince: (start) => outputSince(xterm, this.scrollback, start),
    });
    this.gate = new Gate(xterm, {
      output: (chunk) => this.emit(chunk),
      query: (sequence) => {
        this.flood.settle();
        this.answers.answer(sequence);
      },
    });
    xterm.events.onBell(() => {
      if (!this.rang) this.listener.event({ type: 'bell' });
      this.rang = true;
    });
    xterm.events.onTitleChange((title) => {
      if (title === this.title) return;
      this.title = title;
      this.listener.event({ type: 'title' });
    });
  }

  get cwd(): string | undefined {
    return this.shell.cwd;
  }
  get phase(): ShellPhase {
    return this.shell.replaced ? 'none' : this.shell.phase;
  }
  get commandLine(): string | undefined {
    return this.shell.phase === 'command' ? this.shell.command.line : undefined;
  }
  get promptLine(): TerminalModel['promptLine'] {
    this.flood.settle();
    return this.shell.promptLine;
  }
  get bracketedPaste(): boolean {
    return this.xterm.modes.bracketedPaste;
  }

  write(data: Buffer): void {
    this.rang = false;
    this.gate.write(data);
  }

  resize({ cols, rows }: Size): void {
    if (cols === this.size.cols && rows === this.size.rows) return;
    this.size = { cols, rows };
    this.flood.settle();
    reflow(this.xterm, this.scrollback, this.size);
    this.unsettledFrom = Math.min(this.unsettledFrom, this.scrollback.history.line);
  }

  setAppearance(appearance: Appearance): void {
    this.answers.appearance = { ...this.answers.appearance, ...appearance };
  }

  setHistoryLimits(limits: HistoryLimits): void {
    this.flood.settle();
    this.scrollback.history.setLimits(limits);
  }

  clear(): void {
    this.flood.settle();
    if (!this.xterm.onAlternate) return this.emit(Buffer.from(clearSequence(this.xterm)));
    // A full-screen program keeps its picture, which has to be painted again afterwards.
    const repaint = this.replay(this.seen(), this.lastRows(0), 'scrollback');
    for (const chunk of repaint) this.emit(chunk);
  }

  startOver(divider: string): void {
    this.flood.settle();
    const wasRunning = this.shell.phase === 'command';
    this.gate.reset();
    this.shell.reset();
    const text = startOverSequence(this.xterm, this.answers.palette, divider);
    this.emit(Buffer.from(wasRunning ? `\x1b]633;D\x07${text}` : text));
    this.shell.reset();
  }

  snapshot(lines: number): Buffer[] {
    this.flood.settle();
    return [RESET, ...this.replay(seenNothing(this.xterm), this.lastRows(lines), 'nothing')];
  }

  checkpoint(): Checkpoint {
    const { clears, reflows } = this.scrollback;
    const top = this.scrollback.top(this.flood.peek().scrolled);
    return { ...this.seen(), top, clears, reflows } satisfies Point;
  }

  catchUp(since: Checkpoint, lines: number, complete = false): Buffer[] {
    this.flood.settle();
    const point = since as Point;
    const { history, clears, reflows, frozen } = this.scrollback;
    const start = this.lastRows(lines);
    const resized = point.reflows !== reflows;
    if (point.clears !== clears || (resized && !complete))
      return this.replay(point, start, 'scrollback');
    const { top } = point;
    let { offset = history.end } = top;
    let row = top.offset === undefined ? top.row - frozen : 0;
    if (resized) {
      const line = top.line ?? Infinity;
      offset = line > history.line ? history.end : history.offsetOf(line);
      row = line > history.line ? this.xterm.normal.ybase : 0;
    }
    const later = { offset: Math.max(offset, start.offset), row: Math.max(row, start.row) };
    return this.replay(point, later, 'rows');
  }

  fitted(size: Size): Buffer[] {
    this.flood.settle();
    return fitted(this.xterm, size);
  }

  textRange(): TextRange {
    this.flood.settle();
    return textRange(this.xterm, this.scrollback);
  }

  text(from: number, to: number, maxBytes: number): { from: number; next: number; data: Buffer } {
    this.flood.settle();
    return readText(this.xterm, this.scrollback, { from, to, maxBytes });
  }

  screenText(): Buffer {
    this.flood.settle();
    return screenText(this.xterm);
  }

  save(wanted: number): SavedTerminal {
    this.flood.settle();
    const { history } = this.scrollback;
    const { first, line: to, lineStart } = history;
    const from = Math.max(first, Math.min(wanted, this.unsettledFrom, to));
    this.unsettledFrom = Infinity;
    const lately =
      lineStart < history.end ? history.offsetOfLast(SAVED_UNFINISHED_ROWS, this.xterm.cols) : 0;
    const start = { offset: Math.max(lineStart, lately), row: 0 };
    const screen = Buffer.concat(this.replay(seenNothing(this.xterm), start, 'nothing'));
    const lines = history.slice(history.offsetOf(from), lineStart);
    return { size: this.size, first, from, history: lines, to, screen };
  }

  restore(saved: Omit<SavedTerminal, 'first'>): void {
    const { listener } = this;
    this.listener = DEAF;
    try {
      this.resize(saved.size);
      this.scrollback.history.restartAt(saved.from);
      loadLines(this.scrollback.history, saved.history);
      this.gate.write(saved.screen);
      this.gate.reset();
      this.unsettledFrom = Infinity;
    } finally {
      this.listener = listener;
    }
  }

  dispose(): void {
    this.listener = DEAF;
    this.scrollback.history.clear();
    this.xterm.dispose();
  }

  private emit(chunk: Buffer): void {
    this.listener.output(chunk);
    this.flood.write(chunk);
  }

  private seen(): Seen {
    const { topRowWrapped, pen } = this.flood.peek();
    return {
      screen: { ...this.xterm.state, pen },
      topRowWrapped,
      title: this.title,
      palette: this.answers.palette,
      properties: this.shell.properties,
      command: this.shell.command,
      markCount: this.scrollback.marks.count,
    };
  }

  /** Where a replay with at most `lines` above the screen begins. */
  private lastRows(lines: number): Pick<Replay, 'offset' | 'row'> {
    const { history } = this.scrollback;
    const { cols, normal } = this.xterm;
    const wanted = Math.min(lines, history.lineLimit);
    if (wanted <= 0) return { offset: history.end, row: normal.ybase };
    const live = this.scrollback.lineOfRow(normal.ybase) - history.line;
    return { offset: history.offsetOfLast(Math.max(0, wanted - live), cols), row: 0 };
  }

  private replay(
    from: Seen,
    start: Pick<Replay, 'offset' | 'row'>,
    erase: Replay['erase'],
  ): Buffer[] {
    const { xterm, scrollback } = this;
    return replay({ xterm, scrollback, from, to: this.seen(), ...start, erase });
  }
}
