import type { Pane } from 'everpane';
import * as v from 'valibot';
import type { WebSocket } from 'ws';

const side = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(1000));

const controlSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.variant('type', [
    v.strictObject({ type: v.literal('resize'), cols: side, rows: side }),
    v.strictObject({ type: v.literal('interrupt') }),
  ]),
);

/**
 * Joins a pane to a WebSocket. Binary messages are input and output, and text is control. Whoever
 * holds the socket holds the shell, so a real server must first check who that is.
 */
export async function bridge(pane: Pane, socket: WebSocket) {
  const gone = new AbortController();
  const { signal } = gone;
  socket.on('close', () => gone.abort());
  socket.pause();
  const attachment = await pane.attach({ mayLease: true, signal });
  const send = (data: Buffer | string) => new Promise((sent) => socket.send(data, sent));

  async function receive(data: Buffer, isBinary: boolean) {
    if (isBinary) return pane.write(data, { signal });
    const control = v.parse(controlSchema, data.toString());
    if (control.type === 'interrupt') return pane.interrupt();
    attachment.update({ size: { cols: control.cols, rows: control.rows }, claim: true });
  }

  // Reading stops while input waits, so a peer that types faster than the program reads is held up.
  let waiting = 0;
  let queue: Promise<unknown> = Promise.resolve();
  socket.on('message', (data: Buffer, isBinary) => {
    waiting++;
    socket.pause();
    queue = queue
      .then(() => receive(data, isBinary))
      .catch(({ message }) => send(JSON.stringify({ type: 'error', message })))
      .then(() => --waiting === 0 && socket.resume());
  });
  socket.resume();

  try {
    // Awaiting each send is all the back-pressure that output needs.
    for await (const item of attachment)
      await send(item.type === 'output' ? item.data : JSON.stringify(item));
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    socket.close();
  }
}
