import { type FSWatcher, existsSync, watch } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Debounce } from '../../common/debounce';
import { EverpaneError, messageOf } from '../../protocol/errors';
import type { Size } from '../../protocol/terminal';
import type { Log } from '../log';
import { storedFloor } from '../terminal';
import type { SavedTerminal, TerminalModel } from '../terminal/types';
import type { Description } from './description';
import { PaneDirectory } from './pane-directory';
import { PaneReader, runToEnd } from './pane-reader';
import { PaneWriter } from './pane-writer';
import { countLines } from './file-records';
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
  /** The files of a pane that goes on are about to be deleted. They stay until this has settled. */
  beforeRemoval?(): Promise<void>;
  /** No erasure is owed any longer. */
  erased?(): void;
  /** Something has happened to the files, which may be a deletion. */
  filesChanged?(): void;
}

export interface SaverHost {
  readonly log: Log;
  readonly persist: boolean;
  readonly keepCleared: boolean;
  /** A save or an erasure has ended, with this error if it failed. */
  saved(saver: Saver, error?: unknown): void;
  erased(saver: Saver): void;
}

/** One pane's copy on disk. It is written a little after the pane changes, and never when it has not. */
export class Saver {
  /** Why an erasure that is still owed has failed. */
  erasureFailure: EverpaneError | undefined;
  private readonly writer: PaneWriter;
  private readonly unsaved = new Set<Part>();
  private readonly nextSave = new Debounce(SAVE_MS, () => void this.flush());
  /** The work on this pane's files, one piece after another. */
  private work: Promise<void> = Promise.resolve();
  private writing = false;
  private readonly stopped = new AbortController();
  private erased = false;
  /** How often the terminal has been read. A `load` gives up when another read has overtaken it. */
  private reads = 0;
  /** Kept for the next page of a long read, until the garbage collector wants it. */
  private text: WeakRef<StoredText> | undefined;
  private mustRewrite = false;
  /** Whether the files may hold something that a person has erased. */
  private erasureOwed = false;
  private watched = false;
  private watcher: FSWatcher | undefined;

  constructor(
    private readonly host: SaverHost,
    private readonly path: string,
    private readonly source: SaverSource,
  ) {
    this.writer = new PaneWriter(path);
  }

  /** Whether the disk has all that is in memory. */
  get upToDate(): boolean {
    return this.unsaved.size === 0 && !this.writing && !this.erasureOwed;
  }

  /** Whether someone has deleted a file that the last save left. */
  get filesAreMissing(): boolean {
    return !this.writing && this.writer.filesAreMissing;
  }

  /** While this is on, the source hears of any deletion among the files. */
  watchForDeletion(on: boolean): void {
    this.watched = on;
    this.watcher?.close();
    this.watcher = undefined;
    if (!on) return;
    try {
      this.watcher = watch(this.path, { persistent: false }, () => this.source.filesChanged?.());
      this.watcher.on('error', () => {});
    } catch {
      // There is no directory yet, or the system allows no more watches. Each save tries again.
    }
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

  hasHiddenLines(): boolean {
    const { first = 0, durable } = new PaneReader(this.openDirectory()).screenFile();
    return storedFloor(durable?.body) > first;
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
    return (this.work = this.work.then(() => this.bringUpToDate()));
  }

  /** Has the next save write both parts, and so keeps the pane in memory until then. */
  markUnsaved(): void {
    this.unsaved.add('description').add('terminal');
  }

  /**
   * Makes sure that the files hold nothing but what the pane does now. Where it cannot or may not be
   * saved, they are deleted. If even that fails, this throws, and the erasure is tried again later.
   */
  async eraseOutdated(): Promise<void> {
    this.erasureOwed = this.mustRewrite = true;
    if (!this.erased) this.markUnsaved();
    await this.flush();
    if (this.erasureFailure) throw this.erasureFailure;
  }

  /** Gives up the save that is under way, and begins no other. What the disk has can still be read. */
  stopSaving(): void {
    this.stopped.abort();
  }

  /** Takes the pane off the disk for good. It fails as `eraseOutdated` does. */
  erase(): Promise<void> {
    this.erased = true;
    this.stopSaving();
    this.watchForDeletion(false);
    return this.eraseOutdated();
  }

  private get maySave(): boolean {
    return !this.stopped.signal.aborted && this.host.persist;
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

  private async bringUpToDate(): Promise<void> {
    const erasing = this.erasureOwed;
    if (!erasing && !(this.maySave && this.unsaved.size > 0)) return;
    this.erasureOwed = false;
    this.text = undefined;
    this.writing = true;
    let failure = await this.save();
    if (erasing) {
      await this.eraseLeftovers({ saved: this.maySave && !failure });
      // The erasure may have made room on a full disk.
      if (failure && !this.erasureFailure) failure = await this.save();
    }
    this.writing = false;
    if (failure || this.erasureFailure) this.nextSave.restart(RETRY_MS);
    if (this.watched && !this.watcher) this.watchForDeletion(true);
    if (erasing && !this.erasureOwed) this.source.erased?.();
    if (this.maySave && !failure) this.source.saved?.();
    if (this.erased && !this.erasureOwed) this.host.erased(this);
    else this.host.saved(this, failure?.error);
  }

  /** Gives the error, if it fails. */
  private async save(): Promise<{ error: unknown } | undefined> {
    if (!this.maySave) return undefined;
    const { source, writer } = this;
    const parts = [...this.unsaved];
    const description = source.description();
    this.unsaved.clear();
    try {
      if (this.mustRewrite && parts.includes('terminal')) {
        // The first use of a finished pane's terminal reads it, and continues from its files.
        source.terminal();
        this.mustRewrite = false;
        writer.resume();
      }
      const changes = parts.includes('terminal') && writer.changesIn(source.terminal());
      await source.beforeWrite?.();
      // The terminal goes first, so that a stored exit status proves that all output is stored.
      if (changes) await writer.writeTerminal(changes, description, this.stopped.signal);
      if (parts.includes('description')) await writer.writeDescription(description);
      return undefined;
    } catch (error) {
      for (const part of parts) this.unsaved.add(part);
      return this.stopped.signal.aborted ? undefined : { error };
    }
  }

  /** After a save, only files that were set aside are outdated. Without one, all are. */
  private async eraseLeftovers({ saved }: { saved: boolean }): Promise<void> {
    const { log } = this.host;
    const id = basename(this.path);
    try {
      if (saved) await this.writer.eraseSetAside();
      else if (existsSync(this.path)) {
        if (!this.erased)
          await this.source
            .beforeRemoval?.()
            .catch((error) => log.fault(`pane ${id}: read`, error));
        await this.writer.erase();
        this.watchForDeletion(this.watched);
      }
      this.erasureFailure = undefined;
      log.resolve(`erase:${id}`);
    } catch (error) {
      const message =
        `The history of pane ${id} is still on disk, since it cannot be erased (${messageOf(error)}). ` +
        `Everpane keeps trying for as long as it runs. To erase it sooner, delete ${this.path}.`;
      this.erasureOwed = true;
      this.erasureFailure = new EverpaneError('StorageFailed', message);
      log.warn(`erase:${id}`, message);
    }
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
