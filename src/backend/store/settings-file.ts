import { existsSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../protocol/errors';
import { DEFAULT_SETTINGS, type Settings, settingsSchema } from '../../protocol/pane';
import { validate } from '../../protocol/validate';
import type { Log } from '../log';

/** A setting that the file leaves out has its default, so a later release can add one. */
export function readSettings(file: string, log: Log): Settings {
  if (!existsSync(file)) return DEFAULT_SETTINGS;
  try {
    const stored: unknown = JSON.parse(readFileSync(file, 'utf8'));
    return { ...DEFAULT_SETTINGS, ...validate(v.partial(settingsSchema), stored) };
  } catch (error) {
    log.warn('settings', `${file} cannot be used, so the defaults apply: ${messageOf(error)}`);
    return DEFAULT_SETTINGS;
  }
}

export async function writeSettings(file: string, settings: Settings, log: Log): Promise<void> {
  try {
    await writeFileAtomic(file, `${JSON.stringify(settings, null, 2)}\n`, { mode: 0o600 });
    log.resolve('settings');
  } catch (error) {
    log.warn('settings', `The settings hold only until the backend stops: ${messageOf(error)}`);
  }
}
