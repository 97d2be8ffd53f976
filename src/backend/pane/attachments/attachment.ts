import type {
  AttachmentNotice,
  AttachmentUpdate,
  SessionVariables,
} from '../../../protocol/attachment';
import type { Params } from '../../../protocol/methods';
import type { Links } from '../../../protocol/pane';
import { type Appearance, type Size, sameSize } from '../../../protocol/terminal';
import type { TerminalModel } from '../../terminal/types';
import { type AttachmentSink, type FeedReader, OutputFeed } from './output-feed';

/** Repaints for a terminal of another size than the pane's come at about a screen's frame rate. */
const FITTED_PAINT_MS = 30;

/** Dragging a panel's edge gives sizes faster than this. */
const RESIZE_SETTLE_MS = 250;

export type AttachmentOptions = Omit<Params<'attach'>, 'pane' | 'channel' | 'inputSentAt'>;

/**
 * `exact` is the program's own output. That would be garbled on a terminal of another size, which
 * is `fitted` with repaints instead.
 */
type View = 'none' | 'exact' | 'fitted' | 'ended';

/** The backend's side of one attachment: what the client has said about itself, and what it is shown. */
export class Attachment implements FeedReader {
  readonly mayLease: boolean;
  readonly mayType: boolean;
  readonly exclusive: boolean;
  readonly complete: boolean;
  readonly wantsPosition: boolean;
  readonly previews: boolean;
  readonly session: SessionVariables | undefined;
  /** Nothing until its terminal has a real size. */
  size: Size | undefined;
  appearance: Appearance | undefined;
  links: Links = {};
  lines = Infinity;
  looking = false;

  private readonly defer: boolean;
  private readonly readsClipboard: boolean;
  private readonly feed: OutputFeed;
  private readonly fromLine: number | undefined;
  private view: View = 'none';
  private paintWanted = false;
  private paintTimer: NodeJS.Timeout | undefined;
  /** The terminal's `cursorLineRewraps` before the resizes for which a repaint is due. */
  private rewrapsBefore: number | undefined;

  constructor(
    private readonly terminal: TerminalModel,
    options: AttachmentOptions,
    readonly sink: AttachmentSink,
  ) {
    ({ mayLease: this.mayLease, mayType: this.mayType, defer: this.defer } = options);
    ({ exclusive: this.exclusive, complete: this.complete } = options);
    ({ fromLine: this.fromLine, session: this.session } = options);
    this.readsClipboard = options.mayType && options.readsClipboard === true;
    this.previews = options.previews === true && !options.complete;
    this.wantsPosition = options.inputStream !== undefined;
    this.feed = new OutputFeed(terminal, this, sink);
  }

  apply(update: AttachmentUpdate): void {
    this.size = update.size ?? this.size;
    this.lines = update.lines ?? this.lines;
    this.looking = update.looking ?? this.looking;
    this.links = update.links ?? this.links;
    const showedImages = showsImages(this.appearance);
    if (update.appearance) this.appearance = { ...this.appearance, ...update.appearance };
    // The editor loads its image add-on after the tab is shown, and so after the first snapshot.
    const missedImages = !showedImages && showsImages(this.appearance) && this.terminal.hasImages;
    // A client that gives `fromLine` keeps its scrollback, and would show the history twice.
    if (missedImages && this.fromLine === undefined && this.view === 'exact' && !this.complete)
      this.feed.snapshot();
    if (update.size && this.view === 'fitted') this.paintAfter(FITTED_PAINT_MS);
  }

  /** Chooses the view again, once the pane's size and this client's are both up to date. */
  review(): void {
    const before = this.view;
    if (before === 'ended' || (this.defer && !this.size)) return;
    this.view = this.fits(this.terminal.size) ? 'exact' : 'fitted';
    if (this.view === before) return;
    this.cancelPaint();
    if (before === 'none') this.feed.snapshot(this.fromLine);
    else if (this.view === 'exact') this.feed.snapshot();
    if (this.view === 'fitted') this.paint();
  }

  /** Called before the terminal parses the chunk. */
  output(chunk: Buffer): void {
    if (this.view === 'exact') this.feed.push(chunk);
    else if (this.view === 'fitted' && !this.paintTimer) this.paintAfter(FITTED_PAINT_MS);
  }

  /** Passes on a program's request for the clipboard. The client's terminal answers it as input, or not at all. */
  askClipboard(query: string): void {
    if (this.readsClipboard && this.view === 'exact') this.feed.push(Buffer.from(query));
  }

  /** Called before the terminal takes the size. */
  resizing(size: Size): void {
    if (this.view === 'fitted') this.paintAfter(FITTED_PAINT_MS);
    if (this.view !== 'exact' || !this.fits(size)) return;
    this.feed.push({ type: 'resize', size });
    if (!this.size || this.complete) return;
    // The client's terminal took the size before we did, so output may have wrapped differently.
    this.rewrapsBefore ??= this.terminal.cursorLineRewraps;
    this.paintAfter(RESIZE_SETTLE_MS);
  }

  acknowledge(bytes: number): void {
    this.feed.acknowledge(bytes);
    if (this.paintWanted && this.feed.ready) this.paint();
  }

  /** Sends what is still owed, and then the notice. */
  end(notice: AttachmentNotice): void {
    if (this.view === 'fitted') this.paint();
    this.stop();
    this.feed.end(notice);
  }

  /** Follows the terminal no further. */
  stop(): void {
    this.cancelPaint();
    this.feed.stop();
    this.view = 'ended';
  }

  private fits(size: Size): boolean {
    return !this.size || this.complete || sameSize(this.size, size);
  }

  private paintAfter(delay: number): void {
    clearTimeout(this.paintTimer);
    this.paintTimer = setTimeout(() => {
      this.paintTimer = undefined;
      if (this.feed.ready) this.paint();
      else this.paintWanted = true;
    }, delay);
  }

  private paint(): void {
    this.paintWanted = false;
    const { terminal, size, rewrapsBefore } = this;
    this.rewrapsBefore = undefined;
    // If the client's screen begins at another row than ours, a repaint loses rows or repeats them.
    const shifted = rewrapsBefore !== undefined && rewrapsBefore !== terminal.cursorLineRewraps;
    if (this.view === 'fitted' && size) this.feed.paint(terminal.fitted(size), size);
    else if (shifted && this.fromLine === undefined) this.feed.snapshot();
    else this.feed.paint(terminal.catchUp(terminal.clientPosition(), 0), terminal.size);
  }

  private cancelPaint(): void {
    clearTimeout(this.paintTimer);
    this.paintTimer = undefined;
    this.paintWanted = false;
    this.rewrapsBefore = undefined;
  }
}

function showsImages({ abilities }: Appearance = {}): boolean {
  return Boolean(abilities?.sixelColors || abilities?.kittyGraphics);
}
