import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { readIfThere, systemPath } from '../system-files';
import { isElevated } from '../windows/system';

/** One of the systems that may share a user's home. A pane's programs run in its backend's system. */
export interface SystemIdentity {
  /** A `toolbox` keeps its name when it is made anew, and a `container` does not. */
  kind: 'machine' | 'container' | 'toolbox' | 'windows';
  id: string;
}

const CONTAINER_MARKERS = ['.dockerenv', 'run/.containerenv', 'run/secrets/kubernetes.io'];

/** Ids are hashed because the machine's is meant to stay private. */
function hash(text: string): string {
  return createHash('sha256').update(`everpane:${text}`).digest('hex').slice(0, 8);
}

/** The name of this Linux machine's state directory, as every release works it out. */
export function machineKey(): string {
  return hash(readIfThere(systemPath('etc/machine-id'))?.trim() || hostname());
}

/** `root` is where the system's files are: this process's own, or another's in /proc. */
export function systemIdentity(root = systemPath()): SystemIdentity {
  // Shells of an elevated backend would run as administrator for an ordinary editor, and the reverse.
  if (process.platform === 'win32')
    return { kind: 'windows', id: isElevated() ? 'elevated' : 'ordinary' };
  if (!CONTAINER_MARKERS.some((marker) => existsSync(join(root, marker))))
    return { kind: 'machine', id: machineKey() };
  // Toolbx and Distrobox have their host's machine id, and often its name.
  const name = /^name="(.+)"$/m.exec(readIfThere(join(root, 'run/.containerenv')) ?? '')?.[1];
  if (name && existsSync(join(root, 'run/.toolboxenv'))) return { kind: 'toolbox', id: hash(name) };
  // Docker and Podman mount /etc/hostname from a folder that is named for the container.
  const mounts = readIfThere(systemPath('proc/self/mountinfo')) ?? '';
  const container = /\/([\da-f]{64})\/\S* \/etc\/hostname /.exec(mounts)?.[1];
  return { kind: 'container', id: hash(`${machineKey()} ${container ?? hostname()}`) };
}
