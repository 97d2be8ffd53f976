import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST, test } from '../../support/instance';
import { cutPower, untilGone } from '../../support/processes';
import { scriptFile, start } from './programs';

test('the command line starts, feeds, reads and ends a pane', async ({ instance }) => {
  instance.home = join(instance.scratch, "José's state & more");
  const script = scriptFile(
    instance,
    `keyboard().once('data', (line) => { say('got ' + String(line).trim()); process.exit(3) }); say('ready')`,
  );
  const made = await instance.cli(['new', '--name', 'echo', '--', process.execPath, script]);
  expect(made).toMatchObject({ code: 0, stderr: '' });
  await (await instance.connect()).pane('echo').waitFor(/ready/);
  await instance.cli(['send', 'echo', 'hello', '--enter']);
  expect((await instance.cli(['wait', 'echo'])).code).toBe(3);
  expect((await instance.cli(['read', 'echo'])).stdout).toContain('got hello');
  expect((await instance.cli(['shutdown'])).code).toBe(0);
  expect(JSON.parse((await instance.cli(['status', '--json'])).stdout).running).toBe(false);
});

test('clients that start at once get one backend', async ({ instance }) => {
  const clients = await Promise.all([1, 2, 3].map(() => instance.connect()));
  expect(new Set(clients.map(({ backend }) => backend.pid)).size).toBe(1);
  const pane = await start(instance, 'stay()');
  await pane.waitFor(/ready/);
  for (const client of clients) expect(await client.list()).toMatchObject([{ id: pane.id }]);
});

test('a connection that proves nothing is sent nothing', async ({ instance, client }) => {
  await start(instance, 'stay()');
  const socket = connect(client.backend.socket).on('error', () => {});
  await once(socket, 'connect');
  const received: Buffer[] = [];
  socket.on('data', (chunk) => received.push(chunk)).write(Buffer.alloc(64, 0xff));
  await new Promise((resolve) => socket.once('close', resolve));
  expect(received).toEqual([]);
  expect(await client.list()).toHaveLength(1);
});

test('panes outlive the build that started them, and unused copies go', async ({ instance }) => {
  const dist = join(instance.scratch, 'extension');
  cpSync(DIST, dist, { recursive: true });
  // Unpacking a .vsix may drop the run bit, without which no pane starts on macOS.
  for (const arch of ['x64', 'arm64'])
    chmodSync(join(dist, `prebuilds/darwin-${arch}/spawn-helper`), 0o644);
  const build = JSON.parse(readFileSync(join(dist, 'build.json'), 'utf8'));
  writeFileSync(join(dist, 'build.json'), JSON.stringify({ ...build, id: 'older', builtAt: 1 }));
  const runtimes = join(instance.home, 'builds');
  mkdirSync(join(runtimes, 'unused'), { recursive: true, mode: 0o700 });
  const args = ['new', '--', process.execPath, scriptFile(instance, 'stay()')];
  const id = (await instance.cli(args, { dist })).stdout.trim();
  rmSync(dist, { recursive: true });

  const client = await instance.connect();
  expect((await client.pane(id).info()).state).toBe('running');
  expect(await (await start(instance, 'stay()')).waitFor(/ready/)).toMatch(/ready/);
  expect(readdirSync(runtimes)).toContain('older');
  expect(readdirSync(runtimes)).not.toContain('unused');
});

test('a pane is lost with its backend, and can be revived after a crash too', async ({
  instance,
  client,
}) => {
  const pane = await start(instance, `say('from before'); stay()`);
  await pane.waitFor(/ready/);
  const { pid } = await pane.info();
  await client.shutdown({ force: true });
  await untilGone(pid);
  const second = await instance.connect();
  cutPower(second);
  await untilGone(second.backend.pid);

  const again = (await instance.connect()).pane(pane.id);
  expect((await again.info()).state).toBe('lost');
  await again.revive({ program: process.execPath, args: [scriptFile(instance, `say('anew')`)] });
  await again.wait();
  expect(await again.history()).toMatch(/from before[^]*new shell[^]*anew/);
});
