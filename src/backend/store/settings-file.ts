import { existsSync, readFileSync } from 'node:fs';
import { messageOf } from '../../protocol/errors';
import {
  DEFAULT_SETTINGS,
  KEEP_MOST,
  type Settings,
  type SettingsChanges,
  withChanges,
} from '../../protocol/settings';
import type { Log } from '../log';
import { replaceFile } from './files';
import {
  type Mistake,
  SETTING_NAMES,
  type SettingName,
  parseSettings,
  withValue,
} from './settings-text';

/** A release raises this only if an older one must not write the file. Adding a setting does not call for that. */
const FORMAT = 1;

const MISTAKE_WARNING = 'damaged:settings';

/** What happens while a setting's value is unknown. None of these deletes anything. */
const SAFE_SIDES: Record<SettingName, { value: SettingsChanges; effect: string }> = {
  'history.lines': { value: {}, effect: '"history.lines" has its default' },
  'history.megabytes': { value: {}, effect: '"history.megabytes" has its default' },
  persist: { value: { persist: false }, effect: 'history is neither saved nor erased' },
  keepCleared: { value: { keepCleared: true }, effect: 'cleared history is kept' },
  'keepFinished.days': { value: { keepFinished: KEEP_MOST }, effect: 'no finished pane is pruned' },
  'keepFinished.count': {
    value: { keepFinished: KEEP_MOST },
    effect: 'no finished pane is pruned',
  },
};

/** The backend's settings, and the file that holds them. */
export class SettingsFile {
  /** What was read or has been set, without the safe sides. */
  private known = DEFAULT_SETTINGS;
  private mistakes: Mistake[] = [];
  /** A later release wrote the file, so what cannot be read in it is no mistake of the user's. */
  private isNewer = false;
  /** The settings whose last write failed. The next write includes them. */
  private unwritten: SettingName[] = [];
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    try {
      const { values, mistakes, format } = parseSettings(this.readText());
      this.known = values.reduce(withChanges<Required<Settings>>, DEFAULT_SETTINGS);
      this.mistakes = mistakes;
      this.isNewer = Number(format) > FORMAT;
    } catch (error) {
      const message = messageOf(error);
      this.mistakes = SETTING_NAMES.map((setting) => ({ setting, line: 1, message }));
    }
    this.warnOfMistakes();
  }

  /** The settings in force. */
  get settings(): Required<Settings> {
    return SETTING_NAMES.filter((name) => this.isUnknown(name))
      .map((name) => SAFE_SIDES[name].value)
      .reduce(withChanges<Required<Settings>>, this.known);
  }

  /** Whether the file may say something about this setting that cannot be read. */
  isUnknown(name: SettingName): boolean {
    return this.mistakes.some(({ setting }) => setting === name);
  }

  /** Takes effect at once, and settles when the file has been written. */
  change(changes: SettingsChanges): Promise<void> {
    const changed = SETTING_NAMES.filter((name) => {
      const value = valueIn(changes, name);
      return value !== undefined && (value !== valueIn(this.known, name) || this.isUnknown(name));
    });
    if (changed.length === 0) return this.writing;
    this.known = withChanges(this.known, changes);
    if (changed.some((name) => this.isUnknown(name))) {
      this.mistakes = this.mistakes.filter(({ setting }) => !setting || !changed.includes(setting));
      this.warnOfMistakes();
    }
    return this.write(changed);
  }

  async restoreIfDeleted(): Promise<void> {
    if (!existsSync(this.path)) await this.write(SETTING_NAMES.filter((n) => !this.isUnknown(n)));
  }

  /** The decoder drops the byte order mark that some editors write. */
  private readText(): string {
    return existsSync(this.path) ? new TextDecoder().decode(readFileSync(this.path)) : '';
  }

  /** Edits the file as it is now, so that whatever someone has written in it since stays. */
  private write(changed: SettingName[]): Promise<void> {
    return (this.writing = this.writing.then(async () => {
      const names = [...new Set([...this.unwritten, ...changed])];
      try {
        let text = this.readText() || '{}\n';
        const { format, editable } = parseSettings(text);
        if (Number(format) > FORMAT) throw new Error(`a newer Everpane wrote ${this.path}`);
        if (!editable) throw new Error(`${this.path} has a syntax error`);
        text = withValue(text, 'format', FORMAT);
        for (const name of names) text = withValue(text, name, valueIn(this.known, name));
        await replaceFile(this.path, Buffer.from(text));
        this.unwritten = [];
        this.log.resolve('settings');
      } catch (error) {
        this.unwritten = names;
        const message = `The settings hold only until the backend stops: ${messageOf(error)}.`;
        this.log.warn('settings', message);
      }
    }));
  }

  private warnOfMistakes(): void {
    const unique = (parts: string[]): string[] => [...new Set(parts)];
    const places = unique(this.mistakes.map(({ line, message }) => `line ${line}: ${message}`));
    const effects = unique(
      this.mistakes.flatMap(({ setting }) => (setting ? SAFE_SIDES[setting].effect : [])),
    );
    this.log.resolve(MISTAKE_WARNING);
    if (places.length === 0 || this.isNewer) return;
    this.log.warn(
      MISTAKE_WARNING,
      `${this.path}, ${places.join('; ')}. ` +
        (effects.length > 0 ? `For now, ${effects.join(', and ')}. ` : '') +
        'Correct the file, and run "everpane restart-backend".',
    );
  }
}

function valueIn(settings: SettingsChanges, name: SettingName): unknown {
  return name
    .split('.')
    .reduce<unknown>((value, key) => (value as Record<string, unknown>)?.[key], settings);
}
