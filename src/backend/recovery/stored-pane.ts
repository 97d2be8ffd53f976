import { Debounce } from '../../common/debounce';
import { EverpaneError } from '../../protocol/errors';
import { type Size, sameSize } from '../../protocol/terminal';
import type { ProgramLink } from '../keeper-link/program-link';
import type { PaneServices } from '../pane/services';
import type { Saver } from '../store/saver';
import type { StoredText } from '../store/stored-text';
import { createTerminal } from '../terminal';
import type { TerminalListener, TerminalModel } from '../terminal/types';
import { Checkpoint } from './checkpoint';
import type { PaneRecord, PaneRecords } from './records';

/** How long a finished pane's terminal stays in memory after its last use. */
const UNLOAD_MS = 15_000;

/** Each save takes a checkpoint. When there are no saves, one is taken this long after a change. */
const CHECKPOINT_MS = 4000;

/**
 * How much of its log a program may fill before a checkpoint releases it. A checkpoint sends the keeper
 * the history that is not on disk, so frequent ones would slow a flood.
 */
const CHECKPOINT_BYTES = 2 * 1024 * 1024;

/** Output that is slow to parse would make a replay long, and a few bytes of repeats can make megabytes of history. */
const CHECKPOINT_PARSE_MS = 100;

/**
 * A pane's terminal and description, with their two copies: the one on disk, and the keeper's, which
 * is never the older. A finished pane's terminal is in memory only while it is being read.
 */
export class StoredPane {
  private readonly saver: Saver;
  private readonly kept: Checkpoint;
  private loaded: TerminalModel | undefined;
  /** The program whose output the terminal gets, until a checkpoint has covered all of its log. */
  private program: ProgramLink | undefined;
  private changedSinceCheckpoint = false;
  private afterSave = (): void => {};
  private erased = false;
  /** Until `resume`, the keeper may hold more of the pane than this knows. */
  private awaitsResume: boolean;
  private readonly nextCheckpoint = new Debounce(CHECKPOINT_MS, () => this.checkpointIfChanged());
  private readonly unload = new Debounce(UNLOAD_MS, () => {
    // It is let go and not disposed of, since a slow attachment may still be reading it.
    if (!this.program && this.saver.upToDate) this.loaded = undefined;
  });

