import { ACK_STEP_BYTES, type AttachmentNotice, WINDOW_BYTES } from '../../protocol/attachment';
import { type Size, sameSize } from '../../protocol/terminal';
import type { Checkpoint, TerminalModel } from '../terminal/types';

/** How far a client may lag before it skips ahead. An ordinary burst fits. */
const BACKLOG_BYTES = 1024 * 1024;

/** A reader of every line would lose some by a skip, once the history has moved on. */
const COMPLETE_BACKLOG_BYTES = 16 * BACKLOG_BYTES;

/** During a flood, whatever is queued or on its way only delays the prompt after Ctrl+C. */
const FLOODED_BYTES = 2 * ACK_STEP_BYTES;

/** A flood is over once nothing has been skipped for this long. */
const FLOOD_MS = 1000;

/** Holding a chunk costs about this much besides its bytes, which matters for tiny ones. */
const CHUNK_OVERHEAD_BYTES = 128;

type Item = Buffer | AttachmentNotice;

export interface Sink {
  output(data: Buffer): void;
  notice(notice: AttachmentNotice): void;
}

export interface Reader {
  /** How many lines of history its terminal holds. */
  readonly lines: number;
  readonly complete: boolean;
}

/**
 * Sends one attachment its stream, as fast as the client acknowledges it. It never slows the
 * program: what a client is too slow for is dropped, and made up for from the terminal's history.
 */
export class Feed {
  /** Goes out whole, and first. */
  private replay: Item[] = [];
  /** Live items that wait for the window, each with the state of the terminal before it. */
  private backlog: { item: Item; before: Checkpoint }[] = [];
  private backlogBytes = 0;
  /** Where the client will stand once the replay is out, if the backlog has been dropped. */
  private skippedFrom: Checkpoint | undefined;
  private lastSkip = -Infinity;
  private inFlight = 0;
  private sentSize: Size | undefined;
  private last: AttachmentNotice | undefined;

  constructor(
    private readonly terminal: TerminalModel,
    private readonly reader: Reader,
    private readonly sink: Sink,
  ) {}

  /** Whether the client has been sent everything, and has room for more. */
  get ready(): boolean {
    return this.inFlight < this.window && !this.waiting;
  }

  /** Starts the stream afresh, from the terminal as it is now. */
  snapshot(): void {
    this.dropBacklog(undefined);
    const { terminal } = this;
    const start: Item = { type: 'snapshot', size: terminal.size };
    this.replay = [start, ...terminal.snapshot(this.lines), { type: 'live' }];
    this.pump();
  }

  /** To be called before the terminal takes in the same output or size. */
  push(item: Item): void {
    if (this.skippedFrom) return;
    if (this.ready) return this.send(item);
    this.backlog.push({ item, before: this.terminal.checkpoint() });
    this.backlogBytes += weight(item);
    if (this.backlogBytes <= this.backlogLimit) return;
    this.dropBacklog(this.backlog[0]?.before);
    this.lastSkip = performance.now();
  }

  /** Sends a paint in place of any live items that still wait. */
  paint(paint: Buffer[]): void {
    this.dropBacklog(undefined);
    this.replay.push(...paint);
    this.pump();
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

  private get flooded(): boolean {
    return !this.reader.complete && performance.now() - this.lastSkip < FLOOD_MS;
  }

  private get window(): number {
    return this.flooded ? FLOODED_BYTES : WINDOW_BYTES;
  }

  private get backlogLimit(): number {
    if (this.reader.complete) return COMPLETE_BACKLOG_BYTES;
    return this.flooded ? FLOODED_BYTES : BACKLOG_BYTES;
  }

  private dropBacklog(skippedFrom: Checkpoint | undefined): void {
    this.backlog = [];
    this.backlogBytes = 0;
    this.skippedFrom = skippedFrom;
  }

  private pump(): void {
    while (this.waiting && this.inFlight < this.window) {
      if (this.replay.length === 0 && this.skippedFrom) this.catchUp(this.skippedFrom);
      const live = this.replay.length === 0 ? this.backlog.shift() : undefined;
      if (live) this.backlogBytes -= weight(live.item);
      const item = live?.item ?? this.replay.shift();
      if (item) this.send(item);
    }
    const { last } = this;
    if (!last || this.waiting) return;
    this.last = undefined;
    this.sink.notice(last);
  }

  private catchUp(since: Checkpoint): void {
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
      if ('size' in item) this.sentSize = item.size;
      this.sink.notice(item);
    }
  }
}

function weight(item: Item): number {
  return CHUNK_OVERHEAD_BYTES + (Buffer.isBuffer(item) ? item.length : 0);
}
