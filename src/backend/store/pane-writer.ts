import { appendFile, mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { TerminalModel } from '../terminal/types';
import { type Description, encodeDescription } from './description';
import { DESCRIPTION_FILE, SCREEN_FILE, segmentName, segmentsIn } from './pane-reader';
import { RecordKind, countLines, encodeRecord } from './records';

/** A history file is deleted once all its lines have gone, so this much can outstay the cap. */
const SEGMENT_BYTES = 256 * 1024;

const PRIVATE = { mode: 0o600 };

interface Segment {
  number: number;
  bytes: number;
  /** Its first line that counts, and one past its last. */
  from: number;
  to: number;
}

/**
 * Writes one pane's directory. History is appended, and all else replaced atomically, in an order
 * that leaves something whole to read wherever the power fails.
 */
export class PaneWriter {
  private segments: Segment[] = [];
  private savedTo = 0;

  constructor(private readonly directory: string) {}

  /** Takes what it needs from the terminal before it first yields. */
  async writeTerminal(terminal: TerminalModel, description: Description): Promise<void> {
    const saved = terminal.save(this.savedTo);
    const screen = Buffer.concat([
      ...encodeRecord({
        kind: RecordKind.description,
        line: saved.first,
        body: encodeDescription({ ...description, size: saved.size }),
      }),
      ...encodeRecord({ kind: RecordKind.screen, line: saved.to, body: saved.screen }),
    ]);
    try {
      await mkdir(this.directory, { recursive: true, mode: 0o700 });
      // A resize can pull lines back to the screen, and what is stored of them then no longer counts.
      for (const segment of this.segments) segment.to = Math.min(segment.to, saved.from);
      await this.append(saved.history, saved.from);
      await writeFileAtomic(join(this.directory, SCREEN_FILE), screen, PRIVATE);
      this.savedTo = saved.to;
      await this.dropSegments(saved.first);
    } catch (error) {
      this.startOver();
      throw error;
    }
  }

  async writeDescription(description: Description): Promise<void> {
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
    await writeFileAtomic(
      join(this.directory, DESCRIPTION_FILE),
      encodeDescription(description),
      PRIVATE,
    );
  }

  /** Trusts no history file any more: the next save writes all the history, and deletes the rest. */
  startOver(): void {
    this.segments = [];
    this.savedTo = 0;
  }

  async erase(): Promise<void> {
    this.startOver();
    await rm(this.directory, { recursive: true, force: true });
  }

  private async append(blocks: Buffer[], from: number): Promise<void> {
    if (blocks.length === 0) return;
    let segment = this.segments.at(-1);
    if (!segment || segment.bytes >= SEGMENT_BYTES || segment.to !== from) {
      segment = { number: (segmentsIn(this.directory).at(-1) ?? 0) + 1, bytes: 0, from, to: from };
      this.segments.push(segment);
    }
    segment.from = Math.min(segment.from, from);
    const file = await open(join(this.directory, segmentName(segment.number)), 'a', PRIVATE.mode);
    try {
      // One block at a time, so that a long history does not hold up other panes' echo.
      for (const body of wholeLines(blocks)) {
        const record = Buffer.concat(
          encodeRecord({ kind: RecordKind.history, line: segment.to, body }),
        );
        await appendFile(file, record);
        segment.to += countLines(body).lines;
        segment.bytes += record.length;
      }
      await file.sync();
    } catch (error) {
      // On a full disk, each further attempt would otherwise leave one more torn file.
      await file.truncate(segment.bytes);
      throw error;
    } finally {
      await file.close();
    }
  }

  private async dropSegments(first: number): Promise<void> {
    this.segments = this.segments.filter(({ from, to }) => to > Math.max(from, first));
    for (const number of segmentsIn(this.directory)) {
      if (this.segments.some((segment) => segment.number === number)) continue;
      await rm(join(this.directory, segmentName(number)), { force: true });
    }
  }
}

/** The same bytes, cut so that no line spans two records. */
function* wholeLines(blocks: Buffer[]): Generator<Buffer> {
  const unfinished: Buffer[] = [];
  for (const block of blocks) {
    const end = block.lastIndexOf('\n') + 1;
    if (end > 0) yield Buffer.concat([...unfinished.splice(0), block.subarray(0, end)]);
    unfinished.push(block.subarray(end));
  }
}
