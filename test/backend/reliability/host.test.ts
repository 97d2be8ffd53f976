import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { diagnose } from 'everpane';
import { expect } from 'vitest';
import { test } from '../../support/instance';
import { linesOf, numbers } from '../../support/panes';
import { cutPower, untilGone } from '../../support/processes';
import {
  processesOf,
  eventually,
  filesIn,
  printed,
  restart,
  untilStored,
  warningsOf,
} from './support';

const remove = (path: string) => rmSync(path, { recursive: true, maxRetries: 5 });

test.concurrent.for([
  ['its socket is deleted', ({ backend }) => remove(backend.socket)],
  ['its record is deleted', ({ home }) => filesIn(home.run).forEach(remove)],
  ['its record is overwritten', ({ home }) => writeFileSync(filesIn(home.run)[0], '')],
  ['the run directory is deleted', ({ home }) => remove(home.run)],
  ['the state directory is deleted', ({ home }) => remove(home.root)],
  ['the state directory is moved', ({ home }) => renameSync(home.root, `${home.root}.old`)],
])('the backend and its panes are still there after %s', async ([, harm], { client, instance }) => {
  await client.configure({ keepFinished: { days: 7, count: 7 } });
  const pane = await printed(client, 'seq 500');
  await untilStored(instance, pane, 'END\r');
  harm(client);
  const { log } = client.home;
  await eventually(() => existsSync(log) && readFileSync(log, 'utf8')).toMatch(/restored/);
  const later = await instance.connect();
  expect(later.backend.pid).toBe(client.backend.pid);
  expect(await later.list()).toMatchObject([{ id: pane.id, state: 'running' }]);
  expect(await (await later.spawn({ program: 'true' })).wait()).toMatchObject({ exitCode: 0 });

  const next = await restart(instance, client);
  expect(linesOf(await next.pane(pane.id).history())).toEqual([...numbers(1, 500), 'END']);
  expect(await next.status()).toMatchObject({
    settings: { keepFinished: { days: 7 } },
    warnings: [],
  });
});

test.concurrent(
  'a client that comes just as the socket goes finds the same backend',
  async ({ client, instance }) => {
    remove(client.backend.socket);
    expect((await instance.connect({ start: false })).backend.pid).toBe(client.backend.pid);
    remove(client.backend.socket);
    expect((await instance.connect()).backend.pid).toBe(client.backend.pid);
  },
);

test.concurrent(
  'a backend with nothing running goes when its directory is deleted',
  async ({ client, instance }) => {
    renameSync(instance.home, join(instance.scratch, 'trash'));
    await untilGone(client.backend.pid);
    expect(existsSync(instance.home)).toBe(false);
  },
);

test.concurrent(
  'a backend whose place was taken warns, and takes it back later',
  async ({ client, instance }) => {
    const pane = await printed(client, 'true');
    process.kill(client.backend.pid, 'SIGSTOP');
    remove(client.home.run);
    const rival = await instance
      .connect()
      .finally(() => process.kill(client.backend.pid, 'SIGCONT'));
    await eventually(() => warningsOf(client)).toEqual(['socket']);
    await rival.shutdown();
    await eventually(() => warningsOf(client)).toEqual([]);
    expect(await (await instance.connect()).pane(pane.id).info()).toMatchObject({
      state: 'running',
    });
  },
);

test('many clients that start at once get one backend, also after a crash', async ({
  instance,
}) => {
  for (const round of [1, 2]) {
    const starts = Array.from({ length: 8 }, () => instance.cli(['new', '--', 'cat']));
    const results = await Promise.all(starts);
    expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(Array(8).fill([0, '']));
    const client = await instance.connect();
    expect((await client.status()).livePanes).toBe(8);
    expect(readFileSync(client.home.log, 'utf8').match(/started/g)).toHaveLength(round);
    // A keeper that is still on its way to finding the first would succeed it once that has gone.
    const { pid, keeperPid } = client.backend;
    await eventually(() => processesOf(instance.home)).toEqual([pid, keeperPid].sort());
    if (round === 2) break;
    cutPower(client);
    await untilGone(client.backend.pid);
  }
});

test.concurrent(
  'a stopped backend is never taken for dead, even once its socket refuses',
  async ({ client, instance }) => {
    const { pid, socket } = client.backend;
    const pane = await printed(client, 'true');
    const queued = [];
    process.kill(pid, 'SIGSTOP');
    try {
      const leftAlone = { code: 'BackendUnavailable', message: expect.stringContaining(`${pid}`) };
      await expect(instance.connect({ timeoutMs: 500 })).rejects.toMatchObject(leftAlone);
      for (let accepted = true; accepted;) {
        accepted = await new Promise((resolve) =>
          queued.push(dial(socket, () => resolve(true)).on('error', () => resolve(false))),
        );
      }
      for (const start of [true, false]) {
        await expect(instance.connect({ start, timeoutMs: 1500 })).rejects.toMatchObject(leftAlone);
      }
      const { code, stdout } = await instance.cli(['doctor']);
      expect(code).toBe(1);
      expect(stdout).toMatch(new RegExp(`suspended[^]*kill -CONT ${pid}`));
    } finally {
      for (const each of queued) each.destroy();
      process.kill(pid, 'SIGCONT');
    }
    const later = await instance.connect();
    expect(later.backend.pid).toBe(pid);
    expect(await later.pane(pane.id).info()).toMatchObject({ state: 'running' });
  },
);

test.concurrent(
  "after a reboot, a program that has the old backend's pid is left alone",
  async ({ client, instance }) => {
    const [record] = filesIn(client.home.run);
    const next = await restart(instance, client, 'SIGKILL', () => {
      const endpoint = JSON.parse(readFileSync(record, 'utf8'));
      writeFileSync(record, JSON.stringify({ ...endpoint, pid: process.pid }));
    });
    expect(next.backend.pid).not.toBe(client.backend.pid);
    expect(existsSync(client.backend.socket)).toBe(false);
  },
);

test.concurrent('doctor makes nothing, and finds a sound instance sound', async ({ instance }) => {
  const before = await instance.cli(['doctor']);
  expect(before).toMatchObject({ code: 0, stdout: expect.stringContaining('None is running') });
  expect(existsSync(instance.home)).toBe(false);

  const client = await instance.connect();
  const { findings } = JSON.parse((await instance.cli(['doctor', '--json'])).stdout);
  expect(findings.map(({ subject, level }) => `${subject} ${level}`)).toEqual([
    'directory ok',
    'disk ok',
    'backend ok',
  ]);
  remove(client.home.runtimes);
  expect((await diagnose({ home: instance.home })).findings.at(-1)).toMatchObject({
    message: expect.stringContaining('have been deleted'),
    remedy: expect.stringContaining('restart-backend'),
  });
});
