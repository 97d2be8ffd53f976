import type { Size } from '../../../protocol/terminal';
import type { RecordGroup } from '../../keeper-link/records';
import { countLines } from '../../store/records';
import type { SavePoint, TerminalModel } from '../../terminal/types';

/** Where in a program's log a checkpoint was taken. */
export interface LogPosition {
  run: number;
  offset: number;
}

interface Summary {
  size: Size;
  /** The oldest line held, and one past the last that has left the screen. */
  first: number;
  to: number;
  position: LogPosition | undefined;
}

/** One record of history. It replaces whatever earlier ones, or the disk, hold from its first line on. */
interface HistoryRecord {
  name: string;
  from: number;
  to: number;
}

const HISTORY = 'history/';
const PARTS = ['screen', 'durable', 'live'] as const;

/** A pane's terminal as the keeper holds it: the screen, and the history that is not on disk. */
export class Checkpoints {
  /** The last checkpoint of an earlier backend. */
  readonly inherited: Summary | undefined;
  private history: HistoryRecord[] = [];
  private point: SavePoint | undefined;
  private serial = 0;
  private durable: Buffer | undefined;

  constructor(private readonly records: RecordGroup) {
    this.inherited = records.takeJson<Summary>('checkpoint');
  }

  /** The next checkpoint holds the history from this line on. The disk has what comes before. */
  continueFrom(line: number): void {
    this.point = { line, resizes: 0 };
  }

  /** Stages a checkpoint. It takes effect in one step with the next request to the keeper. */
  take(terminal: TerminalModel, position: LogPosition | undefined): void {
    const saved = terminal.save(this.point);
    const { size, first, from, to } = saved;
    this.point = saved.point;
    for (const record of this.history) record.to = Math.min(record.to, from);
    this.drop(this.history.filter((record) => record.to <= Math.max(first, record.from)));
    if (to > from) {
      const name = `${HISTORY}${++this.serial}/${from}`;
      this.records.put(name, Buffer.concat(saved.history));
      this.history.push({ name, from, to });
    }
    this.records.putJson('checkpoint', { size, first, to, position } satisfies Summary);
    this.records.put('screen', saved.screen);
    this.records.put('live', saved.live);
    if (!this.durable?.equals(saved.durable))
      this.records.put('durable', (this.durable = saved.durable));
  }

  /** For a save that begins now. Gives a function to call once the disk has it. */
  beginSave(): () => void {
    const covered = [...this.history];
    return () => this.drop(covered);
  }

  /** Takes all of the pane's records from the keeper, for when the disk has everything or nothing is to be kept. */
  withdraw(): void {
    this.history = [];
    this.records.drop('checkpoint', ...PARTS, ...this.records.names(HISTORY));
    this.durable = undefined;
  }

  /** Loads the inherited checkpoint into a new terminal. `readDisk` gives the stored lines in a range. */
  restore(
    terminal: TerminalModel,
    readDisk: (first: number, end: number) => { from: number; history: Buffer[] },
  ): void {
    const { size, first, to } = this.inherited!;
    const named = this.records.names(HISTORY).map((name) => {
      const [serial = 0, from = 0] = name.slice(HISTORY.length).split('/').map(Number);
      return { name, serial, from };
    });
    const lines: Buffer[] = [];
    let end = to;
    for (const { name, serial, from } of named.sort((a, b) => b.serial - a.serial)) {
      const data = this.records.take(name)!;
      const start = Math.max(from, first);
      if (start < end)
        lines.unshift(
          data.subarray(countLines(data, start - from).end, countLines(data, end - from).end),
        );
      this.history.unshift({ name, from, to: end });
      this.serial = Math.max(this.serial, serial);
      end = Math.min(end, start);
    }
    const disk = readDisk(first, end);
    const [screen = Buffer.alloc(0), durable, live] = PARTS.map((part) => this.records.take(part));
    terminal.restore({
      size,
      from: disk.from,
      history: [...disk.history, ...lines],
      to,
      screen,
      durable,
      live,
    });
    this.continueFrom(to);
  }

  private drop(gone: HistoryRecord[]): void {
    this.records.drop(...gone.map(({ name }) => name));
    this.history = this.history.filter((record) => !gone.includes(record));
  }
}
