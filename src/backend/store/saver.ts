import { basename } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Debounce } from '../../common/debounce';
import { messageOf } from '../../protocol/errors';
import type { Size } from '../../protocol/terminal';
import type { Log } from '../log';
import type { SavedTerminal, TerminalModel } from '../terminal/types';
import type { Description } from './description';
import { PaneDirectory } from './pane-directory';
import { PaneReader, runToEnd } from './pane-reader';
import { PaneWriter } from './pane-writer';
import { countLines } from './records';
import { NeedsLoading, StoredText } from './stored-text';

/** With the time that a save takes, a power failure costs under five seconds, however much is printed. */
const SAVE_MS = 3000;

/** A disk that is full stays so for a while. */
const RETRY_MS = 10_000;

/** How much history a terminal is given in one step of a load: a few milliseconds' worth. */
const RECORDS_PER_STEP = 128;

type Part = 'description' | 'terminal';

/** The pane that a `Saver` saves. */
export interface SaverSource {
  description(): Description;
  terminal(): TerminalModel;
  /** Called in the same tick as a save takes its content. Nothing is written until it has settled. */
  beforeWrite?(): Promise<void>;
  /** A save has succeeded. */
  saved?(): void;
  /** `persist` has been turned off. The pane's files are deleted once this has settled. */
  beforeErase?(): Promise<void>;
}

export interface SaverHost {
  readonly log: Log;
  readonly persist: boolean;
  readonly keepCleared: boolean;
  /** A save has ended, with this error if it failed. */
  saved(saver: Saver, error?: unknown): void;
  erased(saver: Saver): void;
}

/** One pane's copy on disk. It is written a little after the pane changes, and never when it has not. */
export class Saver {
  private readonly writer: PaneWriter;
  private readonly unsaved = new Set<Part>();
  private readonly nextSave = new Debounce(SAVE_MS, () => void this.flush());
  /** The work on this pane's files, one piece after another. */
  private work: Promise<void> = Promise.resolve();
  private writing = false;
  private erased = false;
  /** How often the terminal has been read. A `load` gives up when another read has overtaken it. */
  private reads = 0;
  /** Kept for the next page of a long read, until the garbage collector wants it. */
  private text: WeakRef<StoredText> | undefined;
  private mustRewrite = false;

  constructor(
    private readonly host: SaverHost,
    private readonly path: string,
    private readonly source: SaverSource,
  ) {
    this.writer = new PaneWriter(path);
  }

  /** Whether the disk has all that is in memory. */
  get upToDate(): boolean {
    return this.unsaved.size === 0 && !this.writing;
  }

  /** Reads the whole terminal at once. Later saves continue from it. */
  read(): SavedTerminal | undefined {
    if (this.erased) return undefined;
    const directory = this.openDirectory();
    const reader = new PaneReader(directory);
    const stored = runToEnd(reader.terminal(this.source.description().size));
    this.continueFrom(directory, reader, stored?.to ?? 0);
    return stored;
  }

  /**
   * Reads the terminal in steps, between which other panes run. Gives nothing if the pane has been
   * read in another way or erased meanwhile.
   */
  async load(create: (size: Size) => TerminalModel): Promise<TerminalModel | undefined> {
    const { reads } = this;
    const { size } = this.source.description();
    const directory = this.openDirectory();
    const reader = new PaneReader(directory);
    function* build(): Generator<void, [TerminalModel, number]> {
      const stored = yield* reader.terminal(size);
      const terminal = create(stored?.size ?? size);
      if (stored) yield* restoreInSteps(terminal, stored);
      return [terminal, stored?.to ?? 0];
    }
    for (const steps = build(); !this.erased && this.reads === reads; await nextTurn()) {
      const step = steps.next();
      if (!step.done) continue;
      const [terminal, to] = step.value;
      this.continueFrom(directory, reader, to);
      return terminal;
    }
    return undefined;
  }

  /**
   * The stored lines from `first` up to `end`, for a pane whose newer part the keeper holds. `from` is
   * later than `first` if lines were lost. The next save continues from `end`.
   */
  readHistory(first: number, end: number): { from: number; history: Buffer[] } {
    const directory = this.openDirectory();
    const reader = new PaneReader(directory);
    const { history, count } = reader.history(first, end);
    this.continueFrom(directory, reader, end);
    return { from: end - count, history };
  }

