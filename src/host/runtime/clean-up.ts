import { statSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { readBuild } from '../build';
import { generations, recordPath } from '../ipc/endpoint';
import type { Home } from '../state-directory';
import { readIfThere, readJsonIfValid } from '../system-files';
import { ADDON, SHELL_SCRIPTS } from './build-layout';
import { discard, namesIn } from './immutable-copy';
import { EXECUTABLE, ORIGIN, nodeCopyName } from './node-copy';
import { shimUsesCopy } from './shims';

/** A file in which the last healthy backend names its runtime, on which the keeper starts the next. */
export const BACKEND_RUNTIME = 'backend-runtime';

/** Where release 0.1 keeps its copies. Its clients empty that folder, so nothing of ours is there. */
export const LEGACY_COPIES = 'runtime';

const KEY_FILES = [ADDON, EXECUTABLE, 'everpane-node.exe', ORIGIN];

const recordSchema = v.object({
  build: v.object({ id: v.string() }),
  buildsInUse: v.optional(v.array(v.string()), []),
});

/** Removes the copies of builds and runtimes that neither the command nor a process needs. */
export function removeUnusedRuntimes(home: Home): void {
  const recorded = recordedBuilds(home);
  const backendRuntime = readIfThere(join(home.runtimes, BACKEND_RUNTIME));
  const used = [readBuild().id, nodeCopyName(), BACKEND_RUNTIME, backendRuntime, ...recorded];
  for (const name of namesIn(home.runtimes)) {
    if (used.includes(name) || shimUsesCopy(home, name)) continue;
    const copy = join(home.runtimes, name);
    // A pane's command line names the scripts that its shell started with, and a restart reads them
    // again. They are small, and stay until the machine has restarted.
    discard(copy, KEY_FILES, isFromEarlierBoot(copy) ? undefined : SHELL_SCRIPTS);
  }
  for (const name of namesIn(join(home.root, LEGACY_COPIES)))
    if (!recorded.includes(name)) discard(join(home.root, LEGACY_COPIES, name), KEY_FILES);
}

/** The builds of the keeper, of the backend, and of the backend to fall back on. */
function recordedBuilds(home: Home): string[] {
  return generations(home).flatMap((generation) => {
    const record = readJsonIfValid(recordPath(home, generation), recordSchema);
    return record ? [record.build.id, ...record.buildsInUse] : [];
  });
}

/** Whether a copy lost its other files before the machine last started. */
function isFromEarlierBoot(copy: string): boolean {
  const changed = statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return namesIn(copy).length <= 1 && changed < Date.now() - uptime() * 1000;
}
