import type { HistoryLimits } from '../../../protocol/terminal';
import { ByteWriter } from '../byte-writer';
import { LF, countLines, layOut, skipLines } from './encoded-rows';

const MB = 1024 * 1024;
/** A block is sealed at the first row past this size, so that nearly all fit in one chunk. */
const BLOCK_BYTES = 30 * 1024;
/** Lines this long on average are worth measuring, to take no more rows than are wanted. */
const LONG_LINE_BYTES = 1024;
const LONG_LINE_BYTES_PER_COLUMN = 16;
/**
 * A line that never ends pushes out older text as it would in any terminal: once it is as long as
 * a full history of generous lines, and in any case longer than real ones such as minified files.
 */
const GENEROUS_LINE_BYTES = 512;
const ENDLESS_LINE_BYTES = 8 * MB;

/** Whole encoded rows, which start in the plain style. */
interface Block {
  data: Buffer;
  offset: number;
  /** The number of the line that its first row belongs to. */
  line: number;
  /** Its first row continues that line. */
  continues: boolean;
}

/** Lines before the floor were cleared by a program. Only a read of the whole history sees them. */
export interface Floor {
  line: number;
  /** The clear cut a wrapped line in two, so a terminal holds the first row as a continuation. */
  continues: boolean;
}

/** Encoded rows, as one stream of bytes whose oldest part is dropped. Offsets count from its start. */
export class History {
  /** The newest rows. A row is written here between `beginRow` and `endRow`. */
  readonly out = new ByteWriter();
  /** The number of the line that the next row belongs to. */
  line = 0;
  /** Where that line begins. */
  lineStart = 0;
  private blocks: Block[] = [];
  private newest = { offset: 0, line: 0, continues: false };
  /** Lines before this one have been dropped, even if their block is still here. */
  private dropped = 0;
  private shown = { line: 0, offset: 0, continues: false };

  constructor(private limits: HistoryLimits) {}

  get end(): number {
    return this.newest.offset + this.out.length;
  }
  get lineLimit(): number {
    return this.limits.lines;
  }
  /** The oldest line held, hidden or not. */
  get firstHeld(): number {
    const { line } = this.blocks[0] ?? this.newest;
    return Math.max(line, this.dropped, this.line - this.limits.lines);
  }
  /** The oldest line that a terminal would still show. */
  get firstShown(): number {
    return Math.max(this.firstHeld, this.shown.line);
  }
  /** Where that line begins. */
  get start(): number {
    return this.offsetOf(this.firstShown);
  }
  /** Whether the newest line has rows here, and no end yet. */
  get unfinished(): boolean {
    return this.lineStart < this.end;
  }

  get floor(): Floor {
    return { line: this.shown.line, continues: this.shown.continues };
  }
  set floor(floor: Floor) {
    const line = Math.min(floor.line, this.line);
    const offset = line < this.firstHeld ? -1 : this.offsetOf(line);
    this.shown = { line, offset, continues: floor.continues };
  }

  setLimits(limits: HistoryLimits): void {
    this.dropped = this.firstHeld;
    this.limits = limits;
    this.seal();
  }

  dropBefore(line: number): void {
    this.dropped = Math.max(this.dropped, Math.min(line, this.line));
    this.seal();
  }

  beginRow(continues: boolean): void {
    if (!continues) this.endLine();
    if (this.out.length >= BLOCK_BYTES) this.seal();
    if (this.out.length === 0) this.newest.continues = continues;
    if (this.end === this.shown.offset) this.shown.continues = continues;
  }

  /** Ends the newest line, if it has no end yet. */
  endLine(): void {
    if (!this.unfinished) return;
    this.out.text('\r\n');
    this.endRow(true);
  }

  endRow(endsLine: boolean): void {
    if (!endsLine) return;
    this.line++;
    this.lineStart = this.end;
  }

  /** How much more the newest block should take. */
  get room(): number {
    return BLOCK_BYTES - this.out.length;
  }

  /** Writes whole rows, which end this many lines, after `beginRow`. */
  append(rows: Buffer, lines: number): void {
    if (lines) this.lineStart = this.end + rows.lastIndexOf(LF) + 1;
    this.line += lines;
    this.out.copy(rows);
  }

  /** Raises the floor above every row. */
  hide(): void {
    this.endLine();
    this.shown = { line: this.line, offset: this.end, continues: false };
  }

