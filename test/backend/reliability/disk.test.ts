import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Client, restartBackend } from 'everpane';
import { expect } from 'vitest';
import { variantBuild } from '../../support/builds';
import { type Instance, test } from '../../support/instance';
import { linesOf, numbers, plainShell, recordEvents, script } from '../../support/panes';
import { crash } from '../keeper/support';
import {
  canMount,
  contentOf,
  directoryOf,
  eventually,
  filesIn,
  limit,
  mustRun,
  needing,
  printed,
  processesOf,
  restart,
  untilStored,
  warningsOf,
  withPrlimit,
} from './support';

const withMounts = needing('the right to mount a tmpfs', canMount());

async function onTmpfs(directory: string, work: () => Promise<void>) {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  mustRun('mount', '-t', 'tmpfs', '-o', 'size=8m,mode=700', 'tmpfs', directory);
  try {
    await work();
  } finally {
    mustRun('umount', '--lazy', directory);
  }
}

/** A disk cannot be made read-only while a save has a file open. */
function makeReadOnly(directory: string) {
  return eventually(() => mustRun('mount', '-o', 'remount,ro', directory)).toBe(undefined);
}

function fill(directory: string) {
  const ballast = join(directory, 'ballast');
  expect(() => writeFileSync(ballast, Buffer.alloc(9 * 2 ** 20))).toThrow('ENOSPC');
  return () => rmSync(ballast);
}

/** Panes run on through the outage, it is warned of once, and afterwards all is stored. */
async function rideOut(
  instance: Instance,
  client: Client,
  begin: () => Promise<() => void> | (() => void),
  during?,
) {
  const { events, next } = await recordEvents(client);
  const pane = await plainShell(client);
  await pane.write('seq 1000\n');
  // The echo of the command ends in 1000 too.
  await untilStored(instance, pane, '999\r');
  const end = await begin();
  await pane.write('seq 1001 5000\n');
  await pane.waitFor(/^5000$/);
  const other = await printed(client, 'seq 3000');
  await next('warning');
  // Each of these asks for a save at once.
  for (let round = 0; round < 5; round++) await (await client.spawn({ program: 'true' })).wait();
  await during?.();
  expect(events.filter(({ type }) => type === 'warning')).toMatchObject([{ key: 'disk' }]);

  end();
  const after = await restart(instance, client);
  const digits = async ({ id }) =>
    linesOf(await after.pane(id).history()).filter((line) => /^\d+$/.test(line));
  expect(await digits(pane)).toEqual(numbers(1, 5000));
  expect(await digits(other)).toEqual(numbers(1, 3000));
  expect(await warningsOf(after)).toEqual([]);
  await after.shutdown();
}

withMounts('a full disk warns once and stops no pane', ({ instance }) =>
  onTmpfs(instance.home, async () => {
    await rideOut(
      instance,
      await instance.connect(),
      () => fill(instance.home),
      async () => {
        const { code, stdout } = await instance.cli(['doctor']);
        expect(code).toBe(1);
        expect(stdout).toMatch(/the disk is full[^]*Free some space[^]*cannot save history/);
      },
    );
  }),
);

withMounts('a read-only disk warns once and stops no pane', ({ client, instance }) =>
  onTmpfs(client.home.panes, () =>
    rideOut(instance, client, async () => {
      await makeReadOnly(client.home.panes);
      return () => mustRun('mount', '-o', 'remount,rw', client.home.panes);
    }),
  ),
);

withPrlimit('writes that are cut short warn once and leave no torn file', ({ client, instance }) =>
  rideOut(instance, client, () => {
    limit(client.backend.pid, 'fsize', 300);
    return () => limit(client.backend.pid, 'fsize', 'unlimited');
  }),
);

withMounts('on a full disk a backend that cannot start says why', ({ instance }) =>
  onTmpfs(instance.home, async () => {
    await (await instance.connect()).shutdown();
    fill(instance.home);
    const { code, stderr } = await instance.cli(['ls']);
    expect(code).toBe(1);
    expect(stderr).toMatch(/Cannot start the backend: .*no space left/);
  }),
);

