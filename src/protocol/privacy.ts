import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { EverpaneError, messageOf } from './errors';
import { type Home, homeAt } from './home';

const WRITABLE_BY_ALL = 0o002;
const OPEN_TO_OTHERS = 0o077;
const STICKY = 0o1000;

/**
 * Makes the state directory if need be, and returns it by its real path. It throws if another user
 * could have put something there, or could swap the directory later.
 */
export function secureHome(home: Home): Home {
  try {
    mkdirSync(home.root, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw unsafe(home.root, `it cannot be made (${messageOf(error)})`);
  }
  const real = realpathSync(home.root);
  const uid = process.getuid?.();
  // On Windows the directory inherits the access list of the user's profile.
  if (uid === undefined) return homeAt(real);

  for (const path of [home.root, real, ...readdirSync(real).map((name) => join(real, name))]) {
    if ((lstatSync(path, { throwIfNoEntry: false })?.uid ?? uid) !== uid) {
      throw unsafe(home.root, `${path} belongs to another user`);
    }
  }
  const { mode } = statSync(real);
  if (mode & WRITABLE_BY_ALL) throw unsafe(home.root, 'every user can write to it');
  checkAncestors(real, uid);
  if (mode & OPEN_TO_OTHERS) chmodSync(real, 0o700);
  return homeAt(real);
}

/** Whether a directory is this user's alone. One under /tmp may be gone and made anew by another. */
export function isPrivateDirectory(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = lstatSync(path);
  return stats.isDirectory() && stats.uid === process.getuid?.() && !(stats.mode & OPEN_TO_OTHERS);
}

function checkAncestors(root: string, uid: number): void {
  // In a user namespace the system's own directories show a stand-in owner, as `/` does.
  const trusted = [uid, 0, statSync('/').uid];
  for (let path = root; path !== dirname(path);) {
    path = dirname(path);
    const { uid: owner, mode } = statSync(path);
    if (!trusted.includes(owner)) throw unsafe(root, `${path} belongs to another user`);
    if (mode & WRITABLE_BY_ALL && !(mode & STICKY)) {
      throw unsafe(root, `every user can write to ${path}`);
    }
  }
}

function unsafe(root: string, cause: string): EverpaneError {
  return new EverpaneError(
    'UnsafeHome',
    `Cannot keep state in ${root}: ${cause}. Mend that, or set EVERPANE_HOME to a private directory.`,
  );
}
