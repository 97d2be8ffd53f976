import type { NumberedLines } from '../protocol/methods';
import type { Cancellable, Connection } from './connection';

/**
 * Makes a request that sends text on a channel. If the listener returns true or throws, the request
 * is cancelled, and this gives nothing or throws in turn.
 */
export async function withTextChannel<T>(
  connection: Connection,
  listener: (lines: NumberedLines) => boolean | void,
  request: (channel: number, options: Cancellable) => Promise<T>,
  { signal }: Cancellable,
): Promise<T | undefined> {
  const cancellation = new AbortController();
  const cancel = (): void => cancellation.abort();
  let stopped: { error?: unknown } | undefined;
  const channel = connection.openChannel({
    text(lines) {
      try {
        if (!stopped && listener(lines)) stopped = {};
      } catch (error) {
        stopped = { error };
      }
      if (stopped) cancel();
    },
  });
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  try {
    const result = await request(channel, cancellation);
    if (!stopped) return result;
  } catch (error) {
    if (!stopped) throw error;
  } finally {
    signal?.removeEventListener('abort', cancel);
    connection.closeChannel(channel);
  }
  if ('error' in stopped) throw stopped.error;
  return undefined;
}
