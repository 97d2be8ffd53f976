import { type FSWatcher, existsSync, readFileSync, realpathSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Debounce } from '../../common/debounce';
import { messageOf } from '../../protocol/errors';
import {
  DEFAULT_SETTINGS,
  KEEP_MOST,
  type Settings,
  type SettingsChanges,
  mergeChanges,
  withChanges,
} from '../../protocol/settings';
import type { Log } from '../log';
import { replaceFile } from './files';
import {
  type ParsedSettings,
  SETTING_NAMES,
  type SettingName,
  asChanges,
  parseSettings,
  valueIn,
  withValue,
} from './settings-text';

/** A release raises this only if an older one must not write the file. Adding a setting does not call for that. */
const FORMAT = 1;

export const MISTAKE_WARNING = 'damaged:settings';

/** An editor saves a file in several steps. */
const SETTLE_MS = 100;

const NO_PRUNING = { value: { keepFinished: KEEP_MOST }, effect: 'no finished pane is pruned' };
const DEFAULT_LIMIT = { value: {}, effect: 'new panes get the default limit of history' };

/** What happens while a setting's value is unknown. None of these deletes anything. */
const SAFE_SIDES: Record<SettingName, { value: SettingsChanges; effect: string }> = {
  persist: { value: { persist: false }, effect: 'history is neither saved nor erased' },
  keepCleared: { value: { keepCleared: true }, effect: 'cleared history is kept' },
  'keepFinished.days': NO_PRUNING,
  'keepFinished.count': NO_PRUNING,
  'history.lines': DEFAULT_LIMIT,
  'history.megabytes': DEFAULT_LIMIT,
};

