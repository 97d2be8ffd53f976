/** Far more than the clients that can be waiting to ask again after one crash. */
const KEPT_FAILURES = 1024;

type Done = (error?: unknown) => void;

/** How writes have ended, by their keys, for a backend whose predecessor died before it heard. */
export class WriteOutcomes {
  private readonly waiting = new Map<string, Done[]>();
  private readonly failures = new Map<string, unknown>();

  /** Gives the function to call when the write has ended. */
  begin(key: string, done: Done): Done {
    this.waiting.set(key, [done]);
    return (error) => {
      if (error) this.failures.set(key, error);
      if (this.failures.size > KEPT_FAILURES)
        this.failures.delete(this.failures.keys().next().value!);
      for (const each of this.waiting.get(key) ?? []) each(error);
      this.waiting.delete(key);
    };
  }

  /** A write that is not known to be waiting, or to have failed, has succeeded. */
  whenEnded(key: string, done: Done): void {
    const waiting = this.waiting.get(key);
    if (waiting) waiting.push(done);
    else done(this.failures.get(key));
  }
}