  constructor(
    private readonly services: PaneServices,
    private pane: PaneRecord,
    private readonly records: PaneRecords,
    private readonly listener: TerminalListener,
  ) {
    this.kept = new Checkpoint(records);
    this.awaitsResume = records.get('pane') !== undefined;
    this.saver = services.store.saverFor(pane.description.id, {
      description: () => this.pane.description,
      terminal: () => this.terminal,
      beforeWrite: () => {
        if (!this.checkpointIfChanged()) throw this.checkpointFailed();
        this.afterSave = this.kept.beginSave();
        return services.keeper.flushed();
      },
      saved: () => this.saved(),
      beforeRemoval: async () => {
        await this.load();
        this.keepWhole();
        await services.keeper.flushed();
      },
      erased: () => (this.erased ? records.dropAll() : records.drop('erasure')),
      filesChanged: () => this.repairIfDeleted(),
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
    const terminal = this.create(stored?.size ?? this.pane.description.size);
    if (stored) terminal.restore(stored);
    this.kept.continueFrom(stored?.to ?? 0);
    return (this.loaded = terminal);
  }

  /** Reads a finished pane from the disk in steps, between which other panes run. */
  async load(): Promise<TerminalModel> {
    const terminal = this.loaded ? undefined : await this.saver.load((size) => this.create(size));
    if (terminal && !this.loaded) {
      this.loaded = terminal;
      this.kept.continueFrom(terminal.save(Number.MAX_SAFE_INTEGER).to);
    }
    return this.terminal;
  }

  /** The text as the disk has it. It is the pane's own only while its terminal is not in memory. */
  storedText(): StoredText {
    return this.saver.storedText();
  }

  /** Whether either copy has lines that a program has cleared. */
  hasHiddenLines(): boolean {
    const { loaded } = this;
    if (loaded && loaded.textRange({ all: true }).first < loaded.textRange().first) return true;
    return this.saver.hasHiddenLines();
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

  /**
   * Loads what an earlier backend left with the keeper, or else makes do with the disk. Gives the
   * offset from which the log of the pane's latest run is to be replayed.
   */
  resume({ withCheckpoint }: { withCheckpoint: boolean }): number {
    const { summary } = this.kept;
    this.awaitsResume = false;
    this.saver.touch('description', false);
    if (summary && withCheckpoint) {
      this.loaded = this.kept.restore(
        summary,
        (size) => this.create(size),
        (first, end) => this.saver.readHistory(first, end),
      );
    } else this.kept.withdraw();
    if (summary) this.saver.touch('terminal', false);
    const { position } = summary ?? {};
    return position && position.run === this.pane.run?.number ? position.offset : 0;
  }

  /**
   * The terminal gets this program's output from now on. The next backend replays only one log,
   * so this throws unless a checkpoint covers all of the program before.
   */
  follow(program: ProgramLink): void {
    this.checkpointOrThrow();
    this.program = program;
    this.saver.watchForDeletion(true);
  }

  /** Stages all that the keeper is to hold besides the terminal. */
  update(changes: Partial<PaneRecord>): void {
    this.pane = { ...this.pane, ...changes };
    if (changes.closing) this.saver.stopSaving();
    if (changes.description) this.saver.touch('description', false);
    if (!this.erased) this.records.set('pane', this.pane);
  }

  /** For a change that is in the program's log. */
  terminalChanged({ urgent = false } = {}): void {
    this.changedSinceCheckpoint = true;
    this.nextCheckpoint.schedule();
    this.saver.touch('terminal', urgent);
    this.planUnload();
  }

  /** For a change to the terminal that is not in the log, and that a replay would undo. Says whether the keeper gets it. */
  checkpointNow(): boolean {
    this.terminalChanged({ urgent: true });
    this.update({});
    return this.checkpoint();
  }

  /** Makes sure that a checkpoint covers all of the log so far. */
  checkpointOrThrow(): void {
    if (this.program && !this.checkpoint()) throw this.checkpointFailed();
  }

  checkpointIfChanged(): boolean {
    return !this.changedSinceCheckpoint || this.checkpoint();
  }

  checkpointIfDue(): void {
    const { bytes = 0, ms = 0 } = this.program?.log.sinceCheckpoint ?? {};
    if (bytes >= CHECKPOINT_BYTES || ms >= CHECKPOINT_PARSE_MS) this.checkpoint();
  }

  /** If someone has deleted a running pane's files, the keeper gets its whole history until they are back. */
  repairIfDeleted(): void {
    if (!this.program || this.erased || !this.saver.filesAreMissing) return;
    // The directory that was being watched may be gone too.
    this.saver.watchForDeletion(true);
    this.saver.touch('description', false);
    this.saver.touch('terminal', false);
    if (!this.kept.isWhole) this.keepWhole();
  }

  /**
   * To be called when something has been erased from the terminal or the description. It settles once
   * neither copy has it. If it fails, the erasure stays owed, also by the next backend.
   */
  async eraseFromCopies(): Promise<void> {
    this.records.set('erasure', true);
    const kept = this.checkpointNow();
    await this.saver.eraseOutdated();
    if (!kept) throw this.checkpointFailed();
  }

  /** Erases both copies. If it fails, the pane's record stays with the keeper until a later try succeeds. */
  erase(): Promise<void> {
    this.erased = true;
    this.unload.cancel();
    this.nextCheckpoint.cancel();
    this.kept.withdraw();
    this.releaseLog();
    return this.saver.erase();
  }

  /** Gives the keeper the terminal as it is now, in place of the program's log so far. Says whether it did. */
  private checkpoint(): boolean {
    const { program, services } = this;
    const { id } = this.pane.description;
    if (program) program.log.sinceCheckpoint = { bytes: 0, ms: 0 };
    if (this.erased) return true;
    try {
      this.kept.take(this.terminal, program && { run: program.run, offset: program.log.offset });
    } catch (error) {
      services.log.fault(`pane ${id}: checkpoint`, error);
      services.log.warn(`checkpoint:${id}`, this.checkpointFailed().message);
      this.changedSinceCheckpoint = true;
      this.nextCheckpoint.restart();
      return false;
    }
    services.log.resolve(`checkpoint:${id}`);
    this.changedSinceCheckpoint = false;
    this.nextCheckpoint.cancel();
    this.releaseLog();
    return true;
  }

  private checkpointFailed(): EverpaneError {
    return new EverpaneError(
      'Internal',
      `A fault keeps the backend from saving pane ${this.pane.description.id}. Its output is safe, ` +
        'but its program will have to wait once it has printed much more. Run "everpane restart-backend".',
    );
  }

  private releaseLog(): void {
    const { program } = this;
    program?.send({ type: 'release', offset: program.log.offset });
    if (!program?.closed) return;
    this.program = undefined;
    this.saver.watchForDeletion(false);
    this.planUnload();
  }

  private keepWhole(): void {
    this.update({});
    this.kept.continueFrom(0);
    this.checkpoint();
  }

  private saved(): void {
    if (this.program && this.saver.filesAreMissing) return this.repairIfDeleted();
    this.afterSave();
    if (this.program || this.awaitsResume || this.pane.closing || !this.saver.upToDate) return;
    this.kept.withdraw();
    this.records.drop('pane', 'acted');
  }

  private create(size: Size): TerminalModel {
    const { keepCleared } = this.services.store.settings;
    const { history } = this.pane.description;
    return createTerminal({ size, history, keepCleared }, this.listener);
  }

  private planUnload(): void {
    if (!this.program && !this.erased) this.unload.restart();
  }
}
