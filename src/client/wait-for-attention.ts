import { EverpaneError, cancelled, paneClosed } from '../protocol/errors';
import type { BackendEvent } from '../protocol/events';
import type { Attention, PaneInfo } from '../protocol/pane';
import { type Cancellable, disconnected } from './connection';
import type { Transport } from './reconnecting-transport';

/** Gives a pane's attention mark, as soon as it has one. */
export async function waitForAttention(
  transport: Transport,
  pane: string,
  { signal }: Cancellable,
): Promise<Attention> {
  const { id, attention } = await transport.requestIdempotent('info', { pane }, { signal });
  if (attention) return attention;
  const undo: (() => void)[] = [];
  try {
    return await new Promise<Attention>((resolve, reject) => {
      const check = (info: PaneInfo | undefined): void => {
        if (!info) reject(paneClosed());
        else if (info.attention) resolve(info.attention);
        else if (info.state !== 'running')
          reject(new EverpaneError('PaneFinished', `Pane ${id} has finished, and has no mark.`));
      };
      const hear = (event: BackendEvent): void => {
        if (event.type === 'sync') check(event.panes.find((each) => each.id === id));
        else if ('pane' in event && event.pane.id === id)
          check(event.type === 'closed' ? undefined : event.pane);
      };
      const abort = (): void => reject(cancelled());
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      undo.push(transport.onEvent(hear), () => signal?.removeEventListener('abort', abort));
      transport.requestIdempotent('subscribe', {}).catch(reject);
      void transport.closed.then(() => reject(disconnected()));
    });
  } finally {
    for (const step of undo) step();
  }
}
