import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Log } from '../log';
import { setAside } from './files';

/** Errors that mean the file itself is bad, unlike a lack of descriptors or permission, which may pass. */
const BROKEN_FILE = ['EIO', 'EISDIR', 'EBADMSG', 'EUCLEAN'];

/** Reads the files in one pane's directory, and reports those that are damaged. */
export class PaneDirectory {
  /** Whether something was damaged, so that the files should be written again. */
  foundDamage = false;
  readonly id: string;

  constructor(
    readonly path: string,
    readonly log: Pick<Log, 'warn'>,
  ) {
    this.id = basename(path);
  }

  has(name: string): boolean {
    return existsSync(join(this.path, name));
  }

  /** The file, or as much of it as fits `into`. One that may be readable later throws, so that nothing is written over it. */
  read(name: string, into?: Buffer): Buffer | undefined {
    const path = join(this.path, name);
    try {
      return into ? readStart(path, into) : readFileSync(path);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      if (!BROKEN_FILE.includes(codeOf(error) ?? '')) throw error;
      this.reportDamaged(name, { move: true });
      return undefined;
    }
  }

  reportDamaged(name: string, options?: { move: boolean }): void {
    try {
      const aside = setAside(join(this.path, name), options);
      this.report(`is damaged, and has been set aside in ${aside}`);
    } catch (error) {
      this.report(`is damaged, and cannot be set aside (${messageOf(error)})`);
    }
  }

  reportMissing(): void {
    this.report('is missing');
  }

  private report(what: string): void {
    this.foundDamage = true;
    this.log.warn(
      `damaged:${this.id}`,
      `A stored file of pane ${this.id} ${what}. The pane may lack some of its history.`,
    );
  }
}

function readStart(path: string, into: Buffer): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    return into.subarray(0, readSync(descriptor, into));
  } finally {
    closeSync(descriptor);
  }
}
