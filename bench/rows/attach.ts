import { readFileSync } from 'node:fs';
import { SerializeAddon } from '@xterm/addon-serialize';
import type { Pane } from '../../src/client';
import { Reference } from '../../test/support/terminal/reference';
import { compare, inTurn, timed, type Row } from '../measure';
import { SIZE } from '../outer';
import { HISTORY_LINES, everpane, filled, using } from '../peers';
import { workload } from '../workloads';

/** From asking to attach until the whole snapshot has come over the socket. */
export function timeAttach(pane: Pane) {
  return timed(async () => {
    for await (const item of await pane.attach()) if (item.type === 'live') break;
  });
}

export const attach: Row = async (scratch) => {
  const file = workload(scratch, 'coloured', { lines: HISTORY_LINES + SIZE.rows });
  // Its scrollback is counted in rows, so it holds somewhat fewer lines than the pane does.
  const stock = new Reference(SIZE, HISTORY_LINES);
  const serializer = new SerializeAddon();
  stock.write(readFileSync(file, 'utf8').replaceAll('\n', '\r\n')).terminal.loadAddon(serializer);
  const [Everpane, serialize] = await using(everpane(scratch), async (peer) => {
    const { pane } = await filled(peer, file);
    return inTurn([() => timeAttach(pane), () => timed(() => serializer.serialize())], 5);
  });
  return [compare('attach, 10,000 coloured lines', 'ms', { Everpane, serializer: serialize }, 0.3)];
};
