import { compare, inTurn, timed, type Row } from '../measure';
import { filled, memoryOf, withPeers, type Peer } from '../peers';
import { workload } from '../workloads';

const LINES = 1_000_000;

function timeSearch(peer: Peer) {
  return timed(async () => {
    const hits = await peer.search('info [500000]');
    if (hits.split('\n').length !== 2) throw new Error(`The search should find one line: ${hits}`);
  });
}

export const search: Row = (scratch) =>
  withPeers(
    scratch,
    async (...peers) => {
      const file = workload(scratch, 'plain', { lines: LINES });
      for (const peer of peers) await filled(peer, file);
      const sizes = { Everpane: memoryOf(peers[0]), tmux: memoryOf(peers[1]) };
      const [Everpane, tmux] = await inTurn(
        peers.map((peer) => () => timeSearch(peer)),
        3,
      );
      return [
        compare('search a million lines', 'ms', { Everpane, tmux }, 0.35),
        compare('memory, a million lines', 'MB', sizes),
      ];
    },
    LINES,
  );
