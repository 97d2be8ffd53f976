import type { AttachOptions, Attachment, AttachmentItem, Pane } from 'everpane';
import { Reference, SCROLLBACK } from './terminal/reference';

/** A client with a terminal of its own, which types that terminal's replies as a real one does. */
export class Viewer {
  readonly notices: AttachmentItem[] = [];
  readonly terminal: Reference;
  /** Settles when the stream has ended. */
  readonly done: Promise<void>;
  bytes = 0;
  private gate = Promise.resolve();
  private waiters: (() => void)[] = [];

  private constructor(
    readonly attachment: Attachment,
    private readonly options: AttachOptions,
  ) {
    this.terminal = new Reference(options.size ?? attachment.pane, options.lines);
    this.done = this.follow().catch(() => {});
  }

  /** Returns once the snapshot is on its terminal, unless the attachment is deferred. */
  static async attach(pane: Pane, given: AttachOptions = {}) {
    const options = { lines: SCROLLBACK, ...given };
    const viewer = new Viewer(await pane.attach(options), options);
    if (!options.defer) await viewer.until(() => viewer.count('live') > 0);
    return viewer;
  }

  /** A person's terminal of this size, attached on purpose. */
  static drive(pane: Pane, cols: number, rows: number, options: AttachOptions = {}) {
    return Viewer.attach(pane, {
      size: { cols, rows },
      mayLease: true,
      mayType: true,
      claim: true,
      ...options,
    });
  }

  get holdsLease() {
    return this.notices.findLast((notice) => notice.type === 'lease')?.held ?? false;
  }

  count(type: string) {
    return this.notices.filter((notice) => notice.type === type).length;
  }

  resize(cols: number, rows: number) {
    this.options.size = { cols, rows };
    this.terminal.resize({ cols, rows });
    this.attachment.update({ size: { cols, rows } });
  }

  /** Stops reading until the function that it gives is called. */
  pause() {
    let resume = () => {};
    this.gate = new Promise((resolve) => (resume = resolve));
    return resume;
  }

  async until(condition: () => unknown) {
    while (!condition()) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }

  shows(pattern: RegExp) {
    return this.until(() => this.terminal.screen().some((row) => pattern.test(row)));
  }

  private async follow() {
    for await (const item of this.attachment) {
      await this.gate;
      if (item.type === 'output') {
        this.bytes += item.data.length;
        this.terminal.write(item.data);
        for (const reply of this.terminal.replies.splice(0)) this.attachment.write(reply);
      } else {
        if ('size' in item && !this.options.size) this.terminal.resize(item.size);
        this.notices.push(item);
      }
      for (const wake of this.waiters.splice(0)) wake();
    }
  }
}
