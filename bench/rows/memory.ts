import { setTimeout as delay } from 'node:timers/promises';
import { compare, flatMemory, privateMb, residentMb, sum, wakeUps, type Row } from '../measure';
import {
  HISTORY_LINES,
  attached,
  everpane,
  filled,
  memoryOf,
  using,
  withPeers,
  type Peer,
} from '../peers';
import { workload } from '../workloads';

const PANES = 20;
/** The last save comes within seconds of the last output. */
const SAVE_MS = 5000;
/** After a burst of work, V8 looks every 8 s for a moment to shrink its heap, for at most 100 s. */
const SETTLE_MS = 115_000;
const WATCH_MS = 30_000;

export const memory: Row = (scratch, letOthersRun) =>
  withPeers(scratch, async (...peers) => {
    const file = workload(scratch, 'plain', { lines: HISTORY_LINES * 1.2 });
    const sizes = () => ({ Everpane: memoryOf(peers[0]), tmux: memoryOf(peers[1]) });
    const empty = sizes();
    for (let pane = 0; pane < PANES; pane++) for (const peer of peers) await filled(peer, file);
    const busy = sizes();
    await delay(SAVE_MS);
    const full = sizes();
    // Other rows' processes would lower a proportional size, by sharing Node's own pages.
    const resident = () => sum(Object.values(peers[0].pids).map(residentMb));
    const before = resident();
    letOthersRun();
    const count = ({ pids }: Peer) => sum(Object.values(pids).map(wakeUps));
    const wakeUpsIn = async (milliseconds: number, when: string) => {
      const earlier = peers.map(count);
      await delay(milliseconds);
      const [ours, theirs] = peers.map((peer, index) => count(peer) - earlier[index]);
      const work = `wake-ups of ${PANES} idle panes, ${when}`;
      return { work, figures: `Everpane ${ours}, tmux ${theirs}`, value: ours };
    };
    const settling = await wakeUpsIn(SETTLE_MS, 'first 2 min');
    const settled = await wakeUpsIn(WATCH_MS, 'next 30 s');
    return [
      compare('memory, no panes', 'MB', empty),
      compare(`memory, ${PANES} full panes, as the output ends`, 'MB', busy, 0.75, 1),
      compare(`memory, ${PANES} full panes, once saved`, 'MB', full, 0.75),
      compare('resident size of the same after a rest, and before', 'MB', {
        after: resident(),
        before,
      }),
      {
        work: "the keeper's private MB after that rest",
        figures: '',
        value: privateMb(peers[0].pids.keeper),
        limit: 20,
      },
      settling,
      { ...settled, limit: 0 },
    ];
  });

export const flat: Row = (scratch) =>
  using(everpane(scratch), (peer) =>
    attached(peer, 'read line; exec yes', async (outer) => {
      await outer.time('\r', 'y');
      return flatMemory({ ...peer.pids, client: outer.pid }, 30);
    }),
  );
