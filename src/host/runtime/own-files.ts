import { type FSWatcher, existsSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { readdirSync, statSync, watch, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Debounce } from '../../common/debounce';
import { BUILD_DIRECTORY, readBuild } from '../build';
import type { Home } from '../state-directory';
import { ADDON, CODE_CACHE } from './build-layout';
import { BACKEND_RUNTIME, LEGACY_COPIES } from './clean-up';
import { ensureCopy } from './immutable-copy';
import { newestBuild, pointCommand } from './install';
import { installNode, nodeCopyName, originalNode } from './node-copy';
import { shimUsesCopy, shimPath } from './shims';

/** A client writes the command's files one after another, and each raises several events. */
const SETTLE_MS = 50;

/**
 * Looks after the running backend's copy of its build, its runtime and the `everpane` command. A
 * client of release 0.1 points the command back at itself, and a user may delete them all.
 */
export class OwnFiles {
  /** A descriptor for each file of the build, through which it can be read after its deletion. */
  private readonly held = new Map<string, number>();
  private readonly originalNode: string;
  private readonly repair = new Debounce(SETTLE_MS, () => this.repairCommand());
  private watcher: FSWatcher | undefined;

  /** Make one once the backend is healthy. */
  constructor(private readonly home: Home) {
    this.originalNode = originalNode(home);
    // Windows does not let the state directory be deleted under a running keeper.
    if (process.platform !== 'win32' && BUILD_DIRECTORY.startsWith(home.runtimes)) {
      for (const name of readdirSync(BUILD_DIRECTORY, { recursive: true, encoding: 'utf8' })) {
        const file = join(BUILD_DIRECTORY, name);
        if (!name.startsWith(CODE_CACHE) && statSync(file).isFile())
          this.held.set(name, openSync(file, 'r'));
      }
    }
    try {
      this.restore();
    } catch {
      // A full disk is no reason for the backend not to serve.
    }
  }

  /** Puts back whatever of them is missing. It throws if the disk does not allow that. */
  restore(): void {
    const { home } = this;
    if (this.held.size > 0)
      ensureCopy(join(BUILD_DIRECTORY, ADDON), BUILD_DIRECTORY, (draft) => this.writeHeld(draft));
    installNode(home, this.originalNode);
    // Without this folder, release 0.1's `doctor` would advise stopping the backend.
    for (const folder of [home.runtimes, home.bin, join(home.root, LEGACY_COPIES, readBuild().id)])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(home.runtimes, BACKEND_RUNTIME), nodeCopyName(), { mode: 0o600 });
    if (!shimUsesCopy(home, newestBuild(home).id)) pointCommand(home, process.execPath);
    this.watcher?.close();
    this.watcher = watch(home.bin, { persistent: false }, () => this.repair.schedule());
    this.watcher.on('error', () => this.watcher?.close());
  }

  private repairCommand(): void {
    const { home } = this;
    try {
      // A missing command may be the start of an `rm -r`, which a new file would make fail.
      if (existsSync(shimPath(home)) && !shimUsesCopy(home, newestBuild(home).id))
        pointCommand(home, process.execPath);
    } catch {
      // The next client to start tries again.
    }
  }

  private writeHeld(directory: string): void {
    for (const [name, descriptor] of this.held) {
      const { size, mode } = fstatSync(descriptor);
      const content = Buffer.alloc(size);
      readSync(descriptor, content, 0, size, 0);
      mkdirSync(dirname(join(directory, name)), { recursive: true });
      writeFileSync(join(directory, name), content, { mode });
    }
  }
}
