import { Debounce } from '../../../common/debounce';
import { ACK_STEP_BYTES, type AttachmentNotice, WINDOW_BYTES } from '../../../protocol/attachment';
import { type Size, sameSize } from '../../../protocol/terminal';
import type { ClientPosition, TerminalModel } from '../../terminal/types';

/** How far a client may lag before it skips ahead. An ordinary burst fits. */
const BACKLOG_BYTES = 1024 * 1024;

/** A reader of every line would lose some by a skip, once the history has moved on. */
const COMPLETE_BACKLOG_BYTES = 16 * BACKLOG_BYTES;

/** Live output that has been sent must be drawn, however soon a flood makes it worthless. */
const LIVE_WINDOW_BYTES = 2 * ACK_STEP_BYTES;

/** During a flood, a backlog only delays the prompt after Ctrl+C. */
const FLOODED_BACKLOG_BYTES = 16 * 1024;

/** A flood is over once nothing has been skipped for this long. */
const FLOOD_MS = 1000;

/** After a skip, the client is brought up to date once the output pauses this long. */
const PAUSE_MS = 10;

/**
 * While a flood goes on, the client gets the screen at least this often. One that takes previews gets
 * the history only at the longer interval, since drawing that would take a core from the flood.
 */
const REFRESH_MS = { screen: 100, history: 1000 };

/** Holding a chunk costs about this much besides its bytes, which matters for tiny ones. */
const CHUNK_OVERHEAD_BYTES = 128;

type Item = Buffer | AttachmentNotice;

/** The terminal as it was before some item of the stream. */
interface StreamPoint {
  position: ClientPosition;
  screenLine: number;
}

export interface AttachmentSink {
  output(data: Buffer): void;
  notice(notice: AttachmentNotice): void;
}

export interface FeedReader {
  /** How many lines of history its terminal holds. */
  readonly lines: number;
  /** It reads every line, so `lines` does not limit it. */
  readonly complete: boolean;
  /** During a flood it would rather have the screen alone, and the history later. */
  readonly previews: boolean;
  /** It may attach again after a break, and so is told how far the output has scrolled. */
  readonly wantsPosition: boolean;
}

/**
 * Sends one attachment its stream, as fast as the client acknowledges it. It never slows the
 * program: what a client is too slow for is dropped, and made up for from the terminal's history.
 */
export class OutputFeed {
  /** Goes out whole, and first. */
  private replay: Item[] = [];
  /** Live items that wait for the window, each with the state of the terminal before it. */
  private backlog: { item: Item; before: StreamPoint }[] = [];
  private backlogBytes = 0;
  /** Where the client will stand once the replay is out, if the backlog has been dropped. */
  private skippedFrom: StreamPoint | undefined;
  private lastSkip = -Infinity;
  /** When the client last had all the history, and when output last came that it did not get. */
  private behindSince = 0;
  private lastDropped = -Infinity;
  private readonly catchUpDelay = new Debounce(PAUSE_MS, () => this.pump());
  private inFlight = 0;
  private ended = false;
  private sentSize: Size | undefined;
  private sentLine: number | undefined;
  /** The notice that ends the stream, while it waits for the rest to go out. */
  private last: AttachmentNotice | undefined;

  constructor(
    private readonly terminal: TerminalModel,
    private readonly reader: FeedReader,
    private readonly sink: AttachmentSink,
  ) {}

  /** Whether the client has been sent everything, and has room for more. */
  get ready(): boolean {
    return this.inFlight < this.window && !this.waiting;
  }

  /** Starts the stream afresh, from the terminal as it is now, with no history before `fromLine`. */
  snapshot(fromLine = 0): void {
    this.dropBacklog(undefined);
    const { terminal } = this;
    const start: Item = { type: 'snapshot', size: terminal.size };
    const unseen = fromLine > 0 ? Math.max(0, terminal.screenLine - fromLine) : Infinity;
    this.replay = [start, ...terminal.snapshot(Math.min(this.lines, unseen)), { type: 'live' }];
    this.pump();
  }

  /** To be called before the terminal takes in the same output or size. */
  push(item: Item): void {
    if (this.skippedFrom) return this.delayCatchUp();
    // The limit rises with time. An item that is too large to send now must not then be left to wait.
    const limit = this.backlogLimit;
    if (this.ready && backlogCost(item) <= limit) {
      // By then the terminal has taken the item in.
      if (this.reader.wantsPosition) queueMicrotask(this.sendPosition);
      return this.send(item);
    }
    const before = {
      position: this.terminal.clientPosition(),
      screenLine: this.terminal.screenLine,
    };
    this.backlog.push({ item, before });
    this.backlogBytes += backlogCost(item);
    if (this.backlogBytes <= limit) return;
    this.dropBacklog(this.backlog[0]?.before);
    this.lastSkip = this.behindSince = performance.now();
    this.delayCatchUp();
  }

