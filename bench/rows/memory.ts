import { setTimeout as delay } from 'node:timers/promises';
import { compare, flatMemory, residentMb, wakeUps, type Row } from '../measure';
import { HISTORY_LINES, attached, everpane, filled, using, withPeers } from '../peers';
import { workload } from '../workloads';

const PANES = 20;
/** The last save comes within seconds of the last output, and V8's own tidying within a minute. */
const SETTLE_MS = 45_000;
const WATCH_MS = 15_000;

export const memory: Row = (scratch) =>
  withPeers(scratch, async (...peers) => {
    const file = workload(scratch, 'plain', { lines: HISTORY_LINES * 1.2 });
    const sizes = () => ({ Everpane: residentMb(peers[0].pid), tmux: residentMb(peers[1].pid) });
    const empty = sizes();
    for (let pane = 0; pane < PANES; pane++) for (const peer of peers) await filled(peer, file);
    const full = sizes();
    await delay(SETTLE_MS);
    const before = peers.map(({ pid }) => wakeUps(pid));
    await delay(WATCH_MS);
    const [ours, theirs] = peers.map(({ pid }, index) => wakeUps(pid) - before[index]);
    return [
      compare('memory, no panes', 'MB', empty),
      compare(`memory, ${PANES} full panes`, 'MB', full, 0.9),
      compare('memory, the same a minute later', 'MB', sizes(), 0.9),
      {
        work: `wake-ups in ${WATCH_MS / 1000} s, ${PANES} idle panes`,
        figures: `Everpane ${ours}, tmux ${theirs}`,
        value: ours,
        limit: 0,
      },
    ];
  });

export const flat: Row = (scratch) =>
  using(everpane(scratch), (peer) =>
    attached(peer, 'read line; exec yes', async (outer) => {
      await outer.time('\r', 'y');
      return flatMemory({ backend: peer.pid, client: outer.pid });
    }),
  );
