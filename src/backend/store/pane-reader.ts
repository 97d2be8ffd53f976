import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Size } from '../../protocol/terminal';
import type { Log } from '../log';
import type { SavedTerminal } from '../terminal/types';
import { type Description, blankDescription, decodeDescription } from './description';
import { RecordKind, type StoredRecord, countLines, decodeRecords } from './records';

export const DESCRIPTION_FILE = 'pane.json';
export const SCREEN_FILE = 'screen';

export function segmentName(number: number): string {
  return `history-${number}`;
}

/** The numbers of a pane's history files, oldest first. */
export function segmentsIn(directory: string): number[] {
  return (existsSync(directory) ? readdirSync(directory) : [])
    .flatMap((name) => /^history-(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}

/** Reads one pane's directory, and gets what it can from a damaged one. */
export class PaneReader {
  /** Whether something was damaged, so that the files should be written again. */
  foundDamage = false;

  constructor(
    private readonly directory: string,
    private readonly log: Log,
  ) {}

  /** Nothing if a later release wrote the pane, or if no save of it was ever completed. */
  description(): Description | undefined {
    const id = basename(this.directory);
    const bytes = this.read(DESCRIPTION_FILE);
    const found = bytes && decodeDescription(bytes);
    if (found === 'newer') {
      this.log.warn(
        `newer:${id}`,
        `Pane ${id} was stored by a newer Everpane. It is left as it is.`,
      );
      return undefined;
    }
    if (typeof found === 'object') return { ...found, id };
    if (found) this.setAside(DESCRIPTION_FILE);
    const { description } = this.screenFile();
    if (description) return { ...description, id };
    return found || segmentsIn(this.directory).length > 0 ? blankDescription(id) : undefined;
  }

  terminal(fallbackSize: Size): SavedTerminal | undefined {
    const { description, first = 0, screen } = this.screenFile();
    const newestFirst = segmentsIn(this.directory)
      .flatMap((segment) => this.records(segmentName(segment)))
      .filter(({ kind }) => kind === RecordKind.history)
      .reverse();
    const history: Buffer[] = [];
    let count = 0;
    // A record replaces all that came before it from its own line on, and so does the screen.
    let replacedFrom = screen?.line ?? Infinity;
    for (const { line, body } of newestFirst) {
      const gone = countLines(body, first - line);
      const rest = body.subarray(gone.end);
      const kept = countLines(rest, replacedFrom - line - gone.lines);
      if (kept.lines > 0) history.push(rest.subarray(0, kept.end));
      count += kept.lines;
      replacedFrom = Math.min(replacedFrom, line);
    }
    if (!screen && count === 0) return undefined;
    const to = screen?.line ?? count;
    return {
      size: description?.size ?? fallbackSize,
      history: history.reverse(),
      screen: screen?.body ?? Buffer.alloc(0),
      first: to - count,
      from: to - count,
      to,
    };
  }

  private screenFile(): { description?: Description; first?: number; screen?: StoredRecord } {
    const records = this.records(SCREEN_FILE);
    const copy = records.find(({ kind }) => kind === RecordKind.description);
    const description = copy && decodeDescription(copy.body);
    const screen = records.find(({ kind }) => kind === RecordKind.screen);
    if (!screen && existsSync(join(this.directory, SCREEN_FILE))) this.setAside(SCREEN_FILE);
    return {
      description: typeof description === 'object' ? description : undefined,
      first: copy?.line,
      screen,
    };
  }

  private records(name: string): StoredRecord[] {
    const { records, damaged } = decodeRecords(this.read(name) ?? Buffer.alloc(0));
    if (damaged) this.setAside(name);
    return records;
  }

  /** A file that is there but cannot be read throws, so that nothing is written over it. */
  private read(name: string): Buffer | undefined {
    const file = join(this.directory, name);
    return existsSync(file) ? readFileSync(file) : undefined;
  }

  private setAside(name: string): void {
    this.foundDamage = true;
    const id = basename(this.directory);
    const aside = join(this.directory, 'damaged');
    try {
      mkdirSync(aside, { recursive: true, mode: 0o700 });
      const file = join(this.directory, name);
      copyFileSync(file, join(aside, `${name}.${Math.floor(statSync(file).mtimeMs)}`));
    } catch (error) {
      this.log.fault(`pane ${id}: cannot set ${name} aside`, error);
    }
    this.log.warn(
      `damaged:${id}`,
      `A stored file of pane ${id} is damaged, so some of its history may be missing. The file has been set aside in ${aside}.`,
    );
  }
}
