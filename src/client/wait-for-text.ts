import { EverpaneError } from '../protocol/errors';
import { boundedMatch } from './pattern';
import type { Cancellable, Connection } from './connection';

export interface WaitForOptions extends Cancellable {
  /** Where to start: with the oldest line of history, which is the default, or with the screen. */
  from?: 'history' | 'screen';
}

/** The pattern runs here and not in the backend, which it therefore cannot stall. */
export async function waitForText(
  connection: Connection,
  pane: string,
  pattern: RegExp,
  { from = 'history', signal }: WaitForOptions,
): Promise<string> {
  const done = new AbortController();
  const stop = (): void => done.abort();
  let found: string | undefined;
  let failure: unknown;

  const channel = connection.openChannel({
    text(data) {
      if (found !== undefined || failure) return;
      try {
        const lines = data.toString().split('\n').slice(0, -1);
        found = boundedMatch(pattern, () => lines.find((line) => line.search(pattern) >= 0));
      } catch (error) {
        failure = error;
      }
      if (found !== undefined || failure) stop();
    },
  });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  try {
    await connection.request('watchText', { pane, channel, from }, done);
  } catch (error) {
    failure ??= error;
  } finally {
    signal?.removeEventListener('abort', stop);
    connection.closeChannel(channel);
  }
  if (found !== undefined) return found;
  if (failure instanceof Error) throw failure;
  throw new EverpaneError(
    'PaneFinished',
    `The pane finished with no line that matches ${String(pattern)}.`,
  );
}
