import type { CancellationToken } from 'vscode-jsonrpc/node';
import type { ExitStatus } from '../../../protocol/pane';
import type { AutomatedPane } from './automated-pane';
import { waitOn } from './waiting';

export function untilExit(pane: AutomatedPane, token: CancellationToken): Promise<ExitStatus> {
  return waitOn(pane, token, {
    finished(settle) {
      if (pane.state.kind === 'exited') settle.resolve(pane.state.status);
      else settle.reject(pane.finishedError());
    },
  });
}

/**
 * Returns once there has been no output for this long, or the program has exited. Silence before
 * the call does not count, since a program may not have begun to answer what was just typed.
 */
export function untilQuiet(
  pane: AutomatedPane,
  quietMs: number,
  token: CancellationToken,
): Promise<void> {
  return waitOn(pane, token, {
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
