import { readFileSync } from 'node:fs';
import { SerializeAddon } from '@xterm/addon-serialize';
import type { Pane } from '../../src/client';
import { Reference } from '../../test/support/terminal/reference';
import { compare, inTurn, timed, type Row } from '../measure';
import { SIZE } from '../outer';
import { HISTORY_LINES, everpane, filled, using, withPeers, type PeerPane } from '../peers';
import { workload } from '../workloads';

/** From asking to attach until the whole snapshot has come over the socket. */
export function timeAttach(pane: Pane) {
  return timed(async () => {
    for await (const item of await pane.attach()) if (item.type === 'live') break;
  });
}

async function timeClient(pane: PeerPane) {
  const outer = pane.attach();
  const time = await outer.time('', 'FILLED');
  await outer.close();
  return time;
}

export const attach: Row = async (scratch) => {
  const file = workload(scratch, 'coloured', { lines: HISTORY_LINES + SIZE.rows });
  // Its scrollback is counted in rows, so it holds somewhat fewer lines than the pane does.
  const stock = new Reference(SIZE, HISTORY_LINES);
  const serializer = new SerializeAddon();
  stock.write(readFileSync(file, 'utf8').replaceAll('\n', '\r\n')).terminal.loadAddon(serializer);
  const [Everpane, serialize] = await using(everpane(scratch), async (peer) => {
    const { pane } = await filled(peer, file);
    return inTurn([() => timeAttach(pane), () => timed(() => serializer.serialize())], 9);
  });
  const clients = await withPeers(scratch, async (...peers) => {
    const panes = await Promise.all(peers.map((peer) => filled(peer, file)));
    return inTurn(panes.map((pane) => () => timeClient(pane)));
  });
  return [
    compare('attach, 10,000 coloured lines', 'ms', { Everpane, serializer: serialize }, 0.3),
    compare('start a client on that pane', 'ms', { Everpane: clients[0], tmux: clients[1] }),
  ];
};
