import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Updater } from '../../src/backend/updater';

const build = (version: string) => ({ version, id: version, builtAt: 1 });

/** Offers a newer build to a backend whose clients have been quiet for this long, and stay so. */
function offerAfter(quietMs: number) {
  const lastBusyAt = performance.now() - quietMs;
  const updater = new Updater({
    build: build('1.0.0'),
    refused: () => [],
    quietMs: () => performance.now() - lastBusyAt,
    handOver() {},
  });
  return updater.consider({ build: build('2.0.0'), command: { program: 'node', args: [] } });
}

test('an offer made just after a call is taken, although a timer may fire early', async () => {
  const putOff: number[] = [];
  for (let quietMs = 497; quietMs < 500; quietMs += 0.03) {
    let taken: boolean | undefined;
    void offerAfter(quietMs).then((answer) => (taken = answer));
    // A busy event loop runs each timer at the earliest moment that Node allows.
    while (taken === undefined) await nextTurn();
    if (!taken) putOff.push(quietMs);
  }
  expect(putOff).toEqual([]);
});
