import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Size } from '../../protocol/terminal';
import type { Log } from '../log';
import type { SavedTerminal } from '../terminal/types';
import { type Description, blankDescription, decodeDescription } from './description';
import { setAside } from './files';
import {
  DESCRIPTION_FILE,
  SCREEN_COPY_FILE,
  SCREEN_FILE,
  type Segment,
  segmentName,
  segmentsIn,
} from './layout';
import { RecordKind, type StoredRecord, countLines, decodeRecords } from './records';

/** Errors that tell of the file itself, and not of a passing want of descriptors or permission. */
const BROKEN_FILE = ['EIO', 'EISDIR', 'EBADMSG', 'EUCLEAN'];

interface ScreenFile {
  description?: Description | 'newer';
  first?: number;
  screen?: StoredRecord;
}

/** Reads one pane's directory, and gets what it can from a damaged one. */
export class PaneReader {
  /** Whether something was damaged, so that the files should be written again. */
  foundDamage = false;
  /** The history files that `terminal` has read. */
  readonly segments: Segment[] = [];
  private readonly id: string;

  constructor(
    private readonly directory: string,
    private readonly log: Pick<Log, 'warn'>,
  ) {
    this.id = basename(directory);
  }

  /** Nothing if a later release wrote the pane, or if no save of it was ever completed. */
  description(): Description | undefined {
    const { id } = this;
    const bytes = this.read(DESCRIPTION_FILE);
    const own = bytes && decodeDescription(bytes);
    const found = own && own !== 'damaged' ? own : this.screenFile().description;
    if (found === 'newer') {
      const message = `Pane ${id} was stored by a newer Everpane. It is left as it is.`;
      this.log.warn(`newer:${id}`, message);
      return undefined;
    }
    if (own === 'damaged') this.damaged(DESCRIPTION_FILE);
    if (found) return { ...found, id };
    if (!this.foundDamage && segmentsIn(this.directory).length === 0) return undefined;
    this.foundDamage = true;
    return blankDescription(id);
  }

  terminal(fallbackSize: Size): SavedTerminal | undefined {
    const { description, first, screen } = this.screenFile();
    const records = segmentsIn(this.directory).flatMap((number) => this.segment(number));
    const { history, count } = linesBetween(records, first ?? 0, screen?.line ?? Infinity);
    const to = screen?.line ?? count;
    if (screen ? count < to - (first ?? to) : count > 0 || this.has(DESCRIPTION_FILE)) {
      this.report('is missing');
    }
    if (!screen && count === 0) return undefined;
    return {
      size: typeof description === 'object' ? description.size : fallbackSize,
      history,
      screen: screen?.body ?? Buffer.alloc(0),
      first: to - count,
      from: to - count,
      to,
    };
  }

  private screenFile(): ScreenFile {
    let best: ScreenFile = {};
    for (const name of [SCREEN_FILE, SCREEN_COPY_FILE]) {
      const bytes = this.read(name);
      if (!bytes) continue;
      const { records, damaged } = decodeRecords(bytes);
      const head = records.find(({ kind }) => kind === RecordKind.description);
      const description = head && decodeDescription(head.body);
      if (description === 'newer') return { description };
      const screen = records.find(({ kind }) => kind === RecordKind.screen);
      const found = head && description !== 'damaged' && { description, first: head.line };
      if (damaged || !found || !screen) this.damaged(name);
      else if (name !== SCREEN_FILE) this.report('is missing');
      if (found && screen) return { ...found, screen };
      best = { ...best, ...found, ...(screen && { screen }) };
    }
    return best;
  }

  private segment(number: number): StoredRecord[] {
    const name = segmentName(number);
    const { records, damaged } = decodeRecords(this.read(name) ?? Buffer.alloc(0));
    if (damaged) this.damaged(name);
    const history = records.filter(({ kind }) => kind === RecordKind.history);
    const [oldest, newest] = [history[0], history.at(-1)];
    if (oldest && newest) {
      const to = newest.line + countLines(newest.body).lines;
      this.segments.push({ number, bytes: Infinity, from: oldest.line, to });
    }
    return history;
  }

  private has(name: string): boolean {
    return existsSync(join(this.directory, name));
  }

  /** A file that may be readable later throws, so that nothing is written over it. */
  private read(name: string): Buffer | undefined {
    try {
      return this.has(name) ? readFileSync(join(this.directory, name)) : undefined;
    } catch (error) {
      if (!BROKEN_FILE.includes(codeOf(error) ?? '')) throw error;
      this.damaged(name, { move: true });
      return undefined;
    }
  }

  private damaged(name: string, options?: { move: boolean }): void {
    try {
      const aside = setAside(join(this.directory, name), options);
      this.report(`is damaged, and has been set aside in ${aside}`);
    } catch (error) {
      this.report(`is damaged, and cannot be set aside (${messageOf(error)})`);
    }
  }

  private report(what: string): void {
    this.foundDamage = true;
    this.log.warn(
      `damaged:${this.id}`,
      `A stored file of pane ${this.id} ${what}. The pane may lack some of its history.`,
    );
  }
}

/** A record replaces all that came before it from its own line on, and so does the screen. */
function linesBetween(
  records: StoredRecord[],
  first: number,
  end: number,
): { history: Buffer[]; count: number } {
  const newestFirst: Buffer[] = [];
  let count = 0;
  for (const { line, body } of records.toReversed()) {
    const gone = countLines(body, first - line);
    const rest = body.subarray(gone.end);
    const kept = countLines(rest, end - line - gone.lines);
    if (kept.lines > 0) newestFirst.push(rest.subarray(0, kept.end));
    count += kept.lines;
    end = Math.min(end, line);
  }
  return { history: newestFirst.reverse(), count };
}