  /** Forgets every row. Line numbers and offsets go on from where they were. */
  erase(): void {
    this.blocks = [];
    this.newest = { offset: this.end, line: this.line, continues: false };
    this.out.release();
    this.lineStart = this.end;
    this.hide();
  }

  /** Forgets every row, and gives the next line this number. */
  restartAt(line: number): void {
    this.line = line;
    this.erase();
    this.floor = { line: 0, continues: false };
  }

  /** Removes and returns the rows from `offset` on. */
  takeFrom(offset: number): Buffer {
    const taken = Buffer.concat(this.slice(offset));
    this.dropped = this.firstHeld;
    while (offset < this.newest.offset) {
      const { data, ...place } = this.blocks.pop()!;
      this.newest = place;
      this.out.length = 0;
      this.out.copy(data);
    }
    this.out.length = offset - this.newest.offset;
    this.line -= countLines(taken);
    if (offset < this.lineStart) this.lineStart = this.offsetOf(this.line);
    return taken;
  }

  /** The bytes between two offsets, as buffers that never change. */
  slice(from: number, to = this.end): Buffer[] {
    const parts: Buffer[] = [];
    for (let index = this.find((block) => block.offset <= from); ; index++) {
      const { data, offset } = this.at(index);
      if (offset >= to) return parts;
      const part = data.subarray(Math.max(0, from - offset), to - offset);
      const sealed = index < this.blocks.length;
      if (part.length) parts.push(sealed ? part : Buffer.from(part));
      if (!sealed) return parts;
    }
  }

  /** Where a line begins, or as near as is held. */
  offsetOf(line: number): number {
    const block = this.at(this.find((block) => block.line + Number(block.continues) <= line));
    return block.offset + skipLines(block.data, line - block.line);
  }

  /** The number of the line that holds the byte at `offset`. */
  lineAt(offset: number): number {
    const block = this.at(this.find((block) => block.offset <= offset));
    return block.line + countLines(block.data.subarray(0, Math.max(0, offset - block.offset)));
  }

  /** Whether the row that begins at `offset` continues a line. */
  continuesAt(offset: number): boolean {
    if (offset === this.shown.offset) return this.shown.continues;
    const block = this.at(this.find((block) => block.offset <= offset));
    return offset > block.offset ? block.data[offset - block.offset - 1] !== LF : block.continues;
  }

  /** Where to begin so as to fill `rows` rows of `cols` columns, with at most as many lines. */
  offsetOfLast(rows: number, cols: number): number {
    const start = this.offsetOf(Math.max(this.firstShown, this.line - rows));
    const longLine = Math.min(LONG_LINE_BYTES, cols * LONG_LINE_BYTES_PER_COLUMN);
    let nextLine = this.line;
    for (let index = this.blocks.length; index >= 0; index--) {
      const { data, offset, line } = this.at(index);
      if (offset <= start) break;
      const lines = nextLine - line;
      rows -= data.length > lines * longLine ? layOut([data], cols).breaks : lines;
      if (rows <= 0) return offset;
      nextLine = line;
    }
    return start;
  }

  private at(index: number): Block {
    return this.blocks[index] ?? { ...this.newest, data: this.out.view() };
  }

  /** The index of the last block that passes a test which holds up to some block, or else 0. */
  private find(test: (block: Omit<Block, 'data'>) => boolean): number {
    let low = 0;
    for (let high = this.blocks.length; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (test(this.blocks[middle] ?? this.newest)) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private seal(): void {
    if (this.out.length) {
      this.blocks.push({ ...this.newest, data: Buffer.from(this.out.view()) });
      this.newest = { offset: this.end, line: this.line, continues: this.lineStart < this.end };
      this.out.length = 0;
    }
    const { lines, megabytes } = this.limits;
    const longest = Math.max(ENDLESS_LINE_BYTES, lines * GENEROUS_LINE_BYTES);
    let oldest = this.end + BLOCK_BYTES - megabytes * MB;
    if (this.end - this.lineStart > longest) oldest = Math.max(oldest, this.end - longest);
    const first = this.firstHeld;
    while (this.blocks.length) {
      const next = this.blocks[1] ?? this.newest;
      if (this.blocks[0]!.offset >= oldest && next.line + Number(next.continues) > first) break;
      this.blocks.shift();
    }
  }
}
