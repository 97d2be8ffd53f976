import type { AttachmentNotice, AttachmentUpdate } from '../../protocol/attachment';
import { EverpaneError } from '../../protocol/errors';
import type { Size } from '../../protocol/terminal';
import type { Attachment } from './attachment';
import { Lender, type PaneLease } from './lease';

export interface Stage {
  /** The lease's holder, or something that it has said, may have changed. */
  drive(lease: PaneLease, holder: Attachment): void;
  /** Someone came, left, or looked. */
  audienceChanged(): void;
}

/** A pane's attachments, and which of them holds the lease. */
export class Audience {
  private readonly members = new Set<Attachment>();
  private readonly lender = new Lender<Attachment>();
  private holder: Attachment | undefined;

  constructor(private readonly stage: Stage) {}

  get count(): number {
    return this.members.size;
  }

  get looking(): boolean {
    return [...this.members].some((member) => member.looking);
  }

  join(attachment: Attachment, update: AttachmentUpdate): void {
    if (attachment.exclusive && [...this.members].some((member) => member.exclusive)) {
      throw new EverpaneError('PaneShown', 'Another window is showing this pane.');
    }
    this.members.add(attachment);
    this.lender.join(attachment);
    this.update(attachment, update);
  }

  update(attachment: Attachment, update: AttachmentUpdate): void {
    if (!this.members.has(attachment)) return;
    attachment.apply(update);
    if (update.claim) this.lender.claim(attachment);
    this.settle();
  }

  typed(attachment: Attachment): void {
    if (this.lender.claim(attachment)) this.settle();
  }

  leave(attachment: Attachment): void {
    attachment.stop();
    this.lender.leave(attachment);
    if (this.members.delete(attachment)) this.settle();
  }

  /** Runs one resize for a client that has no attachment. */
  lend(size: Size, resize: (lease: PaneLease) => void): void {
    const lease = this.lender.borrow(size);
    if (!lease) {
      throw new EverpaneError(
        'LeaseHeld',
        "An attached terminal sets this pane's size. Resize that terminal, or detach it first.",
      );
    }
    resize(lease);
    this.settle();
  }

  output(chunk: Buffer): void {
    for (const member of this.members) member.output(chunk);
  }

  resizing(size: Size): void {
    for (const member of this.members) member.resizing(size);
  }

  /** Ends every attachment. Each still gets the output that it is owed. */
  dismiss(notice: AttachmentNotice): void {
    for (const member of this.members) {
      this.members.delete(member);
      this.lender.leave(member);
      member.end(notice);
    }
    this.holder = undefined;
  }

  private settle(): void {
    const { holder, lease } = this.lender;
    const previous = this.holder;
    this.holder = holder;
    if (holder && lease) this.stage.drive(lease, holder);
    for (const member of this.members) {
      member.review();
      if (holder !== previous && (member === holder || member === previous)) {
        member.sink.notice({ type: 'lease', held: member === holder });
      }
    }
    this.stage.audienceChanged();
  }
}
