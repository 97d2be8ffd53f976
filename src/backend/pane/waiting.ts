import type { CancellationToken } from 'vscode-jsonrpc/node';
import { EverpaneError, cancelled } from '../../protocol/errors';
import type { ExitStatus } from '../../protocol/pane';
import type { Pane } from './pane';

export interface Settle<T> {
  resolve(value: T): void;
  reject(error: Error): void;
}

/**
 * Waits on a pane for whatever `watch` looks for. `watch` gives back a function that undoes it.
 * The pane's end calls `finished`. An outcome that is already there wins over a cancellation, and
 * so does a close. Cancelling does nothing to the program.
 */
export async function waitOn<T>(
  pane: Pane,
  token: CancellationToken,
  finished: (settle: Settle<T>) => void,
  watch: (settle: Settle<T>) => () => void = () => () => {},
): Promise<T> {
  const undo: (() => void)[] = [];
  try {
    return await new Promise<T>((resolve, reject) => {
      const settle = { resolve, reject };
      const onFinished = (): void => finished(settle);
      const onCancelled = (): void => reject(pane.closing ? pane.finishedError() : cancelled());
      undo.push(watch(settle));
      if (!pane.program) return onFinished();
      if (token.isCancellationRequested) return onCancelled();
      pane.once('finished', onFinished);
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

export function waitForExit(pane: Pane, token: CancellationToken): Promise<ExitStatus> {
  return waitOn(pane, token, (settle) => {
    if (pane.state.kind === 'exited') settle.resolve(pane.state.status);
    else settle.reject(pane.finishedError());
  });
}

export async function writeInput(
  pane: Pane,
  data: Buffer,
  token: CancellationToken,
): Promise<null> {
  let cancel = (): void => {};
  const cancellation = token.onCancellationRequested(() => cancel());
  try {
    pane.running();
    if (token.isCancellationRequested)
      throw new EverpaneError('Cancelled', 'The write was cancelled.', 0);
    return await new Promise((resolve, reject) => {
      cancel = pane.write(data, (error) => (error ? reject(error) : resolve(null)));
    });
  } finally {
    cancellation.dispose();
  }
}