  /** The text as the disk has it. It is the pane's own only while its terminal is not in memory. */
  storedText(): StoredText {
    if (this.erased) throw new NeedsLoading();
    const text = this.text?.deref() ?? new StoredText(this.openDirectory(), this.host.keepCleared);
    this.text = new WeakRef(text);
    return text;
  }

  /** Hidden lines may share a file with others, so the next save writes every file anew without them. */
  forgetCleared(): void {
    this.text = undefined;
    this.mustRewrite = true;
  }

  /** Notes a change, to be saved in a few seconds or, if it is urgent, at once. */
  touch(part: Part, urgent: boolean): void {
    this.unsaved.add(part);
    if (!this.maySave) return;
    if (urgent) this.nextSave.restart(0);
    else this.nextSave.schedule();
  }

  flush(): Promise<void> {
    this.nextSave.cancel();
    return (this.work = this.work.then(() => this.save()));
  }

  /** Has the next save write both parts, and so keeps the pane in memory until then. */
  markUnsaved(): void {
    this.unsaved.add('description').add('terminal');
  }

  /** Takes the pane off the disk, unless `persist` has been turned on again. */
  moveToMemory(): Promise<void> {
    return (this.work = this.work.then(async () => {
      if (this.erased || this.host.persist) return;
      this.markUnsaved();
      try {
        await this.source.beforeErase?.();
        this.source.terminal();
      } catch (error) {
        this.host.log.fault(`pane ${basename(this.path)}: cannot be read`, error);
      }
      await this.removeFiles();
    }));
  }

  async erase(): Promise<void> {
    this.erased = true;
    this.nextSave.cancel();
    await (this.work = this.work.then(() => this.removeFiles()));
    this.host.erased(this);
  }

  private get maySave(): boolean {
    return !this.erased && this.host.persist;
  }

  private openDirectory(): PaneDirectory {
    return new PaneDirectory(this.path, this.host.log);
  }

  /** After damage, all that could be read is written again. */
  private continueFrom({ foundDamage }: PaneDirectory, { segments }: PaneReader, to: number): void {
    this.reads++;
    if (foundDamage) {
      this.writer.resume();
      this.touch('terminal', true);
    } else {
      this.writer.resume(segments, to);
    }
  }

  private async removeFiles(): Promise<void> {
    try {
      await this.writer.erase();
    } catch (error) {
      this.host.log.warn(
        `erase:${basename(this.path)}`,
        `A pane's history cannot be erased (${messageOf(error)}). Delete ${this.path} yourself.`,
      );
    }
  }

  private async save(): Promise<void> {
    if (!this.maySave || this.unsaved.size === 0) return;
    const { source, writer } = this;
    const parts = [...this.unsaved];
    const description = source.description();
    this.unsaved.clear();
    this.text = undefined;
    this.writing = true;
    let failure: unknown;
    try {
      if (this.mustRewrite && parts.includes('terminal')) {
        this.mustRewrite = false;
        writer.resume();
      }
      const changes = parts.includes('terminal') && writer.changesIn(source.terminal());
      await source.beforeWrite?.();
      // The terminal goes first, so that a stored exit status proves that all output is stored.
      if (changes) await writer.writeTerminal(changes, description);
      if (parts.includes('description')) await writer.writeDescription(description);
    } catch (error) {
      failure = error;
      for (const part of parts) this.unsaved.add(part);
      if (this.maySave) this.nextSave.restart(RETRY_MS);
    }
    this.writing = false;
    if (failure === undefined) source.saved?.();
    this.host.saved(this, failure);
  }
}

function* restoreInSteps(terminal: TerminalModel, stored: SavedTerminal): Generator<void, void> {
  let line = stored.from;
  for (let at = 0; at < stored.history.length; at += RECORDS_PER_STEP) {
    const records = stored.history.slice(at, at + RECORDS_PER_STEP);
    terminal.preloadHistory(line, records);
    for (const record of records) line += countLines(record).lines;
    yield;
  }
  terminal.restore({ ...stored, from: stored.to, history: [] });
}
