import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { codeOf } from '../../protocol/errors';

/** Long enough for a shell to finish a `cd` after echoing it, and short enough for a split. */
const SETTLE_MS = 150;

/** One look follows the echo of a line, and another the prompt, which may come much later. */
const LOOKS_PER_LINE = 2;

const CARRIAGE_RETURN = 0x0d;
const LINE_FEED = 0x0a;

export interface DirectorySources {
  /** A reported directory as a path that is safe to look at, if it is one. */
  vet(reported: string): string | undefined;
  /** Present where the system tells the directory only at the cost of a process. */
  lookUp: (() => Promise<string | undefined>) | undefined;
  changed(): void;
}

/** Works out where a program is, from what it reports and what the system says. */
export class CurrentDirectory {
  private checked: { key: string; chosen: string | undefined } | undefined;
  private found: string | undefined;
  private looksLeft = LOOKS_PER_LINE;
  private printedSinceLook = false;
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(private readonly sources: DirectorySources) {}

  /**
   * Prefers the shell's spelling, which keeps the symlinks that the user came through. The disk is
   * asked only after a change, since a network mount can be slow to answer.
   */
  choose(reported: string | undefined, actual: string | undefined): string | undefined {
    if (!reported || reported === actual) return actual ?? this.found;
    const key = `${reported}\0${actual}`;
    if (this.checked?.key !== key) {
      const path = this.sources.vet(reported);
      const agrees = path && !directoryProblem(path) && (!actual || realpathSync(path) === actual);
      this.checked = { key, chosen: agrees ? path : actual };
    }
    return this.checked.chosen;
  }

  typed(data: Buffer): void {
    if (!this.sources.lookUp) return;
    if (data.includes(CARRIAGE_RETURN) || data.includes(LINE_FEED)) this.looksLeft = LOOKS_PER_LINE;
  }

  printed(): void {
    this.printedSinceLook = true;
  }

  /** Only output that follows the start or a line of input leads to a look, so none is periodic. */
  lookSoon(): void {
    const { lookUp } = this.sources;
    if (!lookUp || this.timer || !this.printedSinceLook || this.looksLeft === 0) return;
    this.timer = setTimeout(() => {
      this.looksLeft--;
      this.printedSinceLook = false;
      void lookUp().then((path) => {
        if (this.stopped) return;
        this.timer = undefined;
        this.found = path ?? this.found;
        this.sources.changed();
      });
    }, SETTLE_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.stopped = true;
    this.looksLeft = 0;
  }
}

/** Why no program can start in this directory, if that is so. */
export function directoryProblem(path: string): string | undefined {
  // On Windows, `\work` is on whichever drive the backend happens to be.
  if (!isAbsolute(path) || (process.platform === 'win32' && /^[\\/](?![\\/])/.test(path))) {
    return 'the path is not absolute';
  }
  try {
    if (!statSync(path).isDirectory()) return 'it is not a directory';
    accessSync(path, constants.X_OK);
    return undefined;
  } catch (error) {
    return codeOf(error) === 'EACCES' ? 'permission denied' : 'there is no such directory';
  }
}