  /** Sends a repaint, made for a terminal of this size, in place of any live items that still wait. */
  paint(paint: Buffer[], size: Size): void {
    this.dropBacklog(undefined);
    const bytes = paint.reduce((sum, { length }) => sum + length, 0);
    this.replay.push({ type: 'repaint', size, bytes }, ...paint);
    this.pump();
  }

  /** No more items will be pushed. */
  stop(): void {
    this.catchUpDelay.cancel();
  }

  /** Sends this notice after all else. */
  end(notice: AttachmentNotice): void {
    this.last = notice;
    this.pump();
  }

  acknowledge(bytes: number): void {
    this.inFlight = Math.max(0, this.inFlight - bytes);
    this.pump();
  }

  private get lines(): number {
    return this.reader.complete ? Infinity : this.reader.lines;
  }

  private get waiting(): boolean {
    return this.replay.length > 0 || this.backlog.length > 0 || this.skippedFrom !== undefined;
  }

  private get window(): number {
    return this.reader.complete || this.replay.length > 0 ? WINDOW_BYTES : LIVE_WINDOW_BYTES;
  }

  private get backlogLimit(): number {
    if (this.reader.complete) return COMPLETE_BACKLOG_BYTES;
    return performance.now() - this.lastSkip < FLOOD_MS ? FLOODED_BACKLOG_BYTES : BACKLOG_BYTES;
  }

  private dropBacklog(skippedFrom: StreamPoint | undefined): void {
    this.backlog = [];
    this.backlogBytes = 0;
    this.skippedFrom = skippedFrom;
  }

  private delayCatchUp(): void {
    if (this.reader.complete) return;
    this.lastDropped = performance.now();
    if (this.lastDropped - this.lastSkip < REFRESH_MS.screen) this.catchUpDelay.restart();
  }

  private pump(): void {
    while (this.waiting && this.inFlight < this.window) {
      if (this.replay.length === 0 && this.skippedFrom) {
        if (this.catchUpDelay.pending) break;
        if (!this.preview(this.skippedFrom)) this.catchUp(this.skippedFrom.position);
      }
      const live = this.replay.length === 0 ? this.backlog.shift() : undefined;
      if (live) this.backlogBytes -= backlogCost(live.item);
      const item = live?.item ?? this.replay.shift();
      if (item) this.send(item);
    }
    this.sendPosition();
    const { last } = this;
    if (!last || this.waiting) return;
    this.last = undefined;
    this.ended = true;
    this.sink.notice(last);
  }

  private readonly sendPosition = (): void => {
    if (!this.reader.wantsPosition || this.ended || this.replay.length > 0) return;
    const line =
      (this.backlog[0]?.before ?? this.skippedFrom)?.screenLine ?? this.terminal.screenLine;
    if (line !== this.sentLine) this.sink.notice({ type: 'position', line });
    this.sentLine = line;
  };

  /** Sends only the screen, if the flood goes on. Says whether it did. */
  private preview(skippedFrom: StreamPoint): boolean {
    const now = performance.now();
    if (!this.reader.previews) return false;
    const goesOn = !this.last && now - this.lastDropped < REFRESH_MS.screen;
    if (!goesOn || now - this.behindSince > REFRESH_MS.history) return false;
    const preview = this.terminal.preview(skippedFrom.position);
    if (!preview) return false;
    this.replay = [{ type: 'skip' }, ...preview.paint, { type: 'live' }];
    this.skippedFrom = { ...skippedFrom, position: preview.position };
    this.lastSkip = now;
    this.catchUpDelay.restart(REFRESH_MS.screen);
    return true;
  }

  private catchUp(since: ClientPosition): void {
    const { size } = this.terminal;
    const resized: Item[] =
      this.sentSize && sameSize(size, this.sentSize) ? [] : [{ type: 'resize', size }];
    const missed = this.terminal.catchUp(since, this.lines, this.reader.complete);
    this.replay = [...resized, { type: 'skip' }, ...missed, { type: 'live' }];
    this.skippedFrom = undefined;
    this.lastSkip = performance.now();
  }

  private send(item: Item): void {
    if (Buffer.isBuffer(item)) {
      this.inFlight += item.length;
      this.sink.output(item);
    } else {
      if (item.type === 'snapshot' || item.type === 'resize') this.sentSize = item.size;
      this.sink.notice(item);
    }
  }
}

function backlogCost(item: Item): number {
  return CHUNK_OVERHEAD_BYTES + (Buffer.isBuffer(item) ? item.length : 0);
}
