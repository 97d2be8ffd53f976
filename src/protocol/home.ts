import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';

/** The state directory, which names the instance, and the places in it. */
export interface Home {
  root: string;
  /** The backend's record, and as a rule its socket and the panes' links. */
  run: string;
  /** Immutable copies of the builds in use. */
  runtimes: string;
  /** The `everpane` command, which is on every pane's PATH. */
  bin: string;
  panes: string;
  settings: string;
  log: string;
}

/** Where damaged files go: a directory of this name beside them. */
export const SET_ASIDE = 'damaged';

export function homeAt(root: string): Home {
  return {
    root,
    run: join(root, 'run'),
    runtimes: join(root, 'runtime'),
    bin: join(root, 'bin'),
    panes: join(root, 'panes'),
    settings: join(root, 'settings.json'),
    log: join(root, 'backend.log'),
  };
}

/** The given directory, else `EVERPANE_HOME`, else the platform's place for a user's state. */
export function locateHome(root = process.env.EVERPANE_HOME): Home {
  return homeAt(root ? resolvePath(root) : defaultRoot());
}

/** An absolute path from what a person typed, in which a leading `~` is their home. */
export function resolvePath(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}

function defaultRoot(): string {
  const { LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  switch (process.platform) {
    case 'win32':
      return join(LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Everpane');
    case 'darwin':
      return join(homedir(), 'Library', 'Application Support', 'Everpane');
    default:
      return resolve(
        XDG_STATE_HOME || join(homedir(), '.local', 'state'),
        'everpane',
        machineKey(),
      );
  }
}

/** Linux machines often share a home. The id is hashed because it is meant to stay private. */
function machineKey(): string {
  const file = '/etc/machine-id';
  const id = (existsSync(file) && readFileSync(file, 'utf8').trim()) || hostname();
  return createHash('sha256').update(`everpane:${id}`).digest('hex').slice(0, 8);
}
