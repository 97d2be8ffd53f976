import { onAbort } from '../../../common/abort';
import { cancelled } from '../../../protocol/errors';
import type { ExitStatus } from '../../../protocol/pane';
import type { Pane } from '../pane';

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
export async function waitOn<T = void>(pane: Pane, signal: AbortSignal, wait: Wait<T>): Promise<T> {
  const undo: (() => void)[] = [];
  try {
    return await new Promise<T>((resolve, reject) => {
      const settle = { resolve, reject };
      const onFinished = (): void =>
        wait.finished ? wait.finished(settle) : reject(pane.finishedError());
      const onCancelled = (): void => reject(pane.closing ? pane.finishedError() : cancelled());
      if (wait.watch) undo.push(wait.watch(settle));
      if (!pane.run) return onFinished();
      pane.on('finished', onFinished);
      undo.push(() => pane.off('finished', onFinished), onAbort(signal, onCancelled));
    });
  } finally {
    for (const step of undo) step();
  }
}

/** Waits for output, and says whether any came within the time, which may be infinite. */
export function nextOutput(pane: Pane, withinMs: number, signal: AbortSignal): Promise<boolean> {
  if (withinMs <= 0) return Promise.resolve(false);
  return waitOn<boolean>(pane, signal, {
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
export function pause(pane: Pane, ms: number, signal: AbortSignal): Promise<void> {
  return waitOn(pane, signal, {
    watch(settle) {
      const timer = setTimeout(() => settle.resolve(), ms);
      return () => clearTimeout(timer);
    },
  });
}

export function untilExit(pane: Pane, signal: AbortSignal): Promise<ExitStatus> {
  return waitOn(pane, signal, {
    finished(settle) {
      const { status } = pane.description;
      if (status) settle.resolve(status);
      else settle.reject(pane.finishedError());
    },
  });
}

/**
 * Returns once there has been no output for this long, or the program has exited. Silence before
 * the call does not count, since a program may not have begun to answer what was just typed.
 */
export function untilQuiet(pane: Pane, quietMs: number, signal: AbortSignal): Promise<void> {
  return waitOn(pane, signal, {
    watch(settle) {
      const check = (): void => {
        const left = pane.outputAt + quietMs - performance.now();
        if (left > 0) timer = setTimeout(check, left);
        else settle.resolve();
      };
      let timer = setTimeout(check, quietMs);
      return () => clearTimeout(timer);
    },
    finished: (settle) => (pane.closing ? settle.reject(pane.finishedError()) : settle.resolve()),
  });
}
