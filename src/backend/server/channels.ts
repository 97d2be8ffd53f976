import * as v from 'valibot';
import { type AttachmentNotice, clientNoticeSchema } from '../../protocol/attachment';
import { EverpaneError } from '../../protocol/errors';
import { type Frame, FrameKind } from '../../protocol/frames';
import { LIMITS } from '../../protocol/limits';
import { validate } from '../../protocol/validate';
import type { Wire } from '../../protocol/wire';
import type { Log } from '../log';
import type { Attachment, AttachmentOptions } from '../pane/attachment';
import type { Pane } from '../pane/pane';
import { isTyping } from '../pane/typing';

const KNOWN_NOTICES: string[] = clientNoticeSchema.options.map(
  ({ entries }) => entries.type.literal,
);

interface Channel {
  pane: Pane;
  attachment: Attachment;
  /** A paste is many writes, and one failure is enough to report. */
  inputFailing: boolean;
}

/** One connection's attachments, by the channel numbers that its client chose. */
export class Channels {
  private readonly open = new Map<number, Channel>();

  constructor(
    private readonly wire: Wire,
    private readonly log: Log,
  ) {}

  attach(number: number, pane: Pane, options: AttachmentOptions): void {
    if (this.open.has(number))
      throw new EverpaneError('InvalidArgument', `Channel ${number} is in use.`);
    if (this.open.size >= LIMITS.channels) {
      throw new EverpaneError(
        'LimitExceeded',
        `A connection can have ${LIMITS.channels} attachments.`,
      );
    }
    let ended = false;
    const attachment = pane.attach(options, {
      output: (data) => this.wire.send(FrameKind.data, number, data),
      notice: (notice) => {
        ended ||= notice.type === 'end';
        this.notify(number, notice);
      },
    });
    if (!ended) this.open.set(number, { pane, attachment, inputFailing: false });
  }

  /** Throws if the frame is malformed. One for a channel that has just ended is no fault. */
  receive({ kind, channel: number, body }: Frame): void {
    const channel = this.open.get(number);
    if (!channel) return;
    const { pane, attachment } = channel;
    if (kind === FrameKind.data) {
      // The body may be a small part of a large read, which a waiting write would keep alive.
      this.guard(number, channel, () => this.input(number, channel, Buffer.from(body)));
    } else if (kind === FrameKind.ack) {
      const bytes = body.readUInt32BE();
      this.guard(number, channel, () => attachment.acknowledge(bytes));
    } else {
      const sent: unknown = JSON.parse(body.toString());
      if (!KNOWN_NOTICES.includes(validate(v.object({ type: v.string() }), sent).type)) return;
      const notice = validate(clientNoticeSchema, sent);
      if (notice.type === 'detach') this.close(number, channel);
      else this.guard(number, channel, () => pane.audience.update(attachment, notice));
    }
  }

  closeAll(): void {
    for (const [number, channel] of this.open) this.close(number, channel);
  }

  private input(number: number, channel: Channel, data: Buffer): void {
    const { pane, attachment } = channel;
    const done = (error?: EverpaneError): void => {
      if (error && !channel.inputFailing && this.open.get(number) === channel) {
        this.notify(number, { type: 'inputFailed', code: error.code, message: error.message });
      }
      channel.inputFailing = error !== undefined;
    };
    if (!attachment.mayType)
      return done(new EverpaneError('InputDenied', 'This attachment only views the pane.'));
    if (!pane.program || pane.closing) return done(pane.finishedError());
    // The size comes first, so that the program answers this key for the terminal that it came from.
    if (isTyping(data)) pane.audience.typed(attachment);
    pane.write(data, done);
  }

  private notify(number: number, notice: AttachmentNotice): void {
    if (notice.type === 'end') this.open.delete(number);
    this.wire.sendJson(FrameKind.notice, number, notice);
  }

  /** A fault in one pane costs that attachment, and not the connection's others. */
  private guard(number: number, channel: Channel, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.log.fault(`pane ${channel.pane.id}: attachment`, error);
      this.close(number, channel);
      this.notify(number, { type: 'end', reason: 'failed', exitCode: null, signal: null });
    }
  }

  private close(number: number, { pane, attachment }: Channel): void {
    this.open.delete(number);
    try {
      pane.audience.leave(attachment);
    } catch (error) {
      this.log.fault(`pane ${pane.id}: detach`, error);
    }
  }
}
