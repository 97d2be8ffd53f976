import { randomUUID } from 'node:crypto';
import { EverpaneError } from '../protocol/errors';
import type { BackendInfo } from '../protocol/handshake';
import type { InputId } from '../protocol/methods';
import type { Cancellable, Connection } from './connection';
import { type Transport, haveSameKeeper } from './reconnecting-transport';

/** Ids whose requests are over. A pane remembers few streams, so they are used again. */
const idle: InputId[] = [];

/**
 * Makes a request that types something. A client that reconnects gives it an id and sends it again
 * after a break, and the backend types only if the pane has not seen that id.
 */
export async function typeOnce<T>(
  transport: Transport,
  attempt: (connection: Connection, id: InputId | undefined) => Promise<T>,
  options: Cancellable,
): Promise<T> {
  const { stream, number } = idle.pop() ?? { stream: randomUUID(), number: 0 };
  const id = { stream, number: number + 1 };
  let first: BackendInfo | undefined;
  try {
    return await transport.retry((connection, backend) => {
      if (first && !haveSameKeeper(first, backend))
        throw new EverpaneError('PaneFinished', 'The pane was lost with its backend.');
      first = backend;
      return attempt(connection, transport.reconnects && backend.keeperPid ? id : undefined);
    }, options);
  } finally {
    idle.push(id);
  }
}
