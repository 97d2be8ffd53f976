import type * as vscode from 'vscode';

/** A base for whatever creates listeners, and so has to dispose of them. */
export class Owner implements vscode.Disposable {
  private readonly owned: { dispose(): unknown }[] = [];

  protected own<T extends { dispose(): unknown }>(disposable: T): T {
    this.owned.push(disposable);
    return disposable;
  }

  /** Listens to each of the events until this is disposed of. */
  protected on(events: vscode.Event<unknown>[], listener: () => void): void {
    for (const event of events) this.own(event(listener));
  }

  dispose(): void {
    for (const disposable of this.owned.splice(0).reverse()) disposable.dispose();
  }
}

/** A timeout that runs its action once, however often it is started. */
export class Timer implements vscode.Disposable {
  private handle: NodeJS.Timeout | undefined;

  constructor(private readonly action: () => void) {}

  start(milliseconds: number): void {
    this.dispose();
    this.handle = setTimeout(() => this.flush(), milliseconds);
  }

  /** Starts it unless it is due already, so that a stream of events cannot put the action off. */
  ensure(milliseconds: number): void {
    if (!this.handle) this.start(milliseconds);
  }

  /** Runs the action now, if it is due. */
  flush(): void {
    if (!this.handle) return;
    this.dispose();
    this.action();
  }

  dispose(): void {
    clearTimeout(this.handle);
    this.handle = undefined;
  }
}

/** Waits until the condition holds, looking again on each event. It throws when aborted. */
export function until(
  condition: () => unknown,
  events: vscode.Event<unknown>[],
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const listeners = events.map((event) => event(check));
    signal.addEventListener('abort', check);
    check();

    function check(): void {
      if (signal.aborted) reject(signal.reason as Error);
      else if (condition()) resolve();
      else return;
      signal.removeEventListener('abort', check);
      for (const listener of listeners) listener.dispose();
    }
  });
}
