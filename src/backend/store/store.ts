import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import type { Settings } from '../../protocol/pane';
import { isOurs } from '../../protocol/privacy';
import type { Log } from '../log';
import type { Description } from './description';
import { PaneReader } from './pane-reader';
import { Saver, type SaverHost, type Source } from './saver';
import { SettingsFile } from './settings-file';

/** All that the backend keeps on disk. No failure here stops a pane. */
export class Store implements SaverHost {
  settings: Settings;
  /** Called when the disk may have caught up with memory. */
  onSaved: () => void = () => {};
  private readonly savers = new Set<Saver>();
  private readonly failing = new Set<Saver>();
  private readonly settingsFile: SettingsFile;
  /** Panes whose description was damaged, and is to be written again. */
  private readonly mended = new Set<string>();

  constructor(
    private readonly home: Home,
    readonly log: Log,
  ) {
    this.settingsFile = new SettingsFile(home.settings, log);
    this.settings = this.settingsFile.read();
  }

  get persist(): boolean {
    return this.settings.persist;
  }

  /** Whether the backend could exit now and lose nothing. */
  get holdsEverything(): boolean {
    return [...this.savers].every((saver) => saver.upToDate);
  }

  /** The stored panes, oldest first. Their terminals are read when they are needed. */
  describeAll(): Description[] {
    return this.storedIds()
      .flatMap((id) => this.describe(id) ?? [])
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  saverFor(id: string, source: Source): Saver {
    const saver = new Saver(this, join(this.home.panes, id), source);
    this.savers.add(saver);
    if (this.mended.delete(id)) saver.touch('description', true);
    return saver;
  }

  /** Erases the stored panes if `persist` is off. A crash may have cut that short the last time. */
  async withdrawIfOff(): Promise<void> {
    if (!this.persist) await Promise.all([...this.savers].map((saver) => saver.withdraw()));
  }

  /** For when the state directory has been deleted, and made again. */
  async restoreSettings(): Promise<void> {
    if (!existsSync(this.home.settings)) await this.settingsFile.write(this.settings);
  }

  async configure(changes: Partial<Settings>): Promise<Settings> {
    const before = this.settings;
    const {
      history = before.history,
      persist = before.persist,
      keepFinished = before.keepFinished,
    } = changes;
    const settings = { history, persist, keepFinished };
    if (JSON.stringify(settings) === JSON.stringify(before)) return before;
    this.settings = settings;
    await this.settingsFile.write(settings);
    if (persist !== before.persist) await (persist ? this.flush() : this.withdrawIfOff());
    return settings;
  }

  async flush(): Promise<void> {
    await Promise.all([...this.savers].map((saver) => saver.flush()));
  }

  saved(saver: Saver, error?: unknown): void {
    if (error === undefined) {
      if (this.failing.delete(saver) && this.failing.size === 0) this.log.resolve('disk');
    } else {
      this.failing.add(saver);
      // Only the system's own messages are sure to quote no terminal content.
      const systems = error instanceof Error && 'syscall' in error;
      if (!systems) this.log.fault('save', error);
      const cause = systems ? error.message : 'an internal fault';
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

  private storedIds(): string[] {
    const { panes } = this.home;
    try {
      const entries = existsSync(panes) ? readdirSync(panes, { withFileTypes: true }) : [];
      return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    } catch (error) {
      this.log.warn('unreadable', `The stored panes cannot be listed: ${messageOf(error)}`);
      return [];
    }
  }

  private describe(id: string): Description | undefined {
    try {
      const directory = join(this.home.panes, id);
      if (!isOurs(lstatSync(directory))) throw new Error('it belongs to another user');
      const reader = new PaneReader(directory, this.log);
      const description = reader.description();
      if (reader.foundDamage) this.mended.add(id);
      return description;
    } catch (error) {
      this.log.warn(
        `unreadable:${id}`,
        `Pane ${id} cannot be read (${messageOf(error)}). It is left as it is.`,
      );
      return undefined;
    }
  }
}
