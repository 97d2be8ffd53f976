import { setTimeout as delay } from 'node:timers/promises';
import { compare, flatMemory, residentMb, wakeUps, type Row } from '../measure';
import { HISTORY_LINES, attached, everpane, filled, using, withPeers } from '../peers';
import { workload } from '../workloads';

const PANES = 20;
/** The last save comes within seconds of the last output. */
const SAVE_MS = 5000;
/** After a burst of work, V8 looks every 8 s for a moment to shrink its heap, for at most 100 s. */
const SETTLE_MS = 115_000;
const WATCH_MS = 30_000;

export const memory: Row = (scratch) =>
  withPeers(scratch, async (...peers) => {
    const file = workload(scratch, 'plain', { lines: HISTORY_LINES * 1.2 });
    const sizes = () => ({ Everpane: residentMb(peers[0].pid), tmux: residentMb(peers[1].pid) });
    const empty = sizes();
    for (let pane = 0; pane < PANES; pane++) for (const peer of peers) await filled(peer, file);
    const full = sizes();
    const wakeUpsIn = async (milliseconds: number, when: string) => {
      const before = peers.map(({ pid }) => wakeUps(pid));
      await delay(milliseconds);
      const [ours, theirs] = peers.map(({ pid }, index) => wakeUps(pid) - before[index]);
      const work = `wake-ups of ${PANES} idle panes, ${when}`;
      return { work, figures: `Everpane ${ours}, tmux ${theirs}`, value: ours };
    };
    await delay(SAVE_MS);
    const settling = await wakeUpsIn(SETTLE_MS, 'first 2 min');
    const settled = await wakeUpsIn(WATCH_MS, 'next 30 s');
    return [
      compare('memory, no panes', 'MB', empty),
      compare(`memory, ${PANES} full panes`, 'MB', full, 0.9),
      compare('memory, the same after that rest', 'MB', sizes(), 0.9),
      settling,
      { ...settled, limit: 0 },
    ];
  });

export const flat: Row = (scratch) =>
  using(everpane(scratch), (peer) =>
    attached(peer, 'read line; exec yes', async (outer) => {
      await outer.time('\r', 'y');
      return flatMemory({ backend: peer.pid, client: outer.pid });
    }),
  );
