/** A client process. It shows the panes that it is told to on real terminals, and checks them. */
import { Terminal } from '@xterm/headless';
import type { Client, Size } from '../../src/client';
import { NARROWEST, checkLines } from './lines';

export interface Order {
  id: string;
  tag: string;
  milliseconds: number;
  /** With a size, the attachment takes the lease, and with it the pane's size. */
  size?: Size;
}

export type Report =
  | { type: 'ready' }
  | { type: 'failed'; message: string }
  | { type: 'seen'; id: string; lines: number; skips: number; toTheExit: boolean };

const [library = '', home, scrollback] = process.argv.slice(2);
const report = (message: Report): void => void process.send?.(message);

async function view(client: Client, { id, tag, milliseconds, size }: Order): Promise<Report> {
  const terminal = new Terminal({
    cols: NARROWEST,
    scrollback: Number(scrollback),
    allowProposedApi: true,
  });
  const attachment = await client.pane(id).attach({ size, mayLease: !!size, claim: !!size });
  let [live, due, skips, toTheExit] = [false, false, 0, false];
  const leaveIfDue = (): void => void (live && due && attachment.detach());
  const timer = setTimeout(() => ((due = true), leaveIfDue()), milliseconds);
  for await (const item of attachment) {
    if (item.type === 'output') {
      const stranger = item.data.toString().match(new RegExp(`(?!${tag} )pane\\d+ `));
      if (stranger) throw new Error(`An attachment to ${tag} was sent a line of ${stranger[0]}.`);
      if (!size) await new Promise<void>((resolve) => terminal.write(item.data, resolve));
    }
    if ('size' in item) terminal.resize(item.size.cols, item.size.rows);
    if (item.type === 'snapshot' || item.type === 'skip') live = false;
    if (item.type === 'skip') skips++;
    if (item.type === 'live') live = true;
    if (item.type === 'end' && item.reason === 'failed') throw new Error(`${tag} had a fault.`);
    if (item.type === 'end') toTheExit = !size && item.reason === 'exited';
    else leaveIfDue();
  }
  clearTimeout(timer);
  const { normal } = terminal.buffer;
  const rows = Array.from({ length: normal.length }, (_, y) => normal.getLine(y));
  const text = rows.map((row) => row?.translateToString(true)).join('\n');
  terminal.dispose();
  const lines = checkLines('An attachment', tag, text.trimEnd().split('\n'), !toTheExit);
  return { type: 'seen', id, lines, skips, toTheExit };
}

async function main(): Promise<void> {
  const { connect }: typeof import('../../src/client') = await import(library);
  const client = await connect({ home, start: false, reconnect: true });
  await client.subscribe(() => {});
  process.on('disconnect', () => process.exit());
  process.on('message', (order: Order) => {
    view(client, order).then(report, (error) => {
      // The pane may have been closed while the order was on its way.
      const gone: Report = { type: 'seen', id: order.id, lines: 0, skips: 0, toTheExit: false };
      report(error.code === 'PaneNotFound' ? gone : { type: 'failed', message: error.message });
    });
  });
  report({ type: 'ready' });
}

main().catch((error) => report({ type: 'failed', message: error.message }));
