import { setTimeout as delay } from 'node:timers/promises';
import type { Appearance, AttachmentItem, AttachmentUpdate } from '../../client';
import { TerminalLink } from '../../client/terminal-link';
import { DEFAULT_SIZE, sameSize } from '../../protocol/terminal';
import { RawTerminal, terminalSize } from './raw-terminal';
import { TerminalChanges } from './terminal-changes';

/** A terminal that has not answered by now, even over a bad connection, never will. */
const ANSWER_TIMEOUT_MS = 3000;

/** On the way out, a first answer is waited for only while the question is this fresh. */
const FIRST_ANSWER_MS = 300;

/** On the way out, how long a terminal may take over the output that it has been sent. */
const FINAL_FLUSH_MS = 3000;

const NO_FOCUS_REPORTS = '\x1b[?1004l';

export interface DisplayListener {
  input(data: Buffer): void;
  update(update: AttachmentUpdate): void;
  hangUp(): void;
}

/** The user's terminal while it shows a pane. It is given back as it was found. */
export class Display {
  private readonly terminal: RawTerminal;
  private readonly link: TerminalLink;
  private readonly changes: TerminalChanges;
  private readonly openedAt = performance.now();
  /** Set once the terminal has answered, or has had its time. */
  private appearance: Appearance | undefined;
  private snapshots = 0;
  private resetIsNext = false;
  /** What is left of a repaint that was made for a size which the terminal no longer has. */
  private staleBytes = 0;

  constructor(listener: DisplayListener) {
    this.terminal = new RawTerminal({
      data: (data) => this.link.receive(data),
      resize: () => listener.update({ size: terminalSize() }),
      hangUp: () => {
        this.link.dispose();
        listener.hangUp();
      },
    });
    this.changes = new TerminalChanges(this.terminal.write);
    this.changes.saveTitle();
    this.link = new TerminalLink({
      write: this.terminal.write,
      input: (data) => listener.input(data),
      focus: (looking) => listener.update({ looking }),
      // The backend tells the program, once it has the new colours.
      themeChanged: () => {
        void this.link.askAppearance().then((appearance) => listener.update({ appearance }));
      },
      patienceMs: ANSWER_TIMEOUT_MS,
    });
    void this.link.askAppearance().then((appearance) => {
      this.appearance = appearance;
      listener.update({ appearance });
    });
    process.on('exit', this.restore);
  }

  /** If the terminal is behind, gives a promise of its catching up. */
  show(item: AttachmentItem): Promise<void> | undefined {
    if (item.type === 'snapshot') {
      this.resetIsNext = true;
      this.staleBytes = 0;
    }
    if (item.type === 'inputFailed') this.terminal.write('\x07');
    if (item.type === 'repaint' && !sameSize(item.size, terminalSize() ?? item.size))
      this.staleBytes = item.bytes;
    if (item.type !== 'output') return this.link.show(item);
    if (this.staleBytes > 0) return void (this.staleBytes -= item.data.length);
    if (this.resetIsNext) return this.resetScreen();
    const answered = this.link.show(item);
    this.changes.record(item.data);
    // Until it is known to answer, the terminal is paced only by how fast it reads.
    return (this.appearance && answered) ?? this.terminal.flushed();
  }

  /** Says whether the terminal took everything. If it has stalled, writes are still pending. */
  async close(): Promise<boolean> {
    process.off('exit', this.restore);
    this.restore();
    const deadline = delay(FINAL_FLUSH_MS, false, { ref: false });
    const fresh = Math.max(0, this.openedAt + FIRST_ANSWER_MS - performance.now());
    // An answer that came after we had gone would be typed into the user's shell.
    await Promise.race([
      this.restoreColors(),
      this.appearance ? deadline : delay(fresh, false, { ref: false }),
    ]);
    const flushed = await Promise.race([this.terminal.flushed(), deadline]);
    this.link.dispose();
    this.terminal.close();
    return flushed !== false;
  }

  /** Stands in for a snapshot's reset, which would erase the user's own scrollback. */
  private resetScreen(): undefined {
    const size = terminalSize() ?? DEFAULT_SIZE;
    this.resetIsNext = false;
    this.changes.undo(size);
    // What the user had on the screen scrolls off it. An earlier picture of the pane is erased.
    if (this.snapshots++ === 0) this.terminal.write(`\r${'\n'.repeat(size.rows)}`);
    this.terminal.write(`\x1b[H${'\x1b[2K\x1b[B'.repeat(size.rows)}\x1b[H`);
    // The link has to hear that the program's focus reports are off.
    void this.link.show({ type: 'output', data: Buffer.from(NO_FOCUS_REPORTS) });
  }

  private readonly restore = (): void => {
    this.changes.undo(terminalSize() ?? DEFAULT_SIZE);
    this.changes.restoreTitle();
    this.terminal.write(`${NO_FOCUS_REPORTS}\r\n\x1b[J`);
  };

  /** Resetting a colour gives the theme's, so one that the user had set over it is set again. */
  private async restoreColors(): Promise<void> {
    if (!this.changes.recolored) return this.link.drained();
    const now = colorsIn(await this.link.askAppearance());
    for (const [name, color] of colorsIn(this.appearance ?? {}))
      if (color && color !== now.get(name)) this.terminal.write(`\x1b]${name};${color}\x07`);
  }
}

/** Each colour, under the name by which it is set. */
function colorsIn(appearance: Appearance): Map<string, string | undefined> {
  const { foreground, background, cursor, palette = [] } = appearance;
  return new Map([
    ...[foreground, background, cursor].map((color, index) => [`${10 + index}`, color] as const),
    ...palette.map((color, index) => [`4;${index}`, color] as const),
  ]);
}
