import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { KEEPER_DESCRIPTOR } from '../../../src/keeper/protocol';
import { FrameKind, encodeFrame } from '../../../src/protocol/frames';
import { DIST, type Instance, test } from '../../support/instance';
import { Viewer } from '../../support/viewer';
import { Raw, control } from '../../support/raw';
import { eventually, printed } from './support';

const frame = (kind: FrameKind, body: string, channel = 1) =>
  encodeFrame(kind, channel, Buffer.from(body));

test.concurrent(
  'a malformed message costs only its own connection',
  async ({ client, instance }) => {
    const pane = await printed(client, 'true');
    const bystander = await Viewer.drive(pane, 80, 24);
    const malformed = [
      Buffer.from('GET /hunter2 HTTP/1.1\r\n\r\n'),
      frame(FrameKind.control, '{"hunter2', 0),
      frame(FrameKind.control, '["hunter2"]', 0),
      frame(FrameKind.control, 'null', 0),
      control({ id: 1, method: 7 }),
      control({ id: 1, method: 'list', params: 'hunter2' }),
      control({ method: '$/cancelRequest' }),
      frame(FrameKind.ack, 'x'),
      frame(FrameKind.notice, 'hunter2'),
      frame(FrameKind.notice, '{"type":"update","looking":"hunter2"}'),
    ];
    for (const bytes of malformed) {
      const raw = await Raw.greeted(instance.home);
      await raw.call('attach', { pane: pane.id, channel: 1 });
      raw.socket.write(bytes);
      await raw.closed;
    }
    bystander.attachment.write('unharmed\n');
    await bystander.shows(/unharmed/);
    await eventually(async () => (await pane.info()).clients).toBe(1);
    expect(readFileSync(client.home.log, 'utf8')).not.toMatch(/hunter2|uncaught/);
  },
);

test.concurrent(
  'a wrong request gets an error, and keeps its connection',
  async ({ client, instance }) => {
    const raw = await Raw.greeted(instance.home);
    expect(await raw.call('constructor')).toMatchObject({ error: { code: -32601 } });
    expect(await raw.call('spawn', { program: 7 })).toMatchObject({
      error: { data: { code: 'InvalidArgument' } },
    });
    expect(await raw.call('status', { later: true })).toMatchObject({
      result: { pid: client.backend.pid },
    });
    raw.socket.destroy();
  },
);

/** Makes Node throw when it is to write one word to a PTY, or another to a client. */
const sabotage = (owner: string, name: string, at: number, word: string) => `{
  const real = ${owner}.${name};
  ${owner}.${name} = function (...args) {
    const isToKeeper = this?._handle?.fd === ${KEEPER_DESCRIPTOR};
    if (!isToKeeper && String(args[${at}]).includes('${word}'))
      throw new TypeError('Cannot write ' + args[${at}]);
    return real.apply(this, args);
  };
}`;
const SABOTAGE = {
  'keeper.js': sabotage("require('fs')", 'writeSync', 1, 'bad-input'),
  'backend.js': sabotage("require('net').Socket.prototype", 'write', 0, 'bad-output'),
};

async function faultyBackend(instance: Instance) {
  const dist = join(instance.scratch, 'dist');
  cpSync(DIST, dist, { recursive: true });
  for (const [name, prelude] of Object.entries(SABOTAGE)) {
    const file = join(dist, name);
    writeFileSync(file, prelude + readFileSync(file, 'utf8').replace(/^#!.*/, ''));
  }
  await instance.cli(['ls'], { dist });
  return instance.connect();
}

test.concurrent("an exception in one pane's handling harms no other", async ({ instance }) => {
  const client = await faultyBackend(instance);
  const log = () => readFileSync(client.home.log, 'utf8');
  const [faulty, other] = await Promise.all([1, 2].map(() => printed(client, 'stty -echo')));
  const bystander = await Viewer.drive(other, 80, 24);

  await expect(faulty.write('bad-input\n')).rejects.toMatchObject({ code: 'Internal' });
  await faulty.write('input works again\n');
  await faulty.waitFor(/input works again/);

  // A follower is painted from a timer, where no caller is there to catch anything.
  const follower = await Viewer.attach(faulty, { size: { cols: 50, rows: 10 } });
  await faulty.write('bad-output\n');
  await eventually(log).toMatch(/uncaught: TypeError at /);
  follower.attachment.detach();
  await faulty.clear();
  await Viewer.attach(faulty);
  await faulty.write('bad-output\n');
  await eventually(log).toMatch(new RegExp(`pane ${faulty.id}: output: TypeError at `));

  bystander.attachment.write('unharmed\n');
  await bystander.shows(/unharmed/);
  expect((await client.status()).livePanes).toBe(2);
  expect(log()).not.toContain('bad-');
});
