import { spawnSync } from 'node:child_process';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Instance, test } from '../support/instance';
import { script } from '../support/panes';
import { isAlive, untilGone } from '../support/processes';

const QUICK_IDLE = { env: { EVERPANE_IDLE_SECONDS: '0.3' } };

async function backendPid(instance) {
  return JSON.parse((await instance.cli(['status', '--json'])).stdout).pid;
}

test('a pane outlives the client that started the backend, and its whole process group', async ({
  instance,
}) => {
  const launcher = instance.startCli(['events']);
  await expect.poll(() => backendPid(instance)).not.toBeNull();
  const client = await instance.connect({ start: false });
  const pane = await script(client, 'read x; echo "still $x"');
  const groupOf = (pid) =>
    spawnSync('ps', ['-o', 'pgid=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  expect(groupOf(client.backend.pid)).toBe(String(client.backend.pid));
  launcher.kill('SIGKILL');
  process.kill(client.backend.pid, 'SIGHUP');
  await pane.write('here\r');
  expect(await pane.waitFor(/still/)).toBe('still here');
});

test('an idle backend exits, and its finished panes are there for the next', async ({
  instance,
}) => {
  await instance.cli(
    ['new', '--name', 'job', '--', 'sh', '-c', 'read x; echo result; exit 5'],
    QUICK_IDLE,
  );
  const pid = await backendPid(instance);
  await instance.cli(['send', 'job', '', '--enter']);
  await untilGone(pid);
  expect(await instance.cli(['wait', 'job'])).toMatchObject({ code: 5 });
  expect((await instance.cli(['read', 'job'])).stdout).toBe('\nresult\n');
});

test('a backend stays while it has a running pane, a client, or a pane only in memory', async ({
  instance,
}) => {
  const [withClient, inMemory, idle] = [new Instance(), new Instance(), new Instance()];
  try {
    const pids = [];
    const clients = [];
    for (const each of [instance, withClient, inMemory, idle]) {
      await each.cli(['new', '--name', 'job', '--', 'cat'], QUICK_IDLE);
      clients.push(await each.connect());
      pids.push(clients.at(-1).backend.pid);
    }
    await clients[2].configure({ persist: false });
    for (const client of clients.slice(1)) {
      await client.pane('job').kill();
      await client.pane('job').wait();
    }
    for (const index of [0, 2, 3]) clients[index].disconnect();
    // The one with nothing to hold it became idle last, so the others have had their chance to exit.
    await untilGone(pids[3]);
    expect(pids.map(isAlive)).toEqual([true, true, true, false]);
  } finally {
    await Promise.all([withClient, inMemory, idle].map((each) => each.dispose()));
  }
});

test('a state directory of any length works, and is made private', async ({ instance }) => {
  instance.home = join(instance.scratch, 'très long '.repeat(20));
  mkdirSync(instance.home, { mode: 0o755 });
  const client = await instance.connect();
  expect(await (await script(client, 'exit 3')).wait()).toMatchObject({ exitCode: 3 });
  expect(Buffer.byteLength(client.backend.socket)).toBeLessThan(104);
  expect(statSync(instance.home).mode & 0o777).toBe(0o700);
});
