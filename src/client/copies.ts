import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { whenUnsharedSync } from '../protocol/sharing';

/*
 * Folders that never change once they are made. Each has a key file: the one that Windows will not
 * delete while it runs. It is removed first, so a folder that has it is whole.
 */

/** A draft that is a day old belongs to a client that died while making it. */
const DRAFT_MS = 24 * 60 * 60 * 1000;

const WHOLLY = { recursive: true, force: true };

/** A copy appears whole or not at all, however many clients make it at once. */
export function ensureCopy(key: string, directory: string, fill: (draft: string) => void): void {
  if (existsSync(directory)) {
    if (existsSync(key)) return;
    rmSync(directory, WHOLLY);
  }
  mkdirSync(dirname(directory), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(dirname(directory), `.${basename(directory)}-`));
  try {
    fill(draft);
    whenUnsharedSync(() => existsSync(key) || renameSync(draft, directory));
  } catch (error) {
    if (!existsSync(key)) throw error;
  } finally {
    whenUnsharedSync(() => rmSync(draft, WHOLLY));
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

/** Removes a copy, unless it is in use or in the making. `keys` are the names that its key file may have. */
export function discard(directory: string, keys: string[]): void {
  try {
    const isDraft = basename(directory).startsWith('.');
    if (isDraft && Date.now() - statSync(directory).mtimeMs < DRAFT_MS) return;
    for (const key of keys) rmSync(join(directory, key), { force: true });
    rmSync(directory, WHOLLY);
  } catch {
    // The next client to tidy up tries again.
  }
}
