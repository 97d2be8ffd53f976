import { expect } from 'vitest';
import { test } from '../support/shared-backend';
import { nodeScript, plainShell, script } from '../support/panes';
import { isAlive, untilGone } from '../support/processes';

async function shellWithJob(client) {
  const pane = await plainShell(client);
  await pane.write(`sh -c 'echo job $$; exec sleep 100'\r`);
  return { pane, job: Number((await pane.waitFor(/^job \d+/)).slice(4)) };
}

test.for([
  ['interrupt', 130],
  ['terminate', 143],
  ['kill', 137],
  ['hangup', 129],
])(
  "%s ends one pane's job, and neither its shell nor another pane's job",
  async ([verb, status], { client }) => {
    const [mine, other] = [await shellWithJob(client), await shellWithJob(client)];
    await mine.pane[verb]();
    await untilGone(mine.job);
    await mine.pane.write('echo status $?\r');
    expect(await mine.pane.waitFor(/^status \d+/)).toBe(`status ${status}`);
    expect(isAlive(other.job)).toBe(true);
  },
);

test('Ctrl+C is only a byte, which the kernel turns into an interrupt', async ({ client }) => {
  const { pane, job } = await shellWithJob(client);
  await pane.write('\x03');
  await untilGone(job);
  expect((await pane.info()).state).toBe('running');
});

test("a signal for the pane's own process passes over its job", async ({ client }) => {
  const { pane } = await shellWithJob(client);
  await pane.kill({ target: 'process' });
  expect(await pane.wait()).toEqual({ exitCode: null, signal: 'SIGKILL' });
});

test('a signal can be named as people write it', async ({ client }) => {
  // A shell would put off its trap for a signal that comes just before it blocks in `read`.
  const pane = await nodeScript(
    client,
    `let n = 0; process.on('SIGUSR1', () => console.log('got ' + ++n));
     console.log('ready'); setInterval(() => {}, 1000);`,
  );
  await pane.waitFor(/ready/);
  for (const [index, name] of ['SIGUSR1', 'usr1', 'Usr1'].entries()) {
    await pane.signal(name);
    await pane.waitFor(new RegExp(`got ${index + 1}`));
  }
  await expect(pane.signal('loud')).rejects.toThrow('There is no signal "loud"');
  await pane.signal('9');
  expect((await pane.wait()).signal).toBe('SIGKILL');
});

test('a signal sent the moment after a spawn reaches that program', async ({ client }) => {
  for (let round = 0; round < 20; round++) {
    const pane = await client.spawn({ program: 'sleep', args: ['100'] });
    await pane.terminate();
    expect((await pane.wait()).signal).toBe('SIGTERM');
  }
});

test('a pane tells its foreground program, and whether it is busy', async ({ client }) => {
  const { pane } = await shellWithJob(client);
  await expect.poll(() => pane.info()).toMatchObject({ foreground: 'sleep', busy: true });
  await pane.interrupt();
  await expect.poll(() => pane.info()).toMatchObject({ foreground: 'bash', busy: false });
  expect((await (await script(client, 'read x')).info()).busy).toBe(true);
});
