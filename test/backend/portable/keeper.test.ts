import { restartBackend } from 'everpane';
import { expect, vi } from 'vitest';
import { test } from '../../support/instance';
import { untilGone } from '../../support/processes';
import { WINDOWS, start } from './programs';

const ECHO = `keyboard().on('data', (line) => say('got ' + String(line).trim())); say('ready')`;

test('a program outlives a crash and a restart of the backend', async ({ instance, client }) => {
  const pane = await start(instance, ECHO);
  await pane.waitFor(/ready/);
  const { pid } = await pane.info();
  process.kill(client.backend.pid, 'SIGKILL');
  await client.closed;
  const second = await instance.connect();
  await second.pane(pane.id).write('one\r');
  await second.pane(pane.id).waitFor(/got one/);

  await restartBackend({ home: instance.home });
  const third = await instance.connect();
  expect(new Set([client, second, third].map(({ backend }) => backend.pid)).size).toBe(3);
  expect(third.backend.keeperPid).toBe(client.backend.keeperPid);
  const again = third.pane(pane.id);
  await again.write('two\r');
  await again.waitFor(/got two/);
  expect((await again.info()).pid).toBe(pid);
  expect((await again.history()).match(/ready|got \w+/g)).toEqual(['ready', 'got one', 'got two']);
});

test('a program that exits with its backend has its true status', async ({ instance, client }) => {
  const source = `process.kill(${client.backend.pid}, 'SIGKILL'); process.exit(7)`;
  const pane = await start(instance, `keyboard().on('data', () => { ${source} }); say('ready')`);
  await pane.waitFor(/ready/);
  // The backend may die before it has answered.
  await pane.write('\r').catch(() => {});
  await client.closed;
  const status = await (await instance.connect()).pane(pane.id).wait();
  expect(status).toEqual({ exitCode: 7, signal: null });
});

test('if the keeper dies, the pane is lost and the backend leaves', async ({
  instance,
  client,
}) => {
  const pane = await start(instance, 'stay()');
  await pane.waitFor(/ready/);
  process.kill(client.backend.keeperPid!, 'SIGKILL');
  await untilGone(client.backend.pid);
  const next = await instance.connect();
  expect((await next.pane(pane.id).info()).state).toBe('lost');
  expect(await next.pane(pane.id).history()).toContain('ready');
  await next.shutdown();
  await untilGone(next.backend.keeperPid!);
  await untilGone(next.backend.pid);
});

test('the status that Windows gives at a shutdown makes a pane lost', async ({
  instance,
  client,
}) => {
  const pane = await start(instance, 'process.exit(0x40010004)');
  await vi.waitFor(
    async () => expect((await client.pane(pane.id).info()).state).not.toBe('running'),
    { timeout: 30_000 },
  );
  // Elsewhere only the lowest byte of a status is kept.
  expect(await pane.info()).toMatchObject(WINDOWS ? { state: 'lost' } : { exitCode: 4 });
});
