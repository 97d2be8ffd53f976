import type { Attachment } from '../../client';

/** More than any paste that is meant for a terminal. */
const MOST_BYTES = 16 * 1024 * 1024;

/** Input that waits for an attachment to a running program. What cannot be delivered is reported. */
export class PendingInput {
  private chunks: Buffer[] = [];
  private bytes = 0;
  /** The program that the terminal last showed, and so the one that the input is meant for. */
  private pid: number | null = null;

  constructor(private readonly report: (message: string) => void) {}

  add(input: Buffer): void {
    this.chunks.push(input);
    this.bytes += input.length;
    if (this.bytes > MOST_BYTES) this.discard('there was too much of it');
  }

  /** To be called with each attachment to a running program. */
  deliver(attachment: Attachment): void {
    const { pid } = attachment.pane;
    if (this.pid !== null && this.pid !== pid) this.discard('its program has ended');
    this.pid = pid;
    for (const chunk of this.take()) attachment.write(chunk);
  }

  /** The user has been told that the program is gone, so later input is meant for the next one. */
  startOver(): void {
    this.discard('no program is running there');
    this.pid = null;
  }

  take(): Buffer[] {
    this.bytes = 0;
    return this.chunks.splice(0);
  }

  private discard(why: string): void {
    // Mouse and focus reports are not worth a message.
    if (this.take().some((chunk) => !/^\x1b\[[<IO]/.test(chunk.toString('latin1', 0, 3))))
      this.report(`What you typed did not reach the terminal, because ${why}.`);
  }
}
