import { randomUUID } from 'node:crypto';
import { version as XTERM } from '@xterm/headless/package.json';
import type { Size } from '../../protocol/terminal';
import { countLines } from '../store/file-records';
import type { PlacedImage, RestorableTerminal, SavePoint, TerminalModel } from '../terminal/types';
import type { CheckpointSummary, LogPosition, PaneRecords } from './records';

/** The xterm of release 0.2.0, whose checkpoints do not name it. */
const XTERM_OF_0_2 = '6.1.0-beta.338';

/** One record of history. It replaces whatever earlier ones, or the disk, hold from its first line on. */
interface HistoryRecord {
  name: `history/${string}`;
  from: number;
  to: number;
}

/** A pane's terminal as the keeper holds it: the screen, its images, and the history that is not on disk. */
export class Checkpoint {
  /** Whether it has all of the history, and so needs nothing of the disk. */
  isWhole = false;
  private history: HistoryRecord[] = [];
  private point: SavePoint | undefined;
  private serial = 0;
  private durable: Buffer | undefined;

  constructor(private readonly records: PaneRecords) {}

  get summary(): CheckpointSummary | undefined {
    return this.records.get('checkpoint');
  }

  /** From the next `take` on, it holds the history from this line. The disk has what comes before. */
  continueFrom(line: number): void {
    this.point = { line, resizes: 0 };
  }

  /** Stages the terminal as it is now. If it throws, the records are as they were. */
  take(terminal: TerminalModel, position: LogPosition | undefined): void {
    const saved = terminal.save(this.point);
    const { size, first, from, to } = saved;
    const lines = Buffer.concat(saved.history);
    this.point = saved.point;
    this.isWhole ||= from <= first;
    for (const record of this.history) record.to = Math.min(record.to, from);
    this.drop(this.history.filter((record) => record.to <= Math.max(first, record.from)));
    if (to > from) {
      const name = `history/${++this.serial}/${from}` as const;
      this.records.setBytes(name, lines);
      this.history.push({ name, from, to });
    }
    this.records.set('checkpoint', { size, first, to, position, xterm: XTERM });
    this.records.setBytes('screen', saved.screen);
    this.records.setBytes('live', saved.live);
    this.keepImages(saved.images);
    if (!this.durable?.equals(saved.durable))
      this.records.setBytes('durable', (this.durable = saved.durable));
  }

  /** For a save that begins now. Gives a function to call once the disk has it. */
  beginSave(): () => void {
    const covered = [...this.history];
    return () => {
      this.isWhole &&= covered.length === 0;
      this.drop(covered);
    };
  }

  /** Takes it from the keeper, for when the disk has everything or nothing is to be kept. */
  withdraw(): void {
    this.history = [];
    this.isWhole = false;
    this.records.drop('checkpoint', 'screen', 'durable', 'live', ...this.records.names('history/'));
    this.keepImages([]);
    this.durable = undefined;
  }

  /**
   * Rebuilds the terminal of an earlier backend. `readDisk` gives the stored lines in a range. Where
   * xterm's private state cannot be used, the screen comes from its escape sequences, as after a reboot.
   */
  restore(
    { size, first, to, xterm = XTERM_OF_0_2 }: CheckpointSummary,
    create: (size: Size) => TerminalModel,
    readDisk: (first: number, end: number) => { from: number; history: Buffer[] },
  ): TerminalModel {
    const { lines, from } = this.inheritHistory(first, to);
    const disk = readDisk(first, from);
    const saved: RestorableTerminal = {
      size,
      from: disk.from,
      history: [...disk.history, ...lines],
      to,
      screen: this.records.takeBytes('screen') ?? Buffer.alloc(0),
      durable: this.records.takeBytes('durable'),
      images: this.records.names('image/').map((name) => this.records.get(name)!),
    };
    const rebuild = (live?: Buffer): TerminalModel => {
      const terminal = create(size);
      terminal.restore({ ...saved, live });
      return terminal;
    };
    const live = this.records.takeBytes('live');
    this.continueFrom(to);
    try {
      return rebuild(xterm === XTERM ? live : undefined);
    } catch {
      return rebuild();
    }
  }

  /** The lines from `first` up to `end` that the keeper holds, and the number of the first of them. */
  private inheritHistory(first: number, end: number): { lines: Buffer[]; from: number } {
    const named = this.records.names('history/').map((name) => {
      const [, serial = 0, from = 0] = name.split('/').map(Number);
      return { name, serial, from };
    });
    const lines: Buffer[] = [];
    for (const { name, serial, from } of named.sort((a, b) => b.serial - a.serial)) {
      const data = this.records.takeBytes(name)!;
      const start = Math.max(from, first);
      if (start < end)
        lines.unshift(
          data.subarray(countLines(data, start - from).end, countLines(data, end - from).end),
        );
      this.history.unshift({ name, from, to: end });
      this.serial = Math.max(this.serial, serial);
      end = Math.min(end, start);
    }
    return { lines, from: end };
  }

  private keepImages(images: PlacedImage[]): void {
    const { records } = this;
    const unsent = new Set(images);
    for (const name of records.names('image/'))
      if (!unsent.delete(records.get(name)!)) records.drop(name);
    for (const image of unsent) records.set(`image/${randomUUID()}`, image);
  }

  private drop(gone: HistoryRecord[]): void {
    this.records.drop(...gone.map(({ name }) => name));
    this.history = this.history.filter((record) => !gone.includes(record));
  }
}
