import { expect } from 'vitest';
import { test } from '../../support/instance';
import { recordEvents, script } from '../../support/panes';
import { untilGone } from '../../support/processes';

test('after a crash a plain client closes, and one that reconnects gets a new sync', async ({
  instance,
  client,
}) => {
  const lasting = await instance.connect({ reconnect: true });
  const changes = [];
  lasting.onConnectionChange((connected) => changes.push(connected));
  const { events, next } = await recordEvents(lasting);
  const { pid } = lasting.backend;

  process.kill(pid, 'SIGSTOP');
  const cutOff = lasting.status();
  const unrepeatable = lasting.spawn({ program: 'cat' }).catch((error) => error.code);
  process.kill(pid, 'SIGKILL');
  await client.closed;
  expect((await cutOff).pid).toBe(lasting.backend.pid);
  expect(lasting.backend.pid).not.toBe(pid);
  expect(await unrepeatable).toBe('Disconnected');
  expect(changes).toEqual([false, true]);

  await script(lasting, 'cat');
  await next('created');
  expect(events.filter(({ type }) => type === 'sync')).toHaveLength(2);
});

test.for(['shutdown', 'SIGTERM'])(
  'a client that reconnects starts no backend after a %s',
  async (how, { instance, client }) => {
    const lasting = await instance.connect({ reconnect: true });
    if (how === 'shutdown') await client.shutdown();
    else process.kill(client.backend.pid, how);
    await lasting.closed;
    await untilGone(client.backend.pid);
    await expect(lasting.list()).rejects.toMatchObject({ code: 'Disconnected' });
    await expect(instance.connect({ start: false })).rejects.toMatchObject({
      code: 'BackendNotRunning',
    });
  },
);
