import { existsSync } from 'node:fs';
import { rm, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SavedTerminal, TerminalModel } from '../terminal/types';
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
import { RecordKind, countLines, encodeRecord } from './records';

/** A history file is deleted once all its lines have gone, so this much can outstay the cap. */
const SEGMENT_BYTES = 512 * 1024;

/** Damage costs the records that it touches, so each is about one block of a disk. */
const RECORD_BYTES = 4096;

/** On Windows a scanner may have a file open for a moment. */
const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

/**
 * Writes one pane's directory. History is appended, and all else replaced atomically, in an order
 * that leaves something whole to read wherever the power fails.
 */
export class PaneWriter {
  private segments: Segment[] = [];
  private savedTo = 0;

  constructor(private readonly directory: string) {}

  /** Goes on from these files, which hold the lines before `savedTo`. The next save deletes others. */
  resume(segments: Segment[] = [], savedTo = 0): void {
    this.segments = segments;
    this.savedTo = savedTo;
  }

  /** Takes what it needs from the terminal before it first yields. */
  async writeTerminal(terminal: TerminalModel, description: Description): Promise<void> {
    // Whatever has been deleted under us is written again.
    if (!this.segments.every(({ number }) => existsSync(this.pathOf(number)))) this.resume();
    const saved = terminal.save(this.savedTo);
    const screen = encodeScreen(saved, description);
    // A resize can pull lines back to the screen, and what is stored of them then no longer counts.
    for (const segment of this.segments) segment.to = Math.min(segment.to, saved.from);
    const before = this.segments.map((segment) => ({ ...segment }));
    try {
      await makeDirectory(this.directory);
      await this.append(saved);
      await replaceFile(join(this.directory, SCREEN_FILE), screen);
    } catch (error) {
      // Each further attempt would otherwise take more of a disk that is already full.
      await Promise.allSettled(this.segments.map((now) => this.undo(now, before, saved.first)));
      const kept = before.filter((segment) => counts(segment, saved.first));
      this.resume(kept.map(closed), saved.from);
      throw error;
    }
    this.savedTo = saved.to;
    await this.dropSegments(saved.first);
    await replaceFile(join(this.directory, SCREEN_COPY_FILE), screen, { durable: false });
  }

  async writeDescription(description: Description): Promise<void> {
    await makeDirectory(this.directory);
    await replaceFile(join(this.directory, DESCRIPTION_FILE), encodeDescription(description));
  }

  async erase(): Promise<void> {
    this.resume();
    if (!existsSync(this.directory)) return;
    await rm(this.directory, REMOVAL);
    await syncDirectory(dirname(this.directory));
  }

  private pathOf(number: number): string {
    return join(this.directory, segmentName(number));
  }

  /** One file at a time, so that a long history does not hold up other panes' echo. */
  private async append({ history, from, first }: SavedTerminal): Promise<void> {
    const bodies = recordBodies(history);
    let line = from;
    for (let body = bodies.next(); !body.done;) {
      const segment = this.segmentFor(line, first);
      const records: Buffer[] = [];
      for (; !body.done && segment.bytes < SEGMENT_BYTES; body = bodies.next()) {
        const record = encodeRecord({ kind: RecordKind.history, line, body: body.value });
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
    if (last && last.to === line && last.bytes < SEGMENT_BYTES && counts(last, first)) return last;
    const number = (segmentsIn(this.directory).at(-1) ?? 0) + 1;
    const segment = { number, bytes: 0, from: line, to: line };
    this.segments.push(segment);
    return segment;
  }

  private async undo({ number, bytes }: Segment, before: Segment[], first: number): Promise<void> {
    const was = before.find((segment) => segment.number === number);
    if (!was || !counts(was, first)) await rm(this.pathOf(number), REMOVAL);
    else if (was.bytes < bytes) await truncate(this.pathOf(number), was.bytes);
  }

  private async dropSegments(first: number): Promise<void> {
    this.segments = this.segments.filter((segment) => counts(segment, first));
    const kept = new Set(this.segments.map(({ number }) => number));
    for (const number of segmentsIn(this.directory)) {
      if (!kept.has(number)) await rm(this.pathOf(number), REMOVAL);
    }
  }
}

function counts({ from, to }: Segment, first: number): boolean {
  return to > Math.max(from, first);
}

/** After a failure, the true length of a file is in doubt. */
function closed(segment: Segment): Segment {
  return { ...segment, bytes: Infinity };
}

function encodeScreen(
  { first, to, size, screen }: SavedTerminal,
  description: Description,
): Buffer {
  const body = encodeDescription({ ...description, size });
  return Buffer.concat([
    encodeRecord({ kind: RecordKind.description, line: first, body }),
    encodeRecord({ kind: RecordKind.screen, line: to, body: screen }),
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
