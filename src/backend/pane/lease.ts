import type { Size } from '../../protocol/terminal';

/** Authority over one pane's size. The class is not exported, so only this module can make one. */
class Lease {
  readonly #size: Size;

  constructor(size: Size) {
    this.#size = size;
  }

  /** The size of the terminal that holds it. */
  get size(): Size {
    return this.#size;
  }
}
export type { Lease as PaneLease };

export interface Candidate {
  readonly mayLease: boolean;
  /** Nothing until its terminal has a real size. */
  readonly size: Size | undefined;
}

/** Lends a pane's lease to the eligible candidate where a person last acted. */
export class Lender<C extends Candidate> {
  /** The most recent claim comes first, so the lease falls back to the one before when it leaves. */
  private claims: C[] = [];

  get holder(): C | undefined {
    return this.claims.find((candidate) => candidate.size);
  }

  /** The holder's lease, as its size is now. */
  get lease(): Lease | undefined {
    const size = this.holder?.size;
    return size && new Lease(size);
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

  /** A loan for a single resize, which is to be had only while no attachment holds the lease. */
  borrow(size: Size): Lease | undefined {
    return this.holder ? undefined : new Lease(size);
  }
}
