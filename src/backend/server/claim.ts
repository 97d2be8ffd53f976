import { linkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Endpoint,
  dial,
  generations,
  readEndpoint,
  recordPath,
} from '../../protocol/endpoint';
import { codeOf } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import type { Platform } from '../platform/types';

/**
 * Makes this process the instance's one backend, unless another is alive. A dead backend's record
 * is never replaced, only outnumbered, and a hard link lets just one process take each number. So
 * there is no lock to break, and no time limit by which a slow backend could be taken for dead.
 */
export async function claimInstance(
  home: Home,
  platform: Platform,
  mine: Endpoint,
): Promise<boolean> {
  for (;;) {
    const [highest = 0] = generations(home);
    const holder = readEndpoint(home, highest);
    if (holder && holder.secret !== mine.secret && (await isAlive(platform, holder))) return false;
    // The number may have been taken and cleared away while we looked, so it must also be the highest.
    if (!publish(home, highest + 1, mine) || generations(home)[0] !== highest + 1) continue;
    for (const older of generations(home).filter((number) => number <= highest)) {
      rmSync(recordPath(home, older), { force: true });
    }
    return true;
  }
}

/** Either sign is enough: its socket may have been deleted, or its pid be in another namespace. */
async function isAlive(platform: Platform, endpoint: Endpoint): Promise<boolean> {
  if (platform.identityOf(endpoint.pid) === endpoint.identity) return true;
  const socket = await dial(endpoint);
  socket?.destroy();
  return socket !== undefined;
}

function publish(home: Home, generation: number, endpoint: Endpoint): boolean {
  const draft = join(home.run, `${process.pid}.draft`);
  try {
    writeFileSync(draft, JSON.stringify(endpoint), { mode: 0o600 });
    linkSync(draft, recordPath(home, generation));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
