import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { whenUnsharedSync } from '../windows/sharing-violation';

/*
 * Folders that never change once they are made. Each has a key file: the one that Windows will not
 * delete while it runs. It is removed first, so a folder that has it is whole.
 */

/** A draft that is a day old belongs to a client that died while making it. */
const DRAFT_MS = 24 * 60 * 60 * 1000;

const WITH_CONTENTS = { recursive: true, force: true };

/** A copy appears whole or not at all, however many clients make it at once. */
export function ensureCopy(key: string, directory: string, fill: (draft: string) => void): void {
  if (existsSync(directory)) {
    if (existsSync(key)) return;
    rmSync(directory, WITH_CONTENTS);
  }
  mkdirSync(dirname(directory), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(dirname(directory), `.${basename(directory)}-`));
  try {
    fill(draft);
    whenUnsharedSync(() => existsSync(key) || renameSync(draft, directory));
  } catch (error) {
    if (!existsSync(key)) throw error;
  } finally {
    whenUnsharedSync(() => rmSync(draft, WITH_CONTENTS));
  }
}

/** Not by `cpSync`, which in some releases of Node fails on a Windows path with an accent. */
export function copyFiles(from: string, to: string, names: string[]): void {
  for (const name of names) {
    const [source, target] = [join(from, name), join(to, name)];
    mkdirSync(dirname(target), { recursive: true });
    if (statSync(source).isDirectory()) copyFiles(source, target, readdirSync(source));
    else copyFileSync(source, target);
  }
}

/** A hard link costs nothing, but works only within one file system. */
export function linkOrCopy(source: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true });
  try {
    // A link to another user's file would stay theirs to change. Windows would lock both names.
    if (statSync(source).uid === process.getuid?.()) return linkSync(realpathSync(source), target);
  } catch {
    // It is copied instead.
  }
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
}

/**
 * Removes a copy, unless it is in use or still being made. `keys` are the names that its key file may
 * have. If it has an entry named `spared`, that stays.
 */
export function discard(directory: string, keys: string[], spared?: string): void {
  try {
    const isDraft = basename(directory).startsWith('.');
    if (isDraft && Date.now() - statSync(directory).mtimeMs < DRAFT_MS) return;
    for (const key of keys) rmSync(join(directory, key), { force: true });
    const names = readdirSync(directory);
    if (isDraft || !spared || !names.includes(spared)) return rmSync(directory, WITH_CONTENTS);
    for (const name of names) if (name !== spared) rmSync(join(directory, name), WITH_CONTENTS);
  } catch {
    // The next client to tidy up tries again.
  }
}

/** A folder's entries. Another client may have removed it a moment ago. */
export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
