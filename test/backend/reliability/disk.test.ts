import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from 'everpane';
import { expect } from 'vitest';
import { type Instance, test } from '../../support/instance';
import { linesOf, numbers, plainShell, recordEvents } from '../../support/panes';
import {
  canMount,
  directoryOf,
  eventually,
  filesIn,
  limit,
  mustRun,
  needing,
  printed,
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

function fill(directory: string) {
  const ballast = join(directory, 'ballast');
  expect(() => writeFileSync(ballast, Buffer.alloc(9 * 2 ** 20))).toThrow('ENOSPC');
  return () => rmSync(ballast);
}

/** Panes run on through the outage, it is warned of once, and afterwards all is stored. */
async function rideOut(instance: Instance, client: Client, begin: () => () => void, during?) {
  const { events, next } = await recordEvents(client);
  const pane = await plainShell(client);
  await pane.write('seq 1000\n');
  await untilStored(instance, pane, '1000\r');
  const end = begin();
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
    rideOut(instance, client, () => {
      mustRun('mount', '-o', 'remount,ro', client.home.panes);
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
    await untilStored(instance, pane, 'END');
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
