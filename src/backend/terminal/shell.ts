import type { ShellPhase } from '../../protocol/terminal';
import type { Mark, Marks } from './marks';
import { charsAt } from './rows';
import type { TerminalEvent, TerminalModel } from './types';
import type { Xterm } from './xterm';

/** The OSC numbers under which a mark can come. */
export const MARK_CODES = [7, 9, 133, 633, 1337];
/** A prompt with its command has about ten marks, and the editor knows six properties. */
const MAX_KEPT = 64;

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

export interface ShellListener {
  event(event: TerminalEvent): void;
  outputSince(start: Mark): { text: Buffer; truncated: boolean };
}

/** Undoes the escaping of the editor's scripts. */
function unescape(value: string): string {
  return value.replace(/\\(?:\\|x([\da-f]{2}))/gi, (_, hex?: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : '\\',
  );
}

/** Shells differ in whether they escape a path, so a stray `%` stands for itself. */
function unpercent(value: string): string {
  return value.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
}

function directoryIn(code: number, data: string): string | undefined {
  const after = (pattern: RegExp): string => pattern.exec(data)?.[1] ?? '';
  if (code === 7) return unpercent(after(/^file:\/\/[^/]*(\/.*)/s)).replace(/^\/(?=[a-z]:)/i, '');
  if (code === 9) return after(/^9;"?(.*?)"?$/s);
  if (code === 633) return unescape(after(/^P;Cwd=([^;]*)/));
  return code === 1337 ? after(/^CurrentDir=(.*)/s) : undefined;
}

/** Follows what the shell and its programs say about themselves. */
export class Shell {
  phase: ShellPhase = 'none';
  cwd: string | undefined;
  command: Command = { marks: [] };
  /** The last report of each kind that stays in force. Checkpoints share it, so it is replaced. */
  properties: ReadonlyMap<string, string> = new Map();

  constructor(
    private readonly xterm: Xterm,
    private readonly marks: Marks,
    private readonly listener: ShellListener,
  ) {
    for (const code of [...MARK_CODES, 777])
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
    const { lines, ybase, x, y } = this.xterm.normal;
    const row = lines.get(ybase + y);
    const end = this.promptEnd;
    return end?.row === row && end.x === x && !charsAt(row, x).trim() ? 'empty' : 'typed';
  }

  private get promptEnd(): Mark | undefined {
    return this.command.marks.findLast(({ text }) => /^\x1b\][16]33;B/.test(text));
  }

  /** bash cannot report a line that it keeps out of its history, but the screen shows it. */
  private typedLine(): string | undefined {
    const shown = this.promptEnd && this.listener.outputSince(this.promptEnd);
    return shown?.truncated === false ? /^(.+)\n$/.exec(shown.text.toString())?.[1] : undefined;
  }

  /** Forgets the shell, which has ended. */
  reset(): void {
    this.phase = 'none';
    this.command = { marks: [] };
    this.properties = new Map();
  }

  private handle(code: number, data: string): void {
    const text = `\x1b]${code};${data}\x07`;
    const [kind = '', ...rest] = data.split(';');
    const cwd = directoryIn(code, data);
    if (cwd) return this.changeDirectory(cwd, text);
    if (code === 777 && kind === 'notify') return this.notify(rest.filter(Boolean).join(': '));
    if (code === 9 && kind === '4') return this.keep('progress', text);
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
      if (this.command.start) this.command = { marks: [] };
      // A prompt that is drawn again takes the place of the last.
      const stale = this.command.marks.find((mark) => mark.text === text);
      if (stale) this.marks.remove((mark) => mark === stale);
      this.command.marks = this.command.marks.filter((mark) => mark !== stale);
    }
    const { command } = this;
    const mark = this.place(text);
    if (command.marks.length < MAX_KEPT || kind === 'D') command.marks.push(mark);
    if (kind === 'E' && code === 633) command.line = unescape(rest[0] ?? '');
    else if (kind === 'C' && !command.start) {
      const line = rest.find((option) => option.startsWith('cmdline_url='));
      command.line ??= line && unpercent(line.slice(line.indexOf('=') + 1));
      if (code === 633) command.line ??= this.typedLine();
      command.start = mark;
      this.phase = 'command';
      this.listener.event({ type: 'commandStarted' });
    } else if (kind === 'D') this.finish(rest[0] ?? '');
    else if (kind === 'A' || kind === 'B') {
      this.phase = 'prompt';
      // Some shells that use OSC 133 never mark the prompt's end.
      if (command.prompted || (kind === 'A' && code === 633)) return;
      command.prompted = true;
      this.listener.event({ type: 'prompt' });
    }
  }

  private finish(status: string): void {
    const { start, line } = this.command;
    this.command = { marks: [] };
    this.phase = 'prompt';
    if (!start) return;
    this.listener.event({
      type: 'commandFinished',
      commandLine: line,
      exitCode: /^-?\d{1,10}$/.test(status) ? Number(status) : undefined,
      output: () => this.listener.outputSince(start),
    });
  }

  private changeDirectory(cwd: string, text: string): void {
    this.place(text);
    this.keep('cwd', text);
    if (cwd === this.cwd) return;
    this.cwd = cwd;
    this.listener.event({ type: 'cwd' });
  }

  private notify(message: string): void {
    if (message) this.listener.event({ type: 'notification', message });
  }

  private keep(key: string, text: string): void {
    const known = this.properties.get(key);
    if (known !== text && (known || this.properties.size < MAX_KEPT))
      this.properties = new Map(this.properties).set(key, text);
  }

  private place(text: string): Mark {
    const { lines, ybase, x, y } = this.xterm.normal;
    return this.marks.add(text, this.xterm.onAlternate ? undefined : lines.get(ybase + y), x);
  }
}
