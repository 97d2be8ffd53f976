import { setTimeout as delay } from 'node:timers/promises';
import { compare, inTurn, percentile, type Row } from '../measure';
import { attached, bare, withPeers, type Peer } from '../peers';

const KEYS = 300;
const RUNS = 3;
/** Long enough for every process to go back to sleep, as it does between a person's keys. */
const PAUSE_MS = 4;
/** No escape sequence that a peer sends holds these, so seeing one is seeing its echo. */
const LETTERS = 'jvwyz';

/** Runs `work` with a function that types one key, pauses, and gives the milliseconds of its echo. */
export function withEcho<T>(
  peer: Pick<Peer, 'open'>,
  work: (type: () => Promise<number>) => Promise<T>,
) {
  let count = 0;
  return attached(peer, 'stty raw; exec cat', (outer) =>
    work(async () => {
      const key = LETTERS[count++ % LETTERS.length];
      const time = await outer.time(key, key);
      await delay(PAUSE_MS);
      return time;
    }),
  );
}

function timeKeys(peer: Pick<Peer, 'open'>, share: number) {
  return withEcho(peer, async (type) => {
    const times: number[] = [];
    while (times.length < KEYS) times.push(await type());
    return percentile(times, share);
  });
}

async function timeKeysInFlood(peer: Peer) {
  const flood = await peer.open('exec yes');
  try {
    return await timeKeys(peer, 0.99);
  } finally {
    await flood.close();
  }
}

export const echo: Row = (scratch) =>
  withPeers(scratch, async (...peers) => {
    const quiet = [...peers, bare].map((peer) => () => timeKeys(peer, 0.5));
    const [Everpane, tmux, pty] = await inTurn(quiet, RUNS);
    const flooded = await inTurn(
      peers.map((peer) => () => timeKeysInFlood(peer)),
      RUNS,
    );
    return [
      compare('echo, p50', 'ms', { Everpane, tmux, 'bare PTY': pty }, 3.2),
      compare('echo beside a flood, p99', 'ms', { Everpane: flooded[0], tmux: flooded[1] }, 2),
    ];
  });
