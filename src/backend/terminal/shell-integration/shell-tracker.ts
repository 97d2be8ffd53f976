import { isDeepStrictEqual } from 'node:util';
import type { Progress } from '../../../protocol/pane';
import type { ShellPhase } from '../../../protocol/terminal';
import type { Mark } from '../history/marks';
import type { ScreenWithHistory } from '../history/screen-with-history';
import { charsAt } from '../screen/xterm/cells';
import type { TerminalEvent, TerminalModel } from '../types';
import { TextLocator, outputSince, unfinishedLine } from './command-output';
import { Journal } from './journal';
import { KittyNotifications } from './kitty-notifications';
import { LeftoverModes } from './leftover-modes';
import { directoryIn, percentDecode, progressAfter, unescape } from './reports';

/** The OSC numbers under which shells and programs report. */
const REPORT_CODES = [7, 9, 99, 133, 633, 777, 1337];
/** A prompt with its command has about ten marks, and the editor knows six properties. */
const MAX_KEPT = 64;

const CONTINUED = '\x1b]633;G\x07';
/** Our bash start-up file sends this when the editor's script will report only part of the line. */
const LINE_IS_PARTIAL = '\x1b]633;E;\x07';

/** `exec` with a program, as against a redirection, also in the form that `run` types it. */
const EXEC = /^\s*(eval ')?exec\s+[^\s\d<>&{]/;

/** The marks from one end of a command to the next: a prompt, and what was run from it. */
export interface Command {
  marks: Mark[];
  prompted?: boolean;
  line?: string;
  /** Where its output begins, once it runs. */
  start?: Mark;
}

/** Follows what the shell and its programs say about themselves. */
export class ShellTracker {
  phase: ShellPhase = 'none';
  title = '';
  cwd: string | undefined;
  command: Command = { marks: [] };
  /** The last report of each kind that stays in force. Client positions share it, so it is replaced. */
  properties: ReadonlyMap<string, string> = new Map();
  progress: Progress | undefined;
  readonly kittyNotifications = new KittyNotifications();
  readonly leftoverModes: LeftoverModes;
  readonly journal = new Journal();
  /** When the output that is being parsed was printed, in milliseconds since 1970. */
  outputTime = 0;
  private readonly locator = new TextLocator();

  constructor(
    private readonly screen: ScreenWithHistory,
    private readonly emit: (event: TerminalEvent) => void,
  ) {
    const { xterm } = screen.settled();
    this.leftoverModes = new LeftoverModes(xterm);
    xterm.events.onTitleChange((title) => {
      if (title === this.title) return;
      this.title = title;
      emit({ type: 'title' });
    });
    for (const code of REPORT_CODES)
      xterm.parser.registerOscHandler(code, (data) => {
        this.handle(code, data);
        return true;
      });
  }

  /** The shell has given its process to another program, so no mark will end this command. */
  get replaced(): boolean {
    return this.phase === 'command' && EXEC.test(this.command.line ?? '');
  }

  get promptLine(): TerminalModel['promptLine'] {
    if (this.phase !== 'prompt' || !this.command.prompted) return 'none';
    const { normal, onAlternate } = this.screen.settled().xterm;
    if (onAlternate) return 'onAlternate';
    const { lines, ybase, x, y } = normal;
    const row = lines.get(ybase + y);
    const end = this.promptEnd;
    return end?.row === row && end.x === x && !charsAt(row, x).trim() ? 'empty' : 'typed';
  }

  private get promptEnd(): Mark | undefined {
    return this.command.marks.findLast(({ text }) => /^\x1b\][16]33;B/.test(text));
  }

  /** bash cannot report a line that it keeps out of its history, but the screen shows it. */
  private typedLine(): string | undefined {
    const { marks } = this.command;
    const end = this.promptEnd;
    if (!end) return undefined;
    // Each further line of a command follows a continuation prompt, which the mark G ends.
    const starts = [
      end,
      ...marks.slice(marks.indexOf(end)).filter(({ text }) => text === CONTINUED),
    ];
    const shown = starts.map((mark) => outputSince(this.screen.settled(), mark));
    const texts = shown.map(({ text }) => text.toString());
    const complete = shown.every(({ truncated }) => !truncated) && /^.*\n$/.test(texts.at(-1)!);
    return (complete && texts.map((text) => text.split('\n', 1)[0]).join('\n')) || undefined;
  }

  /** Forgets the shell, which has ended. */
  reset(): void {
    this.phase = 'none';
    this.command = { marks: [] };
    this.properties = new Map();
    this.setProgress(undefined);
    this.cutOffCommand();
  }

  /** Ends the journal's running command, whose end the shell will never report. */
  private cutOffCommand(): void {
    this.leftoverModes.commandEnded();
    this.journal.end(this.locator.outputEnd(this.screen.settled()));
  }

  private handle(code: number, data: string): void {
    const text = `\x1b]${code};${data}\x07`;
    const [kind = '', ...rest] = data.split(';');
    const cwd = directoryIn(code, data);
    if (cwd) return this.changeDirectory(cwd, text);
    if (code === 99) return this.notify(this.kittyNotifications.add(data));
    if (code === 777 && kind === 'notify') return this.notify(rest.filter(Boolean).join(': '));
    if (code === 9 && kind === '4') return this.setProgress(progressAfter(this.progress, data));
    // ConEmu's other commands also begin with a number.
    if (code === 9) return /^\d+(;|$)/.test(data) ? undefined : this.notify(data);
    if (code === 633 && kind === 'P') return this.keep(`P${rest[0]?.split('=')[0]}`, text);
    // Whatever else comes as OSC 633 is the shell's environment, which must not be kept.
    if ((code === 633 || code === 1337) && kind === 'SetMark') this.place(text);
    else if ((code === 633 || code === 133) && /^[A-I]$/.test(kind))
      this.advance(code, kind, rest, text);
  }

  private advance(code: number, kind: string, rest: string[], text: string): void {
    if (kind === 'A' || kind === 'B') {
      if (this.command.start) {
        this.command = { marks: [] };
        this.cutOffCommand();
      }
      // A prompt that is drawn again takes the place of the last.
      const stale = this.command.marks.find((mark) => mark.text === text);
      if (stale) this.screen.settled().scrollback.marks.remove((mark) => mark === stale);
      this.command.marks = this.command.marks.filter((mark) => mark !== stale);
    }
    const { command } = this;
    const mark = this.place(text);
    if (command.marks.length < MAX_KEPT || kind === 'D') command.marks.push(mark);
    if (kind === 'E' && code === 633) command.line = unescape(rest[0] ?? '');
    else if (kind === 'C' && !command.start) {
      const line = rest.find((option) => option.startsWith('cmdline_url='));
      command.line ??= line && percentDecode(line.slice(line.indexOf('=') + 1));
      const doubted = command.marks.some(({ text }) => text === LINE_IS_PARTIAL);
      if (code === 633 && (doubted || command.line === undefined))
        command.line = this.typedLine() ?? command.line;
      command.start = mark;
      this.phase = 'command';
      this.leftoverModes.commandStarted();
      this.recordStart(command.line);
      this.emit({ type: 'commandStarted' });
    } else if (kind === 'D') this.finish(rest[0] ?? '');
    else if (kind === 'A' || kind === 'B') {
      this.phase = 'prompt';
      // Some shells that use OSC 133 never mark the prompt's end.
      if (command.prompted || (kind === 'A' && code === 633)) return;
      command.prompted = true;
      this.emit({ type: 'prompt' });
    }
  }

  private recordStart(line: string | undefined): void {
    const screen = this.screen.settled();
    const start = this.locator.cursor(screen);
    const command = {
      commandLine: line ?? null,
      cwd: this.cwd ?? null,
      startedAt: this.outputTime,
      start,
    };
    this.journal.begin(command, screen.scrollback.history.firstHeld);
  }

  private finish(status: string): void {
    const { start, line } = this.command;
    this.command = { marks: [] };
    this.phase = 'prompt';
    if (!start) return;
    const exitCode = /^-?\d{1,10}$/.test(status) ? Number(status) : undefined;
    const screen = this.screen.settled();
    this.journal.end(this.locator.outputEnd(screen), {
      endedAt: this.outputTime,
      exitCode: exitCode ?? null,
      ...unfinishedLine(screen),
    });
    this.leftoverModes.commandEnded();
    // The editor, too, takes a command's progress away when the command ends.
    this.setProgress(undefined);
    this.emit({
      type: 'commandFinished',
      commandLine: line,
      exitCode,
      output: () => outputSince(this.screen.settled(), start),
    });
  }

  private changeDirectory(cwd: string, text: string): void {
    this.place(text);
    this.keep('cwd', text);
    if (cwd === this.cwd) return;
    this.cwd = cwd;
    this.emit({ type: 'cwd' });
  }

  private setProgress(progress: Progress | undefined): void {
    if (isDeepStrictEqual(progress, this.progress)) return;
    this.progress = progress;
    this.emit({ type: 'progress' });
  }

  private notify(message: string): void {
    if (message) this.emit({ type: 'notification', message });
  }

  private keep(key: string, text: string): void {
    const known = this.properties.get(key);
    if (known !== text && (known || this.properties.size < MAX_KEPT))
      this.properties = new Map(this.properties).set(key, text);
  }

  private place(text: string): Mark {
    const { xterm, scrollback } = this.screen.settled();
    const { lines, ybase, x, y } = xterm.normal;
    return scrollback.marks.add(text, xterm.onAlternate ? undefined : lines.get(ybase + y), x);
  }
}
