import { existsSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { messageOf } from '../../protocol/errors';
import { DEFAULT_SETTINGS, type Settings, settingsSchema } from '../../protocol/pane';
import type { Log } from '../log';
import { replaceFile, setAside } from './files';

/** A release raises this only if an older one must not write the file. To add a setting is no cause. */
const FORMAT = 1;

const storedSchema = v.looseObject({ format: v.optional(v.number(), FORMAT) });

/** The backend's settings on disk. */
export class SettingsFile {
  /** All that was read, so that a later release's settings outlive our writing the file. */
  private stored: object = {};
  /** Why the file must be left as it is, if it must. */
  private untouchable: string | undefined;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {}

  /** Each setting stands alone, so that a slip in another never turns `persist` back on. */
  read(): Settings {
    const settings = { ...DEFAULT_SETTINGS };
    if (!existsSync(this.path)) return settings;
    try {
      // The decoder drops the byte order mark that some editors write.
      const text = new TextDecoder().decode(readFileSync(this.path));
      const stored = v.parse(storedSchema, JSON.parse(text));
      this.stored = stored;
      const unusable = Object.entries(settingsSchema.entries).filter(([name, schema]) => {
        const { success, output } = v.safeParse(schema, completed(name, stored[name]));
        if (success) Object.assign(settings, { [name]: output });
        return !success && name in stored;
      });
      if (stored.format > FORMAT) this.untouchable = `a newer Everpane wrote ${this.path}`;
      else if (unusable.length > 0) this.damaged(unusable.map(([name]) => `"${name}"`).join(', '));
    } catch {
      this.damaged('every setting');
    }
    return settings;
  }

  write(settings: Settings): Promise<void> {
    return (this.writing = this.writing.then(async () => {
      try {
        if (this.untouchable) throw new Error(this.untouchable);
        const text = JSON.stringify({ ...this.stored, format: FORMAT, ...settings }, null, 2);
        await replaceFile(this.path, Buffer.from(`${text}\n`));
        this.log.resolve('settings');
      } catch (error) {
        const message = `The settings hold only until the backend stops: ${messageOf(error)}.`;
        this.log.warn('settings', message);
      }
    }));
  }

  private damaged(what: string): void {
    let fate = '';
    try {
      fate = ` It has been set aside in ${setAside(this.path)}.`;
    } catch {
      this.untouchable = `${this.path} is damaged, and cannot be set aside`;
    }
    const message = `${this.path} is damaged, so ${what} has its default.${fate}`;
    this.log.warn('damaged:settings', message);
  }
}

/** Someone who edits the file by hand may give only one field of a setting. */
function completed(name: string, value: unknown): unknown {
  const usual = DEFAULT_SETTINGS[name as keyof Settings];
  return typeof usual === 'object' && typeof value === 'object' ? { ...usual, ...value } : value;
}
