import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished } from 'vitest';
import { RELAY_CHANNEL } from '../../../src/host/processes/relay';
import { test } from '../../support/instance';
import { cutPower, untilGone } from '../../support/processes';

function observe(channel: string, listener) {
  subscribe(channel, listener);
  onTestFinished(() => void unsubscribe(channel, listener));
}

test('a backend that comes up while the dead one is being dialled is not launched twice', async ({
  instance,
  client,
}) => {
  const { pid, keeperPid } = client.backend;
  cutPower(client);
  await Promise.all([pid, keeperPid].map(untilGone));

  const children = [];
  const launches = () =>
    children.filter(({ spawnargs }) => spawnargs.some((word) => word.endsWith('keeper.js')));
  observe('child_process', ({ process }) => children.push(process));
  // Once a launch is under way, a dial lasts until that launch has seen the new record and let go.
  observe('net.client.socket', ({ socket }) => {
    if (launches().length !== 1) return;
    const connect = socket.connect.bind(socket);
    const channel = launches()[0].stdio[RELAY_CHANNEL];
    if (!channel.destroyed)
      socket.connect = (...args) => {
        channel.once('close', () => connect(...args));
        return socket;
      };
  });
  await instance.connect();
  expect(launches().length).toBe(1);
});