/** The backend's settings, and the file that holds them. */
export class SettingsFile {
  private file: ParsedSettings = { values: new Map(), unreadable: [], mistakes: [] };
  /** Changes that are not in the file yet. They outrank it, and each write includes them. */
  private readonly unwritten = new Map<SettingName, unknown>();
  private writing: Promise<void> = Promise.resolve();
  private isWriting = false;
  private watchers: FSWatcher[] = [];
  private edited: Debounce | undefined;

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    this.read();
  }

  /** The settings in force. */
  get settings(): Required<Settings> {
    return [
      ...[...this.file.values, ...this.unwritten].map(([name, value]) => asChanges(name, value)),
      ...this.unknown.map((name) => SAFE_SIDES[name].value),
    ].reduce(withChanges<Required<Settings>>, DEFAULT_SETTINGS);
  }

  /** The changes that the file lacks, if there are any. */
  get unsaved(): SettingsChanges | undefined {
    const changes = [...this.unwritten].map(([name, value]) => asChanges(name, value));
    return changes.length > 0 ? changes.reduce(mergeChanges) : undefined;
  }

  /** Whether the file may say something about this setting that cannot be read. */
  isUnknown(name: SettingName): boolean {
    return this.unknown.includes(name);
  }

  /** Reads the file again, and lays these changes over it at once. Settles when they have been written. */
  change(changes: SettingsChanges): Promise<void> {
    this.read();
    const known = new Map([...this.file.values, ...this.unwritten]);
    for (const name of SETTING_NAMES) {
      const [value, now] = [valueIn(changes, name), known.get(name)];
      const differs = value !== (now ?? valueIn(DEFAULT_SETTINGS, name)) || this.isUnknown(name);
      if (value !== undefined && differs) this.unwritten.set(name, value);
    }
    return this.flush();
  }

  flush(): Promise<void> {
    return this.unwritten.size > 0 ? this.write() : this.writing;
  }

  /** Calls back when someone may have saved the file. Its values count from the next `change`. */
  onEdit(callback: () => void): void {
    this.edited = new Debounce(SETTLE_MS, () => {
      this.watch();
      callback();
    });
    // It may have been saved since it was read.
    this.edited.restart();
  }

  /** For when the state directory has been deleted, and made again. */
  async restoreIfDeleted(): Promise<void> {
    if (!existsSync(this.path)) await this.write();
    this.edited?.restart();
  }

  private get unknown(): SettingName[] {
    return this.file.unreadable.filter((name) => !this.unwritten.has(name));
  }

  private read(): void {
    const before = this.file.values;
    try {
      const text = this.readText({ fatal: false });
      // A file can be missing in the middle of a save, and the defaults could prune panes.
      this.file = text ? parseSettings(text) : { ...this.file, unreadable: [], mistakes: [] };
    } catch (error) {
      this.file = { values: new Map(), unreadable: SETTING_NAMES, mistakes: [messageOf(error)] };
    }
    // A value that someone has saved since is newer than a change that could not be written.
    for (const [name, value] of this.file.values)
      if (value !== before.get(name) && !this.isWriting) this.unwritten.delete(name);
    if (this.unwritten.size === 0) this.log.resolve('settings');
    this.warnOfMistakes();
  }

  /** The decoder drops a byte order mark. With `fatal` it refuses bytes that are not UTF-8. */
  private readText(options: { fatal: boolean }): string {
    if (!existsSync(this.path)) return '';
    const text = new TextDecoder('utf-8', options).decode(readFileSync(this.path));
    // That is what a save leaves when the disk is full.
    if (!text) throw new Error('line 1: the file is empty (for the defaults, it must hold {})');
    return text;
  }

  /** Edits the file as it is now, so that whatever someone has written in it stays. */
  private write(): Promise<void> {
    return (this.writing = this.writing.then(async () => {
      this.isWriting = true;
      try {
        const old = this.readText({ fatal: true });
        if (Number(parseSettings(old).format) > FORMAT)
          throw new Error('a newer Everpane wrote it');
        const values = new Map([...(old ? [] : this.file.values), ...this.unwritten]);
        let text = withValue(old || '{}\n', 'format', FORMAT);
        for (const [name, value] of values) text = withValue(text, name, value);
        // People link their settings into a repository of their own.
        await replaceFile(old ? realpathSync(this.path) : this.path, Buffer.from(text));
        // Only `change` may alter the settings in force, so the rest of this text does not count yet.
        for (const [name, value] of values) {
          this.file.values.set(name, value);
          if (this.unwritten.get(name) === value) this.unwritten.delete(name);
        }
        this.file.unreadable = this.file.unreadable.filter((name) => !values.has(name));
        this.log.resolve('settings');
      } catch (error) {
        const cause = `${this.path} cannot be changed: ${messageOf(error)}`;
        this.log.warn(
          'settings',
          `The settings hold only until the backend stops, since ${cause}.`,
        );
      }
      this.isWriting = false;
    }));
  }

  /** The folder tells of a file that is replaced, and the file of a change behind a symlink. */
  private watch(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
    for (const path of [dirname(this.path), this.path]) {
      try {
        const watcher = watch(path, { persistent: false }, (_, name) => {
          if (path === this.path || !name || name === basename(this.path)) this.edited?.restart();
        });
        this.watchers.push(watcher.on('error', () => watcher.close()));
      } catch {
        // There may be no file yet. The listener warns if the folder cannot be watched.
      }
    }
  }

  private warnOfMistakes(): void {
    const { format, mistakes } = this.file;
    const effects = [...new Set(this.unknown.map((name) => SAFE_SIDES[name].effect))];
    const meanwhile = effects.length > 0 ? ` Until it is corrected, ${effects.join('; ')}.` : '';
    const message = `${this.path}, ${mistakes.join('; ')}.${meanwhile}`;
    if (this.log.warnings.some((warning) => warning.message === message)) return;
    this.log.resolve(MISTAKE_WARNING);
    // What cannot be read in a later release's file is no mistake of the user's.
    if (mistakes.length > 0 && !(Number(format) > FORMAT)) this.log.warn(MISTAKE_WARNING, message);
  }
}
