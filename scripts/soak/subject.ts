import { deepStrictEqual, strictEqual } from 'node:assert';
import type { Client, ExitStatus, Pane } from '../../src/client';
import { PROGRAM, checkLines, pasted } from './lines';

/** A pane prints no more than its history holds, so every line that it ever printed is checked. */
export const MOST_LINES = 60_000;

/** One pane, and what it should hold. */
export class Subject {
  /** How many lines it has been told to print. */
  lines = 1;

  private constructor(
    readonly pane: Pane,
    readonly tag: string,
  ) {}

  static async spawn(client: Client, tag: string): Promise<Subject> {
    const history = { lines: MOST_LINES };
    const pane = await client.spawn({ program: 'sh', args: ['-c', PROGRAM, tag], history });
    const subject = new Subject(pane, tag);
    await subject.settled();
    return subject;
  }

  async flood(lines: number): Promise<void> {
    const count = Math.min(lines, MOST_LINES - this.lines);
    if (count === 0) return;
    this.lines += count;
    await this.pane.write(`flood ${count}\n`);
  }

  /** As a script pastes, or as a person does, through an attachment. */
  async paste(lines: number, typed: boolean): Promise<void> {
    // A write fails if it waits too long behind a flood.
    await this.settled();
    const count = Math.min(lines, MOST_LINES - this.lines);
    const text = Array.from({ length: count }, () => pasted(this.tag, ++this.lines)).join('');
    if (!typed) return this.pane.write(text);
    const attachment = await this.pane.attach({ mayType: true, lines: 0 });
    attachment.write(text);
    await this.settled();
    attachment.detach();
  }

  async settled(): Promise<void> {
    await this.pane.waitFor(new RegExp(`^${this.tag} ${this.lines} .*(.{24}|:\\d+ .{9})$`));
  }

  /** Checks every line, and gives their number. */
  async check(): Promise<number> {
    await this.settled();
    const lines = (await this.pane.history()).trimEnd().split('\n');
    strictEqual(checkLines('The history', this.tag, lines, false), this.lines);
    return this.lines;
  }

  /** Ends the program by a signal or with a status, and sees that the pane says so. */
  async end(how: string | number): Promise<void> {
    await this.settled();
    if (typeof how === 'number') await this.pane.write(`exit ${how}\n`);
    else await this.pane.signal(how);
    const expected: ExitStatus =
      typeof how === 'number' ? { exitCode: how, signal: null } : { exitCode: null, signal: how };
    deepStrictEqual(await this.pane.wait(), expected);
  }
}
