import { appendFileSync, copyFileSync, statSync, truncateSync } from 'node:fs';
import { EverpaneError, codeOf } from '../protocol/errors';
import type { Warning } from '../protocol/events';
import { printable } from '../common/text';

/** The log and its one predecessor each stay about this size. */
const LOG_BYTES = 512 * 1024;

/** Room for a message with two long paths in it. */
const LINE_LENGTH = 4096;

/** Tells of the backend's own life. It is never given terminal content or an environment. */
export class Log {
  private readonly standing = new Map<string, Warning>();
  private lastFault: string | undefined;
  onWarning: (warning: Warning) => void = () => {};

  constructor(private readonly file: string) {}

  get warnings(): Warning[] {
    return [...this.standing.values()];
  }

  info(message: string): void {
    this.lastFault = undefined;
    try {
      if ((statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES) {
        // The keeper has the file open, as every later backend's stderr, so it must stay in place.
        copyFileSync(this.file, `${this.file}.old`);
        truncateSync(this.file);
      }
      const line = `${new Date().toISOString()} [${process.pid}] ${printable(message).slice(0, LINE_LENGTH)}\n`;
      appendFileSync(this.file, line, { mode: 0o600 });
    } catch {
      // A full disk must stop no pane, and the store warns of it.
    }
  }

  /** A fault that comes with each piece of output is logged once, so that it pushes nothing out. */
  fault(context: string, error: unknown): void {
    const message = `${context}: ${describeFault(error)}`;
    if (message !== this.lastFault) this.info(message);
    this.lastFault = message;
  }

  /** Tells the user, once for as long as the trouble lasts. */
  warn(key: string, message: string): void {
    if (this.standing.has(key)) return;
    this.standing.set(key, { key, message });
    this.info(`warning: ${message}`);
    this.onWarning({ key, message });
  }

  resolve(key: string): void {
    if (this.standing.delete(key)) this.info(`resolved: ${key}`);
  }
}

/** Where an exception came from, but not its message, which could quote what it was given. */
function describeFault(error: unknown): string {
  if (error instanceof EverpaneError) return error.message.replace(/ but received .*/s, '.');
  const { name, stack = '', message } = error instanceof Error ? error : new Error();
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ {4})at .*/gm);
  return `${codeOf(error) ?? name} ${frames?.slice(0, 6).join(' ') ?? ''}`;
}
