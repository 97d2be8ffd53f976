import { basename } from 'node:path';
import { messageOf } from '../../protocol/errors';
import type { Log } from '../log';
import type { SavedTerminal, TerminalModel } from '../terminal/types';
import type { Description } from './description';
import { PaneReader } from './pane-reader';
import { PaneWriter } from './pane-writer';

/** With the time that a save takes, a crash costs under five seconds, however much is printed. */
const SAVE_MS = 3000;

/** A disk that is full stays so for a while. */
const RETRY_MS = 10_000;

type Part = 'description' | 'terminal';

export interface Source {
  description(): Description;
  terminal(): TerminalModel;
}

export interface SaverHost {
  readonly log: Log;
  readonly persist: boolean;
  /** A save has ended, with this error if it failed. */
  saved(saver: Saver, error?: unknown): void;
  erased(saver: Saver): void;
}

/** Decides when one pane is written: a little after it changes, and never when it has not. */
export class Saver {
  private readonly writer: PaneWriter;
  private readonly unsaved = new Set<Part>();
  private timer: NodeJS.Timeout | undefined;
  /** The work on this pane's files, one piece after another. */
  private work: Promise<void> = Promise.resolve();
  private writing = false;
  private erased = false;

  constructor(
    private readonly host: SaverHost,
    private readonly directory: string,
    private readonly source: Source,
  ) {
    this.writer = new PaneWriter(directory);
  }

  /** Whether the disk has all that is in memory. */
  get upToDate(): boolean {
    return this.unsaved.size === 0 && !this.writing;
  }

  read(): SavedTerminal | undefined {
    if (this.erased) return undefined;
    const reader = new PaneReader(this.directory, this.host.log);
    const saved = reader.terminal(this.source.description().size);
    if (reader.foundDamage) {
      this.writer.resume();
      this.touch('terminal', true);
    } else {
      this.writer.resume(reader.segments, saved?.to);
    }
    return saved;
  }

  touch(part: Part, urgent: boolean): void {
    this.unsaved.add(part);
    if (urgent || !this.timer) this.flushAfter(urgent ? 0 : SAVE_MS);
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return (this.work = this.work.then(() => this.save()));
  }

  /** Moves the pane off the disk, into memory alone. */
  withdraw(): Promise<void> {
    try {
      this.source.terminal();
    } catch (error) {
      this.host.log.fault(`pane ${basename(this.directory)}: cannot be read`, error);
    }
    this.unsaved.add('description').add('terminal');
    return this.removeFiles();
  }

  async erase(): Promise<void> {
    this.erased = true;
    clearTimeout(this.timer);
    await this.removeFiles();
    this.host.erased(this);
  }

  private removeFiles(): Promise<void> {
    return (this.work = this.work
      .then(() => this.writer.erase())
      .catch((error) =>
        this.host.log.warn(
          `erase:${basename(this.directory)}`,
          `A pane's history cannot be erased (${messageOf(error)}). Delete ${this.directory} yourself.`,
        ),
      ));
  }

  private flushAfter(delay: number): void {
    if (this.erased || !this.host.persist) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), delay);
  }

  private async save(): Promise<void> {
    if (this.erased || !this.host.persist || this.unsaved.size === 0) return;
    const parts = [...this.unsaved];
    const description = this.source.description();
    this.unsaved.clear();
    this.writing = true;
    let failure: unknown;
    try {
      // The terminal goes first, so that a stored exit status vouches for the output before it.
      if (parts.includes('terminal'))
        await this.writer.writeTerminal(this.source.terminal(), description);
      if (parts.includes('description')) await this.writer.writeDescription(description);
    } catch (error) {
      failure = error;
      for (const part of parts) this.unsaved.add(part);
      this.flushAfter(RETRY_MS);
    }
    this.writing = false;
    this.host.saved(this, failure);
  }
}
