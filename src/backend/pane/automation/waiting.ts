import type { CancellationToken } from 'vscode-jsonrpc/node';
import { cancelled } from '../../../protocol/errors';
import type { AutomatedPane } from './automated-pane';

export interface Settle<T> {
  resolve(value: T): void;
  reject(error: Error): void;
}

export interface Wait<T> {
  /** Starts looking for the outcome, and gives a function that stops. */
  watch?(settle: Settle<T>): () => void;
  /** Called if the pane finishes, or has finished already. By default that is an error. */
  finished?(settle: Settle<T>): void;
}

/**
 * Waits for something to happen in a pane. An outcome that is already there wins over a
 * cancellation, and so does a close. Cancelling does nothing to the program.
 */
export async function waitOn<T = void>(
  pane: AutomatedPane,
  token: CancellationToken,
  wait: Wait<T>,
): Promise<T> {
  const undo: (() => void)[] = [];
  try {
    return await new Promise<T>((resolve, reject) => {
      const settle = { resolve, reject };
      const onFinished = (): void =>
        wait.finished ? wait.finished(settle) : reject(pane.finishedError());
      const onCancelled = (): void => reject(pane.closing ? pane.finishedError() : cancelled());
      if (wait.watch) undo.push(wait.watch(settle));
      if (pane.state.kind !== 'running') return onFinished();
      if (token.isCancellationRequested) return onCancelled();
      pane.on('finished', onFinished);
      const cancellation = token.onCancellationRequested(onCancelled);
      undo.push(
        () => pane.off('finished', onFinished),
        () => cancellation.dispose(),
      );
    });
  } finally {
    for (const step of undo) step();
  }
}

/** Waits for output, and says whether any came within the time, which may be infinite. */
export function nextOutput(
  pane: AutomatedPane,
  withinMs: number,
  token: CancellationToken,
): Promise<boolean> {
  if (withinMs <= 0) return Promise.resolve(false);
  return waitOn<boolean>(pane, token, {
    watch(settle) {
      const parsed = (): void => settle.resolve(true);
      const timeUp = (): void => settle.resolve(false);
      const timer = withinMs < Infinity ? setTimeout(timeUp, withinMs) : undefined;
      pane.on('parsed', parsed);
      return () => {
        clearTimeout(timer);
        pane.off('parsed', parsed);
      };
    },
  });
}

/** A delay that fails as soon as the pane finishes or the call is cancelled. */
export function pause(pane: AutomatedPane, ms: number, token: CancellationToken): Promise<void> {
  return waitOn(pane, token, {
    watch(settle) {
      const timer = setTimeout(() => settle.resolve(), ms);
      return () => clearTimeout(timer);
    },
  });
}
