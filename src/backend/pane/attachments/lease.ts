import type { Size } from '../../../protocol/terminal';

export interface Candidate {
  readonly mayLease: boolean;
  /** Nothing until its terminal has a real size. */
  readonly size: Size | undefined;
}

/** Decides whose size a pane takes: that of the eligible candidate where a person last acted. */
export class LeaseQueue<C extends Candidate> {
  /** The most recent claim comes first, so the lease falls back to the one before when it leaves. */
  private claims: C[] = [];

  get holder(): C | undefined {
    return this.claims.find((candidate) => candidate.size);
  }

  /** Joins behind everyone, so that a background reconnect takes only a free lease. */
  join(candidate: C): void {
    if (candidate.mayLease) this.claims.push(candidate);
  }

  /** Says whether the order has changed. A candidate that may not lease has never joined. */
  claim(candidate: C): boolean {
    if (this.claims.indexOf(candidate) <= 0) return false;
    this.leave(candidate);
    this.claims.unshift(candidate);
    return true;
  }

  leave(candidate: C): void {
    this.claims = this.claims.filter((other) => other !== candidate);
  }
}
