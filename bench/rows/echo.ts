import { setTimeout as delay } from 'node:timers/promises';
import { compare, inTurn, percentile, type Row } from '../measure';
import { attached, bare, withPeers, type Peer } from '../peers';

const KEYS = 400;
/** Long enough for every process to go back to sleep, as it does between a person's keys. */
const PAUSE_MS = 4;
/** No escape sequence that a peer sends holds these, so seeing one is seeing its echo. */
const LETTERS = 'jvwyz';

function timeKeys(peer: Pick<Peer, 'open'>, share: number) {
  return attached(peer, 'stty raw; exec cat', async (outer) => {
    const times: number[] = [];
    for (let count = 0; count < KEYS; count++) {
      const key = LETTERS[count % LETTERS.length];
      times.push(await outer.time(key, key));
      await delay(PAUSE_MS);
    }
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
    const [Everpane, tmux, pty] = await inTurn(quiet);
    const flooded = await inTurn(peers.map((peer) => () => timeKeysInFlood(peer)));
    return [
      compare('echo, p50', 'ms', { Everpane, tmux, 'bare PTY': pty }, 2),
      compare('echo beside a flood, p99', 'ms', { Everpane: flooded[0], tmux: flooded[1] }, 2),
    ];
  });
