import { existsSync } from 'node:fs';
import { rm, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SET_ASIDE } from '../../host/state-directory';
import type { SavePoint, SavedTerminal, TerminalModel, TerminalSave } from '../terminal/types';
import { type Description, encodeDescription } from './description';
import { makeDirectory, replaceFile, syncDirectory, writeBytes } from './files';
import {
  DESCRIPTION_FILE,
  SCREEN_COPY_FILE,
  SCREEN_FILE,
  type Segment,
  segmentName,
  segmentsIn,
} from './layout';
import { FileRecordKind, countLines, encodeRecord } from './file-records';

/** A history file is deleted once all its lines have gone, so the disk can hold this much over the limit. */
const SEGMENT_BYTES = 512 * 1024;

/** Damage costs the records that it touches, so each is about one block of a disk. */
const RECORD_BYTES = 4096;

/** On Windows a scanner may have a file open for a moment. */
const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

type Changes = TerminalSave & { screenLine: number };

/**
 * Writes one pane's directory. History is appended, and all else replaced atomically, in an order
 * that leaves something whole to read wherever the power fails.
 */
export class PaneWriter {
  private segments: Segment[] = [];
  private readonly written = new Set<string>();
  private point: SavePoint = { line: 0, resizes: 0 };

  constructor(private readonly directory: string) {}

  /** Whether a file that this has written, or continues from, has been deleted. */
  get filesAreMissing(): boolean {
    const isMissing = (name: string): boolean => !existsSync(join(this.directory, name));
    return this.historyIsMissing || [...this.written].some(isMissing);
  }

  private get historyIsMissing(): boolean {
    return !this.segments.every(({ number }) => existsSync(this.pathOf(number)));
  }

  /** Continues from these files, which hold the lines before `savedTo`. The next save deletes all others. */
  resume(segments: Segment[] = [], savedTo = 0): void {
    this.segments = segments;
    this.point = { line: savedTo, resizes: 0 };
  }

  /** What the terminal has that the disk lacks, for `writeTerminal`. */
  changesIn(terminal: TerminalModel): Changes {
    // If someone has deleted a history file, everything is written again.
    if (this.historyIsMissing) this.resume();
    return { ...terminal.save(this.point), screenLine: terminal.screenLine };
  }

  async writeTerminal(
    saved: Changes,
    description: Description,
    signal?: AbortSignal,
  ): Promise<void> {
    let screen: Buffer;
    const stored = this.segments.map((segment) => ({ ...segment }));
    // A resize can pull stored lines back onto the screen. Their replacements go in a new file, so
    // that the last completed save stays readable until this one is complete.
    this.segments = this.segments.map((segment) =>
      segment.to > saved.from ? sealed({ ...segment, to: saved.from }) : segment,
    );
    const before = this.segments.map((segment) => ({ ...segment }));
    try {
      await makeDirectory(this.directory);
      await this.beginIfEmpty(saved, description);
      await this.append(saved, signal);
      const files = this.segments.filter((segment) => holdsLines(segment, saved.first));
      screen = encodeScreen(saved, description, files);
      await replaceFile(join(this.directory, SCREEN_FILE), screen);
    } catch (error) {
      // Each further attempt would otherwise take more of a disk that is already full.
      await Promise.allSettled(this.segments.map((now) => this.undo(now, stored, saved.first)));
      const kept = before.filter((segment) => holdsLines(segment, saved.first));
      // The true length of each file is now unknown.
      this.resume(kept.map(sealed), saved.from);
      throw error;
    }
    this.written.add(SCREEN_FILE);
    this.point = saved.point;
    await this.dropSegments(saved.first);
    await replaceFile(join(this.directory, SCREEN_COPY_FILE), screen, { durable: false });
  }

  async writeDescription(description: Description): Promise<void> {
    await makeDirectory(this.directory);
    await replaceFile(join(this.directory, DESCRIPTION_FILE), encodeDescription(description));
    this.written.add(DESCRIPTION_FILE);
  }

  async erase(): Promise<void> {
    this.resume();
    this.written.clear();
    if (!existsSync(this.directory)) return;
    await rm(this.directory, REMOVAL);
    await syncDirectory(dirname(this.directory));
  }

  async eraseSetAside(): Promise<void> {
    await rm(join(this.directory, SET_ASIDE), REMOVAL);
  }

  private pathOf(number: number): string {
    return join(this.directory, segmentName(number));
  }

