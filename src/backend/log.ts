import { appendFileSync, renameSync, statSync } from 'node:fs';
import { EverpaneError, codeOf } from '../protocol/errors';
import type { Warning } from '../protocol/events';
import { printable } from '../protocol/text';

/** The log and its one predecessor each stay about this size. */
const LOG_BYTES = 512 * 1024;

/** Tells of the backend's own life. It is never given terminal content or an environment. */
export class Log {
  private readonly standing = new Map<string, Warning>();
  onWarning: (warning: Warning) => void = () => {};

  constructor(private readonly file: string) {}

  get warnings(): Warning[] {
    return [...this.standing.values()];
  }

  info(message: string): void {
    try {
      if ((statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES) {
        renameSync(this.file, `${this.file}.old`);
      }
      const line = `${new Date().toISOString()} [${process.pid}] ${printable(message)}\n`;
      appendFileSync(this.file, line, { mode: 0o600 });
    } catch {
      // A full disk must stop no pane, and the store warns of it.
    }
  }

  /** Logs where an exception came from, but not its message, which could quote what it was given. */
  fault(context: string, error: unknown): void {
    if (error instanceof EverpaneError) return this.info(`${context}: ${error.message}`);
    const { name, stack = '', message } = error instanceof Error ? error : new Error();
    const frames = stack.slice(stack.indexOf(message) + message.length).match(/at .*/g) ?? [];
    this.info(`${context}: ${codeOf(error) ?? name} ${frames.slice(0, 6).join(' ')}`);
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
