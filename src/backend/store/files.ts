import { existsSync, linkSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { SET_ASIDE } from '../../host/state-directory';
import { whenUnshared } from '../../host/windows/sharing-violation';

const PRIVATE_FILE = 0o600;
const PRIVATE_DIRECTORY = { recursive: true, mode: 0o700 };

/** Writes all the bytes. If they are `durable`, it returns only once the disk has them. */
export async function writeBytes(
  path: string,
  flags: 'w' | 'a',
  bytes: Buffer,
  { durable = true } = {},
): Promise<void> {
  const file = await open(path, flags, PRIVATE_FILE);
  try {
    await file.writeFile(bytes);
    if (durable) await file.datasync();
  } finally {
    await file.close();
  }
}

/**
 * Leaves the old content or the new, whatever happens. write-file-atomic would not do: it takes a
 * short write on a full disk for success, and each crash leaves a draft with a new name.
 */
export async function replaceFile(
  path: string,
  bytes: Buffer,
  { durable = true } = {},
): Promise<void> {
  const draft = `${path}.new`;
  try {
    await writeBytes(draft, 'w', bytes, { durable });
    await whenUnshared(() => rename(draft, path));
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
  if (durable) await syncDirectory(dirname(path));
}

export async function makeDirectory(path: string): Promise<void> {
  if (await mkdir(path, PRIVATE_DIRECTORY)) await syncDirectory(dirname(path));
}

/** Without this, a new name can take half a minute to reach the disk. Not every system offers it. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path, 'r').catch(() => undefined);
  await directory?.sync().catch(() => {});
  await directory?.close();
}

/**
 * Keeps a damaged file under a second name, which takes no space, and leaves it in place until what
 * can be read of it has been written anew. With `move` it goes at once. Gives the directory.
 */
export function setAside(path: string, { move = false } = {}): string {
  const directory = join(dirname(path), SET_ASIDE);
  mkdirSync(directory, PRIVATE_DIRECTORY);
  const aside = join(directory, `${basename(path)}.${Math.floor(statSync(path).mtimeMs)}`);
  if (move) renameSync(path, aside);
  else if (!existsSync(aside)) linkSync(path, aside);
  return directory;
}