test.concurrent(
  'failed saves take no more and more of the disk, and the warning goes when they work again',
  async ({ client, instance }) => {
    const pane = await printed(client, 'seq 2000');
    await untilStored(instance, pane, 'END\r');
    const directory = directoryOf(instance, pane);
    // A newer description may be on its way.
    const before = filesIn(directory).filter((file) => !file.endsWith('pane.json.new'));
    mkdirSync(join(directory, 'screen.new'));
    await pane.write('more\n'.repeat(500));
    await eventually(() => warningsOf(client)).toEqual(['disk']);
    expect(filesIn(directory)).toEqual(before);

    rmSync(join(directory, 'screen.new'), { recursive: true });
    await eventually(() => warningsOf(client)).toEqual([]);
    const history = await pane.history();
    const next = await restart(instance, client, 'SIGKILL');
    expect(await next.pane(pane.id).history()).toBe(history);
  },
);

withMounts('on a full disk panes stay reachable after a crash', ({ instance }) =>
  onTmpfs(instance.home, async () => {
    const client = await instance.connect();
    const pane = await printed(client, 'seq 100');
    const makeRoom = fill(instance.home);
    process.kill(client.backend.pid, 'SIGKILL');
    const { code, stdout } = await instance.cli(['read', pane.id, '--history']);
    expect([code, linesOf(stdout)]).toEqual([0, [...numbers(1, 100), 'END']]);
    const { pid } = await instance.connect().then(({ backend }) => backend);
    expect((await restartBackend({ home: instance.home })).pid).not.toBe(pid);
    makeRoom();
    await (await instance.connect()).shutdown({ force: true });
  }),
);

withMounts('on a read-only disk panes stay reachable after a crash', async ({ instance }) => {
  // The log is open for writing, so only a second mount of the disk can be made read-only.
  const client = await instance.connect();
  const pane = await printed(client, 'seq 100');
  mustRun('mount', '--bind', '-o', 'ro', instance.home, instance.home);
  try {
    const next = await crash(instance, await crash(instance, client));
    const { code, stdout } = await instance.cli(['read', pane.id, '--history']);
    expect([code, linesOf(stdout)]).toEqual([0, [...numbers(1, 100), 'END']]);
    await next.shutdown({ force: true });
    expect(existsSync(dirname(next.backend.socket))).toBe(false);
  } finally {
    mustRun('umount', '--lazy', instance.home);
  }
});

withMounts('a shutdown that would lose history is refused, unless forced', ({ client, instance }) =>
  onTmpfs(client.home.panes, async () => {
    const makeRoom = fill(client.home.panes);
    const pane = await script(client, 'seq 100');
    await pane.wait();
    expect(await instance.cli(['shutdown'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no space left.*--force/s),
    });
    makeRoom();
    await client.shutdown();
    const next = await instance.connect();
    expect(linesOf(await next.pane(pane.id).history())).toEqual(numbers(1, 100));

    fill(client.home.panes);
    await (await script(next, 'seq 100')).wait();
    await next.shutdown({ force: true });
  }),
);

withMounts('Clear erases at once on a full disk', ({ client, instance }) =>
  onTmpfs(client.home.panes, async () => {
    const pane = await printed(client, 'seq -f SECRET%.0f 200');
    await untilStored(instance, pane, 'SECRET200');
    const makeRoom = fill(client.home.panes);
    await pane.clear();
    expect(contentOf(directoryOf(instance, pane))).not.toMatch(/SECRET\d/);
    makeRoom();
    const next = await restart(instance, client);
    expect(await next.pane(pane.id).history({ all: true })).not.toMatch(/SECRET\d/);
  }),
);

