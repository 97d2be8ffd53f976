import { setTimeout as delay } from 'node:timers/promises';
import type { AttachmentItem, Size } from '../../client';
import { TerminalLink } from '../../client/terminal-link';
import { printable } from '../../common/text';
import { sameSize } from '../../protocol/terminal';
import { DisposableStore } from '../disposables';
import type { EditorWindow } from './editor-window';
import { MouseEncoding, USE_SGR_MOUSE } from './mouse-encoding';
import { type SizeListener, SizeTracker } from './size-tracker';

/** Ends synchronized output and the kitty keyboard protocol, so a message shows and Enter is Enter. */
const PLAIN_MODES = '\x1b[?2026l\x1b[=0u\x1b[0m';

/**
 * The editor cuts its writes before a command's start mark that ends in BEL, and at the cut reads
 * the command line off the screen (terminalInstance.ts, `_onProcessData`). In a replay, later lines
 * are there already, and would become part of the command. With the other terminator it keeps the
 * command line that the shell reported.
 */
function keepCommandLines(replay: string): string {
  return replay.replaceAll('33;C\x07', '33;C\x1b\\');
}

/** A list of private modes being switched on or off, or a full reset. */
const MODE_SWITCH = /\x1b(?:\[\?([\d;]*)([hl])|c)/g;

const LINE_FEED = 0x0a;

/**
 * The editor loads its image add-on some time after drawing a terminal, and no event says when. The
 * terminal is asked after each of these pauses. Without the GPU the add-on never comes.
 */
const IMAGE_ADDON_PAUSES_MS = [500, 1000, 2000, 4000, 8000, 16_000];

/** A terminal that has the focus gets its first screen sooner than this, unless the backend is away. */
const FIRST_SCREEN_MS = 5000;

/** Pacing can pause only between two writes, and the whole editor waits while xterm parses one. */
const LINES_PER_WRITE = 500;

export interface ScreenListener extends SizeListener {
  write(text: string): void;
  /** Keys, pastes, and reports that the program asked for. */
  input(data: Buffer): void;
  focused(): void;
  /** A repaint or snapshot was drawn at a size that it was not made for. Only a new snapshot mends that. */
  garbled(): void;
}

/** The editor's xterm behind one Pseudoterminal, from `open` to `close`. */
export class TerminalScreen extends DisposableStore {
  private readonly lifetime = new AbortController();
  private readonly terminal: TerminalLink;
  private readonly mouse = new MouseEncoding();
  private firstScreenShown!: () => void;
  private readonly firstScreen = new Promise<void>((resolve) => (this.firstScreenShown = resolve));
  private inReplay = false;
  private holdsLease = false;
  /** How many runs of `awaitImageAddon` have not ended. */
  private imageAddonWaits = 0;
  /** What the snapshot that is arriving was made for. */
  private snapshotSize: Size | undefined;
  /** The repaint that is arriving, with the bytes of it that are still to come. */
  private repaint: { size: Size; bytes: number; isStale: boolean } | undefined;

  /** Aborts when the editor closes the terminal. */
  readonly signal = this.lifetime.signal;
  readonly sizes: SizeTracker;
  /** The terminal has replied to a first question. */
  hasAnswered = false;
  hasShownOutput = false;
  /** The program has asked for pastes to be marked. */
  bracketsPastes = false;
  isOnAlternate = false;
  /** As last reported. */
  hasFocus = false;

  constructor(
    private readonly window: EditorWindow,
    private readonly listener: ScreenListener,
    initialSize: Size | undefined,
  ) {
    super();
    this.terminal = this.own(
      new TerminalLink({
        write: (data) =>
          listener.write(this.inReplay ? keepCommandLines(data.toString()) : data.toString()),
        input: (data) => {
          const input = this.mouse.forProgram(data);
          if (input.length > 0) listener.input(input);
        },
        focus: (focused) => this.setFocus(focused),
        // The backend tells the program of the change, once it has the new colours.
        themeChanged: () => void this.sizes.askAppearance(),
      }),
    );
    listener.write(USE_SGR_MOUSE);
    const drawn = (): void => {
      listener.drawn();
      void this.awaitImageAddon();
    };
    this.sizes = this.own(new SizeTracker(this.terminal, { ...listener, drawn }, initialSize));
    this.on([window.onDidChangeAppearance], () => {
      void this.sizes.askAppearance();
      void this.awaitImageAddon();
    });
    this.on([window.onDidChangeLayout], () => this.isDrawn || this.sizes.check());
    this.on([window.onDidMoveFocus], () => this.resumeReports());
  }

  /** It has been on screen. */
  get isDrawn(): boolean {
    return this.sizes.isDrawn;
  }

  /** It has the focus, and would say so if it lost it. */
  get isSurelyFocused(): boolean {
    return this.hasFocus && this.terminal.reportsFocus;
  }

  /** The settings ask for images, and the terminal may have learnt to show them since it was asked. */
  get mayHaveImageAddon(): boolean {
    return this.imageAddonWaits > 0 && !this.sizes.appearance?.abilities?.sixelColors;
  }

  /** Asks the terminal about itself, and calls back once `isDrawn` is up to date. */
  async refresh(answered?: () => void): Promise<void> {
    await this.sizes.askIfDrawn();
    answered?.();
    this.hasAnswered = !this.signal.aborted;
    this.listener.changed();
  }

  /** Give it everything that the terminal sends. */
  receive(data: string): void {
    if (data) this.terminal.receive(Buffer.from(data));
  }

  /** Give it every item of an attachment, and wait for it before reading the next. */
  show(item: AttachmentItem): Promise<void> | undefined {
    if (item.type === 'output') return this.showInPieces(item.data);
    if (item.type === 'repaint')
      this.repaint = { ...item, isStale: !sameSize(item.size, this.sizes.reported) };
    if (item.type === 'lease') this.holdsLease = item.held;
    if (item.type === 'snapshot') [this.repaint, this.snapshotSize] = [undefined, item.size];
    if (item.type === 'live' && this.snapshotSize) {
      this.firstScreenShown();
      // Without the lease the sizes may well differ, and a new snapshot comes when they agree.
      void this.verifySize(this.snapshotSize, () => this.holdsLease);
      this.snapshotSize = undefined;
    }
    if (['snapshot', 'skip', 'live'].includes(item.type)) this.inReplay = item.type !== 'live';
    return this.terminal.show(item);
  }

  /** Returns once the terminal has dealt with everything that it was sent. */
  drained(): Promise<void> {
    return this.terminal.drained();
  }

  /** Returns once the terminal has been sent its pane's screen, or has waited for that in vain. */
  untilCurrent(): Promise<unknown> {
    return Promise.race([this.firstScreen, delay(FIRST_SCREEN_MS, undefined, { ref: false })]);
  }

  /** Writes a line in the style of the editor's own messages. The next snapshot erases it. */
  say(message: string): void {
    this.listener.write(`${PLAIN_MODES}\r\n\x1b[7m * \x1b[0m ${printable(message)}\r\n`);
  }

  /**
   * Keeps the terminal from sending anything unasked, until `resumeReports`. The editor takes
   * whatever a terminal sends for typing, and starts command navigation again from the last line
   * (markNavigationAddon.ts, `activate`).
   */
  pauseReports(): void {
    this.terminal.pauseFocusReports();
    this.listener.changed();
  }

  resumeReports(): void {
    this.terminal.resumeFocusReports();
  }

  override dispose(): void {
    this.lifetime.abort();
    super.dispose();
  }

  /** The gate lets no line feed through inside a sequence, so a probe can follow any piece. */
  private async showInPieces(output: Buffer): Promise<void> {
    for (let [start, end] = [0, 0]; start < output.length && !this.signal.aborted; start = end) {
      for (let lines = 0; lines < LINES_PER_WRITE && end < output.length; lines++)
        end = output.indexOf(LINE_FEED, end) + 1 || output.length;
      await this.showOutput({ type: 'output', data: output.subarray(start, end) });
    }
  }

  private showOutput(item: AttachmentItem & { type: 'output' }): Promise<void> | undefined {
    const { repaint } = this;
    this.hasShownOutput = true;
    if (repaint) repaint.bytes -= item.data.length;
    if (repaint && repaint.bytes <= 0) this.repaint = undefined;
    if (repaint?.isStale) return undefined;
    this.observeModes(item.data);
    const caughtUp = this.terminal.show(item);
    if (this.mouse.observe(item.data)) this.listener.write(USE_SGR_MOUSE);
    if (repaint && !this.repaint) void this.verifySize(repaint.size);
    return caughtUp;
  }

  private observeModes(output: Buffer): void {
    for (const [, list, letter] of output.toString('latin1').matchAll(MODE_SWITCH)) {
      const affects = (mode: string): boolean => list?.split(';').includes(mode) ?? true;
      if (affects('2004')) this.bracketsPastes = letter === 'h';
      if (['47', '1047', '1049'].some(affects)) this.isOnAlternate = letter === 'h';
    }
  }

  /** The terminal can change its size while a picture is on its way, before the editor reports that. */
  private async verifySize(expected: Size, matters = (): boolean => true): Promise<void> {
    const size = await this.terminal.askSize();
    if (size && !sameSize(size, expected) && matters())
      this.sizes.whenSettled(() => this.listener.garbled());
  }

  private async awaitImageAddon(): Promise<void> {
    if (!this.window.showsImages) return;
    this.imageAddonWaits++;
    for (const ms of IMAGE_ADDON_PAUSES_MS) {
      await delay(ms, undefined, { ref: false });
      if (this.signal.aborted || !this.mayHaveImageAddon) break;
      await this.sizes.askAppearance();
    }
    this.imageAddonWaits--;
  }

  private setFocus(focused: boolean): void {
    const gained = focused && !this.hasFocus;
    this.hasFocus = focused;
    if (gained) this.listener.focused();
    this.listener.changed();
  }
}
