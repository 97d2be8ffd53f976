import * as vscode from 'vscode';
import type { AttachmentItem } from '../../client';
import { TerminalLink } from '../../client/terminal-link';
import { printable } from '../../protocol/text';
import { Owner, until } from '../disposables';
import { Presence } from './presence';
import { Viewport } from './viewport';

/** Ends synchronized output and the kitty keyboard protocol, so a message shows and Enter is Enter. */
const PLAIN_MODES = '\x1b[?2026l\x1b[=0u\x1b[0m';

/**
 * The editor cuts its writes before a command's start mark that ends in BEL, and at the cut reads
 * the command line off the screen. In a replay, later lines are there already, and would become part
 * of the command. With the other terminator it keeps the command line that the shell reported.
 */
function keepCommandLines(replay: string): string {
  return replay.replaceAll('33;C\x07', '33;C\x1b\\');
}

export interface DisplayListener {
  write(text: string): void;
  input(data: Buffer): void;
  /** Something that the backend should know has changed. */
  changed(): void;
  /** The terminal came on screen for the first time. */
  shown(): void;
  focused(): void;
}

/** The editor's side of a terminal, from `open` to `close`. */
export class Display extends Owner {
  private readonly lifetime = new AbortController();
  private readonly entered = this.own(new vscode.EventEmitter<void>());
  private enters = 0;
  private replaying = false;

  readonly signal = this.lifetime.signal;
  readonly link: TerminalLink;
  readonly viewport: Viewport;
  readonly presence: Presence;
  /** The terminal has replied to a first question. */
  answered = false;
  /** It has shown some of its pane. */
  painted = false;

  constructor(
    dimensions: vscode.TerminalDimensions | undefined,
    private readonly listener: DisplayListener,
  ) {
    super();
    this.link = this.own(
      new TerminalLink({
        write: (data) =>
          listener.write(this.replaying ? keepCommandLines(data.toString()) : data.toString()),
        input: (data) => this.input(data),
        focus: (focused) => this.focus(focused),
      }),
    );
    this.viewport = this.own(new Viewport(this.link, dimensions));
    this.presence = this.own(new Presence(() => listener.changed()));
    this.listen(this.viewport.onDidChange);
    this.own(this.viewport.onDidShow(() => listener.shown()));
    void this.link.drained().then(() => {
      this.answered = true;
      listener.changed();
    });
  }

  /** Counts an event as a change, for as long as the terminal is open. */
  listen(event: vscode.Event<unknown>): void {
    this.own(event(() => this.listener.changed()));
  }

  show(item: AttachmentItem): Promise<void> | undefined {
    this.painted ||= item.type === 'output';
    if (['snapshot', 'skip', 'live'].includes(item.type)) this.replaying = item.type !== 'live';
    return this.link.show(item);
  }

  /** Writes a line in the style of the editor's own messages. The next snapshot erases it. */
  say(message: string): void {
    this.listener.write(`${PLAIN_MODES}\r\n\x1b[7m * \x1b[0m ${printable(message)}\r\n`);
  }

  /** Waits for Enter, and gives true, or for the condition. */
  async enterOr(condition: () => unknown, events: vscode.Event<unknown>[]): Promise<boolean> {
    const before = this.enters;
    const pressed = (): boolean => this.enters > before;
    await until(() => pressed() || condition(), [this.entered.event, ...events], this.signal);
    return pressed();
  }

  override dispose(): void {
    this.lifetime.abort();
    super.dispose();
  }

  private input(data: Buffer): void {
    this.listener.input(data);
    if (data.length !== 1 || data.toString() !== '\r') return;
    this.enters++;
    this.entered.fire();
  }

  private focus(focused: boolean): void {
    if (!this.presence.setFocused(focused)) return;
    this.viewport.check();
    if (focused) this.listener.focused();
    else this.listener.changed();
  }
}