  /** History without a screen file would look like damage, if a crash came before that was written. */
  private async beginIfEmpty(saved: SavedTerminal, description: Description): Promise<void> {
    const path = join(this.directory, SCREEN_FILE);
    if (saved.from === saved.to || existsSync(path) || segmentsIn(this.directory).length) return;
    const [line, nothing] = [saved.from, Buffer.alloc(0)];
    const empty = {
      size: saved.size,
      first: line,
      to: line,
      screenLine: line,
      screen: nothing,
      durable: nothing,
    };
    await replaceFile(path, encodeScreen(empty, { ...description, status: null }, []));
  }

  /** One file at a time, so that a long history does not hold up other panes' echo. */
  private async append(
    { history, from, first }: SavedTerminal,
    signal?: AbortSignal,
  ): Promise<void> {
    const bodies = recordBodies(history);
    let line = from;
    for (let body = bodies.next(); !body.done;) {
      signal?.throwIfAborted();
      const segment = this.segmentFor(line, first);
      const records: Buffer[] = [];
      for (; !body.done && segment.bytes < SEGMENT_BYTES; body = bodies.next()) {
        const record = encodeRecord({ kind: FileRecordKind.history, line, body: body.value });
        records.push(record);
        segment.bytes += record.length;
        segment.to = line += countLines(body.value).lines;
      }
      await writeBytes(this.pathOf(segment.number), 'a', Buffer.concat(records));
    }
  }

  /** Nothing is added to a file whose lines have all gone, so that cleared text goes with it. */
  private segmentFor(line: number, first: number): Segment {
    const last = this.segments.at(-1);
    if (last && last.to === line && last.bytes < SEGMENT_BYTES && holdsLines(last, first))
      return last;
    const number = (segmentsIn(this.directory).at(-1) ?? 0) + 1;
    const segment = { number, bytes: 0, from: line, to: line };
    this.segments.push(segment);
    return segment;
  }

  /** Takes a file back to how it was `stored`. One whose lines the pane has all dropped is deleted. */
  private async undo({ number, bytes }: Segment, stored: Segment[], first: number): Promise<void> {
    const was = stored.find((segment) => segment.number === number);
    if (!was || !holdsLines(was, first)) await rm(this.pathOf(number), REMOVAL);
    else if (was.bytes < bytes) await truncate(this.pathOf(number), was.bytes);
  }

  private async dropSegments(first: number): Promise<void> {
    this.segments = this.segments.filter((segment) => holdsLines(segment, first));
    const kept = new Set(this.segments.map(({ number }) => number));
    for (const number of segmentsIn(this.directory)) {
      if (!kept.has(number)) await rm(this.pathOf(number), REMOVAL);
    }
  }
}

/** Whether any of a file's lines is still part of the pane. */
function holdsLines({ from, to }: Segment, first: number): boolean {
  return to > Math.max(from, first);
}

/** The same file, to which nothing more may be added. */
function sealed(segment: Segment): Segment {
  return { ...segment, bytes: Infinity };
}

function encodeScreen(
  {
    first,
    to,
    size,
    screen,
    durable,
    screenLine,
  }: Omit<Changes, 'from' | 'history' | 'live' | 'images' | 'point'>,
  description: Description,
  segments: Segment[],
): Buffer {
  const body = encodeDescription({ ...description, size });
  const files = Buffer.from(JSON.stringify(segments.map(({ number }) => number)));
  return Buffer.concat([
    encodeRecord({ kind: FileRecordKind.description, line: first, body }),
    encodeRecord({ kind: FileRecordKind.files, line: 0, body: files }),
    encodeRecord({ kind: FileRecordKind.durable, line: screenLine, body: durable }),
    encodeRecord({ kind: FileRecordKind.screen, line: to, body: screen }),
  ]);
}

/** The same bytes, cut so that no line spans two records. */
function* recordBodies(blocks: Buffer[]): Generator<Buffer, void> {
  const unfinished: Buffer[] = [];
  for (const block of blocks) {
    const whole = block.lastIndexOf('\n') + 1;
    for (let start = 0, end; start < whole; start = end) {
      end = block.indexOf('\n', start + RECORD_BYTES) + 1 || whole;
      yield Buffer.concat([...unfinished.splice(0), block.subarray(start, end)]);
    }
    unfinished.push(block.subarray(whole));
  }
}
