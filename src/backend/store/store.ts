import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import type { Settings } from '../../protocol/pane';
import type { Log } from '../log';
import type { Description } from './description';
import { PaneReader } from './pane-reader';
import { Saver, type SaverHost, type Source } from './saver';
import { readSettings, writeSettings } from './settings-file';

/** All that the backend keeps on disk. No failure here stops a pane. */
export class Store implements SaverHost {
  settings: Settings;
  /** Called when the disk may have caught up with memory. */
  onSaved: () => void = () => {};
  private readonly savers = new Set<Saver>();
  private readonly failing = new Set<Saver>();

  constructor(
    private readonly home: Home,
    readonly log: Log,
  ) {
    this.settings = readSettings(home.settings, log);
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
    const entries = existsSync(this.home.panes)
      ? readdirSync(this.home.panes, { withFileTypes: true })
      : [];
    return entries
      .filter((entry) => entry.isDirectory())
      .flatMap(({ name }) => this.describe(name) ?? [])
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  saverFor(id: string, source: Source): Saver {
    const saver = new Saver(this, join(this.home.panes, id), source);
    this.savers.add(saver);
    return saver;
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
    await writeSettings(this.home.settings, settings, this.log);
    if (persist !== before.persist) {
      await Promise.all(
        [...this.savers].map((saver) => (persist ? saver.flush() : saver.withdraw())),
      );
    }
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
      this.log.warn(
        'disk',
        `Everpane cannot save history in ${this.home.root} (${messageOf(error)}). ` +
          'Panes keep running, but a reboot would lose their newest output.',
      );
    }
    this.onSaved();
  }

  erased(saver: Saver): void {
    this.savers.delete(saver);
    this.saved(saver);
  }

  private describe(id: string): Description | undefined {
    try {
      return new PaneReader(join(this.home.panes, id), this.log).description();
    } catch (error) {
      this.log.warn(
        `unreadable:${id}`,
        `Pane ${id} cannot be read (${messageOf(error)}). It is left as it is.`,
      );
      return undefined;
    }
  }
}
