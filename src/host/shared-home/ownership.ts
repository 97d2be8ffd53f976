import { existsSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { readJsonIfValid } from '../system-files';
import { isUsedByNeighbour, hasNoBackend, isOnLocalDisk } from './liveness';
import { type SystemIdentity, systemIdentity } from './this-system';

/*
 * Several systems can share one home: machines over NFS, containers on a volume, a toolbox and its
 * host. Each needs a state directory of its own, and a container that is rebuilt needs its old one
 * back. So a directory names the system that owns it. None is ever moved.
 */

const OWNER_FILE = 'system.json';

const ownerSchema = v.object({ kind: v.string(), id: v.string() });

/** Longer than a system takes from claiming a directory to having a backend's record in it. */
const STARTING_MS = 5000;

function ownerOf(root: string): v.InferOutput<typeof ownerSchema> | undefined {
  return readJsonIfValid(join(root, OWNER_FILE), ownerSchema);
}

/** Whether this is some system's default state directory, as against one that `EVERPANE_HOME` chose. */
export function isClaimed(root: string): boolean {
  return ownerOf(root) !== undefined;
}

/** This system's state directory. `usual` is where it is unless another system has that. Nothing is changed. */
export function chooseDirectory(usual: string): string {
  const self = systemIdentity();
  const alternative = `${usual}-${self.id}`;
  const isOwn = (root: string): boolean => ownerOf(root)?.id === self.id;
  if (isOwn(usual)) return usual;
  // On Windows the folders beside it are other programs'.
  const others = self.kind === 'windows' ? [alternative] : directoriesBeside(usual);
  const own = others.find(isOwn);
  if (own) return own;
  if (existsSync(usual) && !ownerOf(usual) && !isUsedByNeighbour(usual, self)) return usual;
  return (
    others.find((root) => mayTakeOver(root, self)) ?? (existsSync(usual) ? alternative : usual)
  );
}

/** Marks the directory that `chooseDirectory` gave as this system's. */
export function claimDirectory(root: string): void {
  const self = systemIdentity();
  if (ownerOf(root)?.id === self.id) return;
  const draft = join(root, `${OWNER_FILE}.${self.id}-${process.pid}`);
  try {
    writeFileSync(draft, JSON.stringify(self), { mode: 0o600 });
    renameSync(draft, join(root, OWNER_FILE));
  } catch {
    // On a full disk the running panes must stay within reach. The next client tries again.
  }
}

/** The state directories in the same folder as this one, the most recently used first. */
export function directoriesBeside(root: string): string[] {
  const parent = dirname(root);
  const usedAt = (path: string): number =>
    statSync(join(path, 'backend.log'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => /^[\da-f]{8}(-[\da-f]{8})?$/.test(name))
    .map((name) => join(parent, name))
    .sort((a, b) => usedAt(b) - usedAt(a));
}

/** Whether the directory's owner has gone, and this system is of the kind to have replaced it. */
function mayTakeOver(root: string, { kind }: SystemIdentity): boolean {
  // A machine that is switched off will be back, unless its disk is now this machine's.
  const replaces = kind === 'container' || (kind === 'machine' && isOnLocalDisk(root));
  if (!replaces || ownerOf(root)?.kind !== kind) return false;
  const claimedAt = statSync(join(root, OWNER_FILE)).mtimeMs;
  const startedAt = statSync(join(root, 'run'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isStarting = startedAt < claimedAt && Math.abs(Date.now() - claimedAt) < STARTING_MS;
  return !isStarting && hasNoBackend(root);
}
