import { expect } from 'vitest';
import { test } from '../support/shared-backend';
import { linesOf, numbers, plainShell, script } from '../support/panes';
import { childrenOf, descriptorCount, isAlive } from '../support/processes';
import { Viewer } from '../support/viewer';

test('100 panes that print and exit at once each keep their last line and their status', async ({
  client,
}) => {
  const panes = await Promise.all(
    numbers(0, 99).map((n) => script(client, `seq 20000; exit ${n}`)),
  );
  const outcomes = await Promise.all(
    panes.map(async (pane) => [(await pane.wait()).exitCode, linesOf(await pane.screen()).at(-1)]),
  );
  expect(outcomes).toEqual(panes.map((_, n) => [n, '20000']));
});

test('a pane remembers 10,000 lines with no client attached', async ({ client }) => {
  const pane = await script(client, 'seq 30000');
  await pane.wait();
  const lines = linesOf(await pane.history());
  expect(lines).toEqual(numbers(30001 - lines.length, 30000));
  expect(lines.length).toBe(10_000 + 23);
});

test('every waiter, early or late, gets the same status', async ({ client }) => {
  const pane = await script(client, 'read x; kill -TERM $$');
  const early = [pane.wait(), pane.wait()];
  await pane.write('\r');
  const status = { exitCode: null, signal: 'SIGTERM' };
  expect([...(await Promise.all(early)), await pane.wait()]).toEqual([status, status, status]);
  expect(await pane.info()).toMatchObject({ ...status, state: 'exited', pid: null });
});

test('the exit is reported while a background job still holds the terminal', async ({ client }) => {
  const pane = await script(
    client,
    'trap "" HUP; (while echo y; do :; done) & echo started; exit 4',
  );
  expect(await pane.wait()).toEqual({ exitCode: 4, signal: null });
});

test('an attachment gets all the output, and then the end', async ({ client }) => {
  const pane = await script(client, 'read x; seq 500; exit 2');
  const live = await Viewer.attach(pane, { mayType: true });
  live.attachment.write('\r');
  await live.done;
  const late = await Viewer.attach(pane);
  await late.done;
  for (const viewer of [live, late]) {
    expect(viewer.terminal.lines()).toEqual(['', ...numbers(1, 500)]);
    expect(viewer.notices.at(-1)).toEqual({
      type: 'end',
      reason: 'exited',
      exitCode: 2,
      signal: null,
    });
  }
});

test('a finished pane is shown at any size, and stays as it was', async ({ client }) => {
  const pane = await script(client, "printf '%070d\\nlast\\n' 0");
  await pane.wait();
  const viewer = await Viewer.drive(pane, 40, 5);
  expect(viewer.terminal.screen()).toEqual(['0'.repeat(40), '0'.repeat(30), 'last', '', '']);
  expect(await pane.info()).toMatchObject({ cols: 80, rows: 24 });
});

test('output that is not UTF-8 harms nothing', async ({ client }) => {
  // Random bytes can hold a query, whose answer would be echoed.
  const pane = await script(
    client,
    "stty -echo; head -c 300000 /dev/urandom; printf '\\030\\033c\\377\\300ok\\342\\200\\n'",
  );
  await pane.wait();
  expect(await pane.screen()).toMatch(/^\ufffd*ok\ufffd*\n$/);
});

test('a finished pane refuses input, sizes and signals, and no new pane gets them', async ({
  client,
}) => {
  const pane = await script(client, 'true');
  await pane.wait();
  const heir = await script(client, 'read x; echo "got $x"; stty size');
  for (const attempt of [pane.write('stray\r'), pane.resize({ cols: 9, rows: 9 }), pane.kill()].map(
    (p) => p.catch((e) => e),
  )) {
    expect(await attempt).toMatchObject({ code: 'PaneFinished' });
  }
  await heir.write('mine\r');
  await heir.wait();
  expect(linesOf(await heir.screen())).toEqual(['mine', 'got mine', '24 80']);
});

test('close hangs up, wakes the waiters, and can be repeated', async ({ client }) => {
  const pane = await script(client, 'echo ready; exec sleep 100');
  await pane.waitFor(/ready/);
  const viewer = await Viewer.attach(pane);
  const waiting = pane.wait();
  await Promise.all([pane.close(), pane.close()]);
  await pane.close();
  expect(await waiting).toEqual({ exitCode: null, signal: 'SIGHUP' });
  await viewer.done;
  expect(viewer.notices.at(-1)).toMatchObject({ type: 'end', reason: 'closed' });
  expect(await client.list()).toEqual([]);
});

test.for([
  ['HUP', 'SIGTERM'],
  ['HUP TERM', 'SIGKILL'],
])('close ends a program that ignores %s with %s', async ([ignored, signal], { client }) => {
  const pane = await script(client, `trap "" ${ignored}; echo ready; exec sleep 100`);
  await pane.waitFor(/ready/);
  const waiting = pane.wait();
  await pane.close();
  expect(await waiting).toEqual({ exitCode: null, signal });
});

test("close also ends a foreground job that outlasts its shell's hang-up", async ({ client }) => {
  const pane = await plainShell(client);
  await pane.write(`sh -c 'trap "" HUP; echo job $$; exec sleep 100'\r`);
  const job = Number((await pane.waitFor(/^job \d+/)).slice(4));
  await pane.close();
  expect(isAlive(job)).toBe(false);
});

test('any order of close, exit and detach leaves no descriptor, zombie or pane', async ({
  client,
}) => {
  const pids = [client.backend.pid, client.backend.keeperPid];
  await (await script(client, 'true')).close();
  // The backend's helper for looking at paths stays for a moment.
  await expect.poll(() => childrenOf(client.backend.pid)).toEqual([]);
  const baseline = pids.map(descriptorCount);
  const orders = ['ced', 'cde', 'ecd', 'edc', 'dce', 'dec'];
  for (let round = 0; round < 17; round++) {
    await Promise.all(
      orders.map(async (order) => {
        const pane = await script(client, 'read x');
        const attachment = await pane.attach();
        const steps = {
          c: () => pane.close(),
          e: () => pane.write('\r').catch(() => {}),
          d: () => attachment.detach(),
        };
        // Odd rounds let the steps race.
        if (round % 2) await Promise.all([...order].map((step) => steps[step]()));
        else for (const step of order) await steps[step]();
      }),
    );
    await expect(client.spawn({ program: 'zssh' })).rejects.toThrow('not found');
  }
  expect(await client.list()).toEqual([]);
  await expect.poll(() => pids.map(childrenOf)).toEqual([[], [client.backend.pid]]);
  await expect.poll(() => pids.map(descriptorCount)).toEqual(baseline);
});
