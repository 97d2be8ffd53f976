import { figure, timed, type Result, type Row } from '../measure';
import { HISTORY_LINES, everpane, memoryOf, using, type Everpane } from '../peers';
import { storedPanes } from '../stored-panes';
import { echoDuring } from './stalls';

const PANES = 500;
const SAMPLE_MS = 50;

async function search(peer: Everpane, ...args: string[]) {
  const hits = (await peer.cli('search', ...args)).split('\n').length - 1;
  if (hits !== PANES) throw new Error(`The search should find ${PANES} lines, and found ${hits}.`);
}

async function firstSearch(peer: Everpane): Promise<Result[]> {
  const before = memoryOf(peer);
  let most = before;
  const sampler = setInterval(() => (most = Math.max(most, memoryOf(peer))), SAMPLE_MS);
  const time = await timed(() => search(peer, 'info [5000]')).finally(() => clearInterval(sampler));
  const work = `search ${PANES} finished panes`;
  const figures = `${figure(before)} MB, and at most ${figure(most)} MB`;
  return [
    { work: `${work}, seconds`, figures: '', value: time / 1000, limit: 2 },
    { work: `${work}, added MB`, figures, value: most - before, limit: 50 },
  ];
}

/** Work on many full panes that are on disk and not in memory. */
export const finished: Row = async (scratch) => {
  const { home } = await storedPanes(scratch, PANES, HISTORY_LINES);
  return using(everpane(scratch, HISTORY_LINES, home), async (peer) => [
    ...(await firstSearch(peer)),
    await echoDuring(peer, 'searching them', () => search(peer, '--regex', '\\[5000\\] \\w+')),
    await echoDuring(peer, 'turning persist off', () => peer.client.configure({ persist: false })),
    await echoDuring(peer, 'turning it on again', () => peer.client.configure({ persist: true })),
  ]);
};
