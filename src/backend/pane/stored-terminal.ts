import { Debounce } from '../../common/debounce';
import { type Size, sameSize } from '../../protocol/terminal';
import type { RecordGroup } from '../keeper-link/records';
import type { Description } from '../store/description';
import type { Saver } from '../store/saver';
import { createTerminal } from '../terminal';
import type { TerminalListener, TerminalModel } from '../terminal/types';
import type { Program } from './program/program';
import { Checkpoints } from './recovery/checkpoints';
import type { PaneServices } from './services';

/** How long a finished pane's terminal stays in memory after its last use. */
const UNLOAD_MS = 15_000;

/** Each save takes a checkpoint. When there are no saves, one is taken this long after a change. */
const CHECKPOINT_MS = 4000;

export interface TerminalOwner {
  readonly description: Description;
  readonly program: Program | undefined;
  /** The disk now has all of the pane. */
  onDisk(): void;
  /** Stages the pane's description for the keeper. */
  record(): void;
}

/**
 * A pane's terminal with its two copies: the one on disk, and the keeper's checkpoint, which is never
 * older than that. A finished pane's terminal is in memory only while it is being read.
 */
export class StoredTerminal {
  readonly saver: Saver;
  private readonly checkpoints: Checkpoints;
  private loaded: TerminalModel | undefined;
  private changedSinceCheckpoint = false;
  private afterSave = (): void => {};
  private erased = false;
  private readonly nextCheckpoint = new Debounce(CHECKPOINT_MS, () => this.checkpointIfChanged());
  private readonly unload = new Debounce(UNLOAD_MS, () => {
    // It is let go and not disposed of, since a slow attachment may still be reading it.
    if (!this.owner.program && this.saver.upToDate) this.loaded = undefined;
  });

  constructor(
    private readonly services: PaneServices,
    private readonly owner: TerminalOwner,
    records: RecordGroup,
    private readonly listener: TerminalListener,
  ) {
    this.checkpoints = new Checkpoints(records);
    this.saver = services.store.saverFor(owner.description.id, {
      description: () => owner.description,
      terminal: () => this.terminal,
      beforeWrite: () => {
        this.checkpointIfChanged();
        this.afterSave = this.checkpoints.beginSave();
        return services.keeper.flushed();
      },
      saved: () => this.saved(),
      beforeErase: async () => {
        await this.load();
        owner.record();
        this.checkpoints.continueFrom(0);
        this.checkpoint();
        await services.keeper.flushed();
      },
    });
  }

  get inMemory(): TerminalModel | undefined {
    return this.loaded;
  }

  /** It reads the disk if it must, and holds up every pane meanwhile. Where that matters, `load` first. */
  get terminal(): TerminalModel {
    this.planUnload();
    if (this.loaded) return this.loaded;
    const stored = this.saver.read();
    const terminal = this.create(stored?.size ?? this.owner.description.size);
    if (stored) terminal.restore(stored);
    this.checkpoints.continueFrom(stored?.to ?? 0);
    return (this.loaded = terminal);
  }

  /** Reads a finished pane from the disk in steps, between which other panes run. */
  async load(): Promise<TerminalModel> {
    const terminal = this.loaded ? undefined : await this.saver.load((size) => this.create(size));
    if (terminal && !this.loaded) {
      this.loaded = terminal;
      this.checkpoints.continueFrom(terminal.save(Number.MAX_SAFE_INTEGER).to);
    }
    return this.terminal;
  }

  /** Loads what an earlier backend left with the keeper. Gives the offset from which this run's log is to be replayed. */
  resume(run: number | undefined, options: { withCheckpoint: boolean }): number {
    const { inherited } = this.checkpoints;
    this.saver.touch('description', false);
    if (!inherited) return 0;
    if (options.withCheckpoint) {
      const terminal = this.create(inherited.size);
      this.checkpoints.restore(terminal, (first, end) => this.saver.readHistory(first, end));
      this.loaded = terminal;
    } else {
      this.checkpoints.withdraw();
    }
    this.saver.touch('terminal', false);
    return inherited.position && inherited.position.run === run ? inherited.position.offset : 0;
  }

  /** The terminal as it would be at another size. A real resize would crop a full-screen program. */
  copyAt(size: Size, lines: number): TerminalModel {
    const { terminal } = this;
    if (sameSize(size, terminal.size)) return terminal;
    const copy = this.create(terminal.size);
    copy.restore(terminal.save(Math.max(0, terminal.textRange().screen - lines)));
    copy.resize(size);
    return copy;
  }

  terminalChanged({ urgent = false } = {}): void {
    this.changedSinceCheckpoint = true;
    this.nextCheckpoint.schedule();
    this.saver.touch('terminal', urgent);
    this.planUnload();
  }

  descriptionChanged(): void {
    this.saver.touch('description', false);
  }

  /** Gives the keeper the terminal as it is now, in place of the program's log so far. */
  checkpoint(program = this.owner.program): void {
    this.changedSinceCheckpoint = false;
    this.nextCheckpoint.cancel();
    if (this.erased) return;
    try {
      this.checkpoints.take(
        this.terminal,
        program && { run: program.record.number, offset: program.log.offset },
      );
    } catch (error) {
      // The log is released all the same, since a full one would stop the program for good.
      this.services.log.fault(`pane ${this.owner.description.id}: checkpoint`, error);
    }
    program?.release();
  }

  checkpointIfChanged(): void {
    if (this.changedSinceCheckpoint) this.checkpoint();
  }

  erase(): Promise<void> {
    this.erased = true;
    this.unload.cancel();
    this.nextCheckpoint.cancel();
    this.checkpoints.withdraw();
    return this.saver.erase();
  }

  private saved(): void {
    this.afterSave();
    if (this.owner.program || !this.saver.upToDate) return;
    this.checkpoints.withdraw();
    this.owner.onDisk();
  }

  private create(size: Size): TerminalModel {
    const { keepCleared } = this.services.store.settings;
    return createTerminal(
      { size, history: this.owner.description.history, keepCleared },
      this.listener,
    );
  }

  private planUnload(): void {
    if (!this.owner.program && !this.erased) this.unload.restart();
  }
}