withMounts(
  'what cannot be erased yet is an error, until a later backend has erased it',
  ({ client, instance }) =>
    onTmpfs(client.home.panes, async () => {
      const [cleared, closed] = await Promise.all(
        [1, 2].map(() => printed(client, 'seq -f SECRET%.0f 200')),
      );
      for (const pane of [cleared, closed]) await untilStored(instance, pane, 'SECRET200');
      await makeReadOnly(client.home.panes);
      const notErased = { code: 'StorageFailed', message: expect.stringContaining('read-only') };
      await expect(cleared.clear()).rejects.toMatchObject(notErased);
      await expect(closed.close()).rejects.toMatchObject(notErased);
      await expect(client.configure({ keepCleared: false })).rejects.toMatchObject(notErased);

      client = await crash(instance, client);
      await expect(client.pane(closed.id).close()).rejects.toMatchObject(notErased);
      expect(await client.list()).toMatchObject([{ id: cleared.id }]);

      mustRun('mount', '-o', 'remount,rw', client.home.panes);
      client = await crash(instance, client);
      await eventually(() => /SECRET\d/.test(contentOf(client.home.panes))).toBe(false);
      await eventually(() => existsSync(directoryOf(instance, closed))).toBe(false);
      expect(await client.list()).toMatchObject([{ id: cleared.id, state: 'running' }]);
      await client.shutdown({ force: true });
    }),
);

test.concurrent.for(['panes', 'one history file'])(
  'an idle pane is whole in the next backend, when %s has been deleted',
  async (what, { client, instance }) => {
    const pane = await printed(client, 'seq 9000');
    await untilStored(instance, pane, '9000\r');
    // Once a later save has ended, the keeper holds none of the lines.
    await pane.update({ name: 'saved' });
    await eventually(() =>
      readFileSync(join(directoryOf(instance, pane), 'pane.json'), 'utf8').includes('"saved"'),
    ).toBe(true);
    const path =
      what === 'panes' ? client.home.panes : join(directoryOf(instance, pane), 'history-1');
    rmSync(path, { recursive: true });
    await restartBackend({ home: instance.home });
    const next = await instance.connect();
    expect(linesOf(await next.pane(pane.id).history())).toEqual([...numbers(1, 9000), 'END']);
    expect(await warningsOf(next)).toEqual([]);
  },
);

test.concurrent(
  'an idle pane is stored again when its folder is moved away',
  async ({ client, instance }) => {
    const pane = await printed(client, 'seq 9000');
    await untilStored(instance, pane, '9000\r');
    renameSync(client.home.panes, join(instance.scratch, 'trash'));
    await untilStored(instance, pane, '9000\r');
    const next = await crash(instance, client);
    expect(linesOf(await next.pane(pane.id).history())).toEqual([...numbers(1, 9000), 'END']);
  },
);

test.concurrent(
  'a setting that cannot be written holds back a shutdown, and gives way to a later edit',
  async ({ client }) => {
    writeFileSync(client.home.settings, '{"persist": tru');
    await client.configure({ persist: true });
    await expect(client.shutdown()).rejects.toMatchObject({ code: 'StorageFailed' });
    writeFileSync(client.home.settings, '{"persist": false}');
    await eventually(async () => (await client.status()).settings.persist).toBe(false);
    await client.shutdown();
    expect(readFileSync(client.home.settings, 'utf8')).toBe('{"persist": false}');
  },
);

test.concurrent(
  'when the state directory and the backend go together, the keeper is still the only one',
  async ({ client, instance }) => {
    const pane = await printed(client, 'seq 10');
    const { pid } = await pane.info();
    process.kill(client.backend.pid, 'SIGSTOP');
    rmSync(instance.home, { recursive: true });
    process.kill(client.backend.pid, 'SIGKILL');
    // Only a client of the keeper's own build would happen to put its files back.
    await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0') });
    const next = await instance.connect();
    expect(next.backend.keeperPid).toBe(client.backend.keeperPid);
    expect(await next.list()).toMatchObject([{ id: pane.id, state: 'running', pid }]);
    await eventually(() => processesOf(instance.home)).toEqual(
      [next.backend.pid, next.backend.keeperPid].sort(),
    );
  },
);
