import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../support/instance';
import { linesOf, numbers, script } from '../support/panes';
import { isAlive } from '../support/processes';
import { Reference } from '../support/terminal/reference';

async function json(instance, ...args: string[]) {
  return JSON.parse((await instance.cli([...args, '--json'])).stdout);
}

test('new prints an id, and ls describes the pane', async ({ instance }) => {
  const cwd = join(instance.scratch, 'my café');
  mkdirSync(cwd);
  const options = ['--name', 'my job', '--cwd', '~/my café', '--cols', '100', '--rows', '30'];
  const made = await instance.cli([
    'new',
    ...options,
    '--',
    'sh',
    '-c',
    "printf '\\033]2;Hi\\aup'; exec cat",
  ]);
  expect(made).toEqual({ code: 0, stdout: expect.stringMatching(/^\w+\n$/), stderr: '' });
  await instance.cli(['wait', 'my job', '--for', 'up']);
  const pane = (await instance.connect()).pane('my job');
  await expect.poll(() => pane.info()).toMatchObject({ foreground: 'cat' });
  expect(await json(instance, 'ls')).toEqual([
    {
      id: made.stdout.trim(),
      name: 'my job',
      state: 'running',
      pid: expect.any(Number),
      exitCode: null,
      signal: null,
      cols: 100,
      rows: 30,
      cwd,
      title: 'Hi',
      clients: 0,
      attention: null,
      foreground: 'cat',
      commandLine: null,
      busy: true,
      lastOutputAt: expect.any(Number),
      progress: null,
      activity: null,
      programStatus: null,
      agent: null,
      resume: null,
      interrupted: null,
      workTree: null,
    },
  ]);
});

test("with no program, new starts the user's shell, and send types into it", async ({
  instance,
}) => {
  await instance.cli(['new', '--name', 'a'], { env: { SHELL: '/bin/sh' } });
  await instance.cli(['resize', 'a', '120', '40']);
  await instance.cli(['send', 'a', 'stty size', '--enter']);
  await instance.cli(['send', 'a'], { input: 'exit 7\n' });
  expect((await instance.cli(['wait', 'a'])).code).toBe(7);
  expect((await instance.cli(['read', 'a'])).stdout).toMatch(/40 120$/m);
});

test('read gives the screen, the history, or a replay', async ({ instance, client }) => {
  const pane = await script(client, "seq 50; printf '\\033[31m%0100d\\n' 0");
  await pane.wait();
  const read = async (...flags) => (await instance.cli(['read', pane.id, ...flags])).stdout;
  const all = [...numbers(1, 50), '0'.repeat(100)];
  expect(linesOf(await read())).toEqual(all.slice(-22));
  expect(linesOf(await read('--history'))).toEqual(all);
  const replayed = new Reference({ cols: 80, rows: 24 }).write(await read('--ansi'));
  expect(replayed.lines()).toEqual(all);
  expect(replayed.terminal.buffer.active.getLine(50).getCell(0).getFgColor()).toBe(1);
});

test('wait gives 124 when time runs out, and 128+N after a signal', async ({
  instance,
  client,
}) => {
  const { id } = await client.spawn({ program: 'sleep', args: ['100'] });
  expect((await instance.cli(['wait', id, '--timeout', '0.1'])).code).toBe(124);
  expect((await instance.cli(['signal', id, 'int', '--target', 'process'])).code).toBe(0);
  expect((await instance.cli(['wait', id])).code).toBe(130);
  expect((await instance.cli(['wait', id, '--timeout', '0'])).code).toBe(130);
  expect(await instance.cli(['send', id, 'x'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has finished'),
  });
  expect([
    (await instance.cli(['close', id])).code,
    (await instance.cli(['close', id])).code,
  ]).toEqual([0, 0]);
});

test.for([
  [2, 'unknown command', ['bogus']],
  [2, 'missing required argument', ['read']],
  [2, 'put -- before it', ['send', 'a', '- item']],
  [2, 'quotes around text', ['send', 'a', 'two', 'words']],
  [2, "'--screen' needs '--for'", ['wait', 'a', '--screen']],
  [2, 'the pane that a command runs in', ['new', '--name', '.']],
  [1, 'No shell reads it', ['new', '--', 'ls -l /tmp']],
  [2, 'from 1 to 32767', ['new', '--cols', 'wide']],
  [2, 'NAME=VALUE', ['new', '--env', 'NOVALUE']],
  [2, 'at most 256', ['new', '--name', 'x'.repeat(300)]],
  [2, 'no signal "loud"', ['signal', 'a', 'loud']],
  [2, 'number of seconds', ['wait', 'a', '--timeout', 'soon']],
  [1, 'not found on PATH', ['new', '--', 'zssh']],
  [1, 'no such directory', ['new', '--cwd', 'nowhere']],
  [1, 'No pane has the id or name "nobody"', ['close', 'nobody']],
])('a mistake exits with %i and says "%s"', async ([code, cause, args], { instance }) => {
  expect(await instance.cli(args)).toEqual({
    code,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^everpane: [^]*${cause}`)),
  });
});

test('a name that two panes share is refused, with their ids', async ({ instance, client }) => {
  const first = await script(client, 'cat', { name: 'twin', cwd: instance.scratch });
  const second = await instance.cli(['new', '--name', 'twin', '--', 'cat']);
  const stderr = expect.stringContaining(`${first.id}, ${second.stdout.trim()}`);
  expect(second).toMatchObject({ code: 0, stderr });
  expect(await instance.cli(['close', 'twin'])).toMatchObject({ code: 1, stderr });
});

test('a name stays text in a listing and in an error', async ({ instance, client }) => {
  await script(client, 'cat', { name: 'a\x1b[2J\nb' });
  expect((await instance.cli(['ls'])).stdout).toContain('a\\x1b[2J\\x0ab');
  expect((await instance.cli(['read', '\x1b[2J'])).stderr).toContain('"\\x1b[2J"');
});

test('status starts nothing, and shutdown needs force while a pane runs', async ({ instance }) => {
  const stopped = {
    running: false,
    pid: null,
    keeperPid: null,
    version: null,
    socket: null,
    livePanes: 0,
  };
  expect(await json(instance, 'status')).toEqual(stopped);
  expect((await instance.cli(['shutdown'])).code).toBe(0);
  expect(existsSync(instance.home)).toBe(false);

  await instance.cli(['new', '--name', 'server', '--', 'cat']);
  const [status, [pane]] = [await json(instance, 'status'), await json(instance, 'ls')];
  expect(status).toMatchObject({
    running: true,
    livePanes: 1,
    version: expect.stringMatching(/^\d/),
  });
  expect(existsSync(status.socket)).toBe(true);
  expect(await instance.cli(['shutdown'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('server'),
  });
  expect((await instance.cli(['shutdown', '--force'])).code).toBe(0);
  expect([isAlive(status.pid), isAlive(pane.pid)]).toEqual([false, false]);
  expect(await json(instance, 'status')).toEqual(stopped);
});

test('shutdown and status succeed while another client stops the backend', async ({
  instance,
  client,
}) => {
  const commands = ['shutdown', 'status', 'shutdown', 'shutdown'];
  const results = await Promise.all(commands.map((command) => instance.cli([command])));
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(commands.map(() => [0, '']));
  await client.closed;
});
