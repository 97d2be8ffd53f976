import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { EverpaneError, messageOf } from '../../protocol/errors';
import type { Home } from '../../host/state-directory';
import type { Settings, SettingsChanges } from '../../protocol/settings';
import { isOurs } from '../../host/privacy';
import type { Log } from '../log';
import type { Description } from './description';
import { PaneDirectory } from './pane-directory';
import { PaneReader } from './pane-reader';
import { Saver, type SaverHost, type SaverSource } from './saver';
import { MISTAKE_WARNING, SettingsFile } from './settings-file';

/** All that the backend keeps on disk. No failure here stops a pane. */
export class Store implements SaverHost {
  settings: Required<Settings>;
  readonly settingsFile: SettingsFile;
  /** Called when the disk may have caught up with memory. */
  onSaved: () => void = () => {};
  private readonly savers = new Set<Saver>();
  private readonly failing = new Set<Saver>();
  /** Panes whose description was damaged, and is to be written again. */
  private readonly needRewriting = new Set<string>();
  /** Settles once every change of the settings so far has had its effect on the disk. */
  private settled: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly home: Home,
    readonly log: Log,
  ) {
    this.settingsFile = new SettingsFile(home.settings, log);
    this.settings = this.settingsFile.settings;
  }

  get persist(): boolean {
    return this.settings.persist;
  }

  get keepCleared(): boolean {
    return this.settings.keepCleared;
  }

  /** False while the settings file has a mistake in `keepFinished`. */
  get mayPrune(): boolean {
    const names = ['keepFinished.days', 'keepFinished.count'] as const;
    return !names.some((name) => this.settingsFile.isUnknown(name));
  }

  /** Whether the backend could exit now and lose nothing. */
  get holdsEverything(): boolean {
    return !this.unsavedSettings && [...this.savers].every((saver) => saver.upToDate);
  }

  get unsavedSettings(): SettingsChanges | undefined {
    return this.settingsFile.unsaved;
  }

  storedIds(): string[] {
    const { panes } = this.home;
    try {
      const entries = existsSync(panes) ? readdirSync(panes, { withFileTypes: true }) : [];
      return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    } catch (error) {
      this.log.warn('unreadable', `The stored panes cannot be listed: ${messageOf(error)}`);
      return [];
    }
  }

  /** A stored pane's description. Its terminal is read when it is needed. */
  describe(id: string): Description | undefined {
    try {
      const directory = new PaneDirectory(join(this.home.panes, id), this.log);
      if (!isOurs(lstatSync(directory.path))) throw new Error('it belongs to another user');
      const description = new PaneReader(directory).description();
      if (directory.foundDamage) this.needRewriting.add(id);
      return description;
    } catch (error) {
      this.log.warn(
        `unreadable:${id}`,
        `Pane ${id} cannot be read (${messageOf(error)}). It is left as it is.`,
      );
      return undefined;
    }
  }

  saverFor(id: string, source: SaverSource): Saver {
    const saver = new Saver(this, join(this.home.panes, id), source);
    this.savers.add(saver);
    if (this.needRewriting.delete(id)) saver.touch('description', true);
    return saver;
  }

  /** Erases the stored panes if `persist` is off. A crash may have cut that short the last time. */
  async withdrawIfOff(): Promise<void> {
    if (!this.erasesStoredPanes) return;
    const savers = [...this.savers];
    for (const saver of savers) saver.markUnsaved();
    // A pane that cannot be erased warns of that, and tries again by itself.
    await this.track(inTurn(savers, (saver) => saver.eraseOutdated().catch(() => {})));
  }

  async configure(changes: SettingsChanges): Promise<Required<Settings>> {
    const { persist: persisted, erasesStoredPanes: erased } = this;
    const written = this.settingsFile.change(changes);
    const settings = (this.settings = this.settingsFile.settings);
    // The file comes first, so that the next backend finishes whatever a crash cuts short.
    await this.track(
      written.then(async () => {
        if (this.persist && !persisted) await inTurn([...this.savers], (saver) => saver.flush());
        if (!erased) await this.withdrawIfOff();
      }),
    );
    return settings;
  }

  /** Saves every pane now or, if `persist` has just been turned off, finishes erasing them. */
  async flush(): Promise<void> {
    const saves = [this.settingsFile, ...this.savers].map((each) => each.flush());
    await Promise.all([this.settled, ...saves]);
  }

  /** Why something that a person has erased is still on disk, if anything is. */
  get erasureFailure(): EverpaneError | undefined {
    return [...this.savers].find((saver) => saver.erasureFailure)?.erasureFailure;
  }

  /** To be called after `flush`. Throws if an exit would lose anything, or bring back what has been erased. */
  checkNothingOwed(): void {
    const warning = (key: string): string | undefined =>
      this.log.warnings.find((each) => each.key === key)?.message;
    const savingIsSuspended = !this.persist && !this.erasesStoredPanes && !this.holdsEverything;
    const cause =
      this.erasureFailure?.message ??
      warning('disk') ??
      warning('settings') ??
      (savingIsSuspended && `Some history is not saved. ${warning(MISTAKE_WARNING) ?? ''}`);
    if (cause)
      throw new EverpaneError('StorageFailed', `${cause} To stop all the same, use --force.`);
  }

  saved(saver: Saver, error?: unknown): void {
    if (error === undefined) {
      if (this.failing.delete(saver) && this.failing.size === 0) this.log.resolve('disk');
    } else {
      this.failing.add(saver);
      // Only the operating system's messages are sure to hold no terminal content.
      const fromSystem = error instanceof Error && 'syscall' in error;
      if (!fromSystem) this.log.fault('save', error);
      const cause = fromSystem ? error.message : 'an internal fault';
      this.log.warn(
        'disk',
        `Everpane cannot save history in ${this.home.root} (${cause}). ` +
          'Panes keep running, but a reboot would lose their newest output.',
      );
    }
    this.onSaved();
  }

  erased(saver: Saver): void {
    this.savers.delete(saver);
    this.saved(saver);
  }

  private track(work: Promise<void>): Promise<void> {
    this.settled = Promise.allSettled([this.settled, work]).then(() => {});
    return work;
  }

  private get erasesStoredPanes(): boolean {
    return !this.persist && !this.settingsFile.isUnknown('persist');
  }
}

/** One pane at a time, so that work on hundreds of them holds up no other. */
async function inTurn(savers: Saver[], work: (saver: Saver) => Promise<void>): Promise<void> {
  for (const saver of savers) await work(saver);
}
