import type { AttachmentNotice, AttachmentUpdate } from '../../../protocol/attachment';
import { EverpaneError } from '../../../protocol/errors';
import type { Links } from '../../../protocol/pane';
import type { Size } from '../../../protocol/terminal';
import type { Attachment } from './attachment';

export interface AttachmentListener {
  /** The lease's holder, or something that it has said, may have changed. */
  followHolder(): void;
  pointLinks(targets: Links): void;
  /** Whether the pane has asked for a size that it does not have yet. */
  resizePending(): boolean;
  /** No terminal is left that could report a loss of the focus. */
  lastViewerLeft(): void;
  /** Someone came, left, or looked. */
  attachmentsChanged(): void;
}

/** A pane's attachments, and which of them holds the lease. */
export class AttachmentSet {
  private readonly members = new Set<Attachment>();
  /** Those that may lease. The latest claim comes first, so the lease falls back to the one before when it leaves. */
  private claims: Attachment[] = [];
  /** The attachment that was last told that it holds the lease. */
  private announcedHolder: Attachment | undefined;

  constructor(private readonly listener: AttachmentListener) {}

  get count(): number {
    return this.members.size;
  }

  get looking(): boolean {
    return [...this.members].some((member) => member.looking);
  }

  /** Whose size the pane takes: of those that have a size, the one where a person last acted. */
  get leaseHolder(): Attachment | undefined {
    return this.claims.find(({ size }) => size);
  }

  join(attachment: Attachment, update: AttachmentUpdate): void {
    if (attachment.exclusive && [...this.members].some((member) => member.exclusive)) {
      throw new EverpaneError('PaneShown', 'Another window is showing this pane.');
    }
    this.members.add(attachment);
    // It joins behind everyone, so that a background reconnect takes only a free lease.
    if (attachment.mayLease) this.claims.push(attachment);
    this.update(attachment, update);
  }

  update(attachment: Attachment, update: AttachmentUpdate): void {
    if (!this.members.has(attachment)) return;
    attachment.apply(update);
    if (update.claim) this.claimLease(attachment);
    this.changed();
  }

  typed(attachment: Attachment): void {
    if (this.claimLease(attachment)) this.changed();
  }

  leave(attachment: Attachment): void {
    attachment.stop();
    this.dropClaim(attachment);
    if (!this.members.delete(attachment)) return;
    const isLast = attachment.mayType
      ? ![...this.members].some(({ mayType }) => mayType)
      : this.count === 0;
    if (isLast) this.listener.lastViewerLeft();
    this.changed();
  }

  output(chunk: Buffer): void {
    for (const member of this.members) member.output(chunk);
  }

  resizing(size: Size): void {
    for (const member of this.members) member.resizing(size);
  }

  /** Chooses each attachment's view again. While a resize is pending, they keep the views that they have. */
  review(): void {
    if (this.listener.resizePending()) return;
    const [holder, previous] = [this.leaseHolder, this.announcedHolder];
    this.announcedHolder = holder;
    for (const member of this.members) {
      member.review();
      if (holder !== previous && (member === holder || member === previous)) {
        member.sink.notice({ type: 'lease', held: member === holder });
      }
    }
  }

  /** Ends every attachment. Each still gets the output that it is owed. */
  endAll(notice: AttachmentNotice): void {
    this.review();
    for (const member of this.members) {
      this.members.delete(member);
      this.dropClaim(member);
      member.end(notice);
    }
    this.announcedHolder = undefined;
  }

  /** Has the pane follow the lease's holder, and then reviews every attachment. */
  changed(): void {
    const holder = this.leaseHolder;
    // A tab that has never been shown has no size, and so no lease, but its window's paths are good.
    const linkSource = holder ?? [...this.members].findLast(({ mayLease }) => mayLease);
    if (linkSource) this.listener.pointLinks(linkSource.links);
    if (holder) this.listener.followHolder();
    this.review();
    this.listener.attachmentsChanged();
  }

  /** Says whether the order of the claims has changed. An attachment that may not lease has no claim. */
  private claimLease(attachment: Attachment): boolean {
    if (this.claims.indexOf(attachment) <= 0) return false;
    this.dropClaim(attachment);
    this.claims.unshift(attachment);
    return true;
  }

  private dropClaim(attachment: Attachment): void {
    this.claims = this.claims.filter((other) => other !== attachment);
  }
}
