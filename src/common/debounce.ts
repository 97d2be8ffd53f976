/** Runs an action once after a delay, however often it is asked for in the meantime. */
export class Debounce {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly delayMs: number,
    private readonly action: () => void,
  ) {}

  get pending(): boolean {
    return this.timer !== undefined;
  }

  /** Starts the delay again, so that the action runs once the calls have paused. */
  restart(delayMs = this.delayMs): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.action();
    }, delayMs);
  }

  /** Starts the delay unless it is running, so that a steady stream of calls cannot put the action off. */
  schedule(delayMs = this.delayMs): void {
    if (!this.pending) this.restart(delayMs);
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  dispose(): void {
    this.cancel();
  }
}
