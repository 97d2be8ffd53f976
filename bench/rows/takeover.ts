import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { offerNewerBuild } from '../../scripts/soak/newer-build';
import type { Row } from '../measure';
import { HISTORY_LINES, everpane, filled, using } from '../peers';
import { workload } from '../workloads';
import { echoDuring } from './stalls';

const PANES = 20;
const DIST = join(__dirname, '../../dist');

/** The keeper waits before it starts a successor to a backend that died younger than two seconds. */
const STABLE_MS = 2500;

/** How long output pauses while one backend takes the place of another. */
export const takeover: Row = (scratch) =>
  using(everpane(scratch), async (peer) => {
    const { client } = peer;
    const pause = async (what: string, limit: number, replace: (pid: number) => unknown) => {
      await delay(STABLE_MS);
      const { pid } = await client.status();
      const result = await echoDuring(peer, what, async () => {
        await replace(pid);
        while ((await client.status()).pid === pid) await delay(20);
      });
      return { ...result, limit };
    };
    const file = workload(scratch, 'plain', { lines: HISTORY_LINES * 1.2 });
    for (let pane = 0; pane < PANES; pane++) await filled(peer, file);
    return [
      await pause(`a crash, ${PANES} full panes`, 2000, (pid) => process.kill(pid, 'SIGKILL')),
      await pause(`an update, ${PANES} full panes`, 1000, () =>
        offerNewerBuild(DIST, join(scratch, 'newer'), peer.home),
      ),
    ];
  });
