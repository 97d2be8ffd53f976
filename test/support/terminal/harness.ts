import { createTerminal } from '../../../src/backend/terminal';
import { DEFAULT_HISTORY } from '../../../src/protocol/terminal';
import { Reference, SCROLLBACK } from './reference';

export const SMALL = { cols: 20, rows: 6 };

/** A pane's terminal, with all that it has told its listener. */
export class Harness {
  model;
  chunks = [];
  replies = [];
  events = [];
  /** When the next output is printed. */
  time = 1000;
  /** Also gets each chunk of output, as an attachment would. */
  onOutput = undefined;

  constructor(size = SMALL, history = DEFAULT_HISTORY) {
    this.model = createTerminal(
      { size, history },
      {
        output: (chunk) => (this.onOutput ? this.onOutput(chunk) : this.chunks.push(chunk)),
        reply: (data) => this.replies.push(data),
        event: (event) => {
          const output = event.type === 'commandFinished' ? event.output() : undefined;
          this.events.push(
            output ? { ...event, output: undefined, ...output, text: `${output.text}` } : event,
          );
        },
      },
    );
  }

  write(...parts) {
    for (const part of parts) this.model.write(Buffer.from(part), this.time);
    return this;
  }

  /** What has passed the gate while no client was attached. */
  get output() {
    return Buffer.concat(this.chunks).toString();
  }

  /** A client that gets a snapshot, and then the live output. */
  attach(lines = SCROLLBACK) {
    const client = new Reference(this.model.size, lines).write(this.model.snapshot(lines));
    this.onOutput = (chunk) => client.write(chunk);
    return client;
  }

  /**
   * Lets a client miss all that happens in `meanwhile`, and then catches it up. On the way,
   * `meanwhile` can have it shown a preview, and is told whether there was one.
   */
  lag(client, meanwhile, lines = SCROLLBACK) {
    let since;
    this.onOutput = () => (since ??= this.model.clientPosition());
    meanwhile(() => {
      const preview = since && this.model.preview(since);
      if (!preview) return false;
      client.write(preview.paint);
      since = preview.position;
      return true;
    });
    this.onOutput = (chunk) => client.write(chunk);
    const chunks = this.model.catchUp(since ?? this.model.clientPosition(), lines);
    client.write(chunks);
    return Buffer.concat(chunks).toString();
  }

  text(options) {
    return this.model.text(0, Infinity, Infinity, options).data.toString();
  }
}

/** Lines `from` to `to` of `seq`, as a PTY delivers them. */
export function numbered(from, to, prefix = '') {
  return Array.from({ length: to - from + 1 }, (_, at) => `${prefix}${from + at}\r\n`).join('');
}
