import { chmodSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { installCommand } from 'everpane';
import { expect, onTestFinished, vi } from 'vitest';
import { test } from '../../support/instance';
import { script } from '../../support/panes';
import { userShell, writeHome } from './shells';

test('wait --for sees past and future lines, and fails when none can come', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'echo early; seq 99; read _; echo "port 80"; seq 50000');
  const wait = (...args: string[]) => instance.cli(['wait', pane.id, '--for', ...args]);
  await pane.waitFor(/^99$/);
  expect(await wait('^ear')).toMatchObject({ code: 0, stdout: 'early\n' });
  expect((await wait('^ear', '--screen', '--timeout', '0.1')).code).toBe(124);
  expect((await wait('(')).code).toBe(2);
  // The line has long left the history by the time that the pane finishes.
  const coming = pane.waitFor(/port \d+/);
  await pane.write('\r');
  expect(await coming).toBe('port 80');
  expect(await wait('never')).toMatchObject({ code: 1, stderr: expect.stringMatching(/finished/) });
});

test('a pathological pattern fails by itself, and the backend goes on', async ({
  instance,
  client,
}) => {
  const pane = await script(client, `echo ${'a'.repeat(60)}b; cat`);
  await pane.waitFor(/b$/);
  const waiting = instance.cli(['wait', pane.id, '--for', '^(a+)+$']);
  await pane.write('alive\r');
  await pane.waitFor(/alive/);
  expect(await waiting).toMatchObject({ code: 1, stderr: expect.stringMatching(/pattern/) });
});

test("events tells a pane's whole life, as lines of JSON", async ({ instance, client }) => {
  const events = [];
  createInterface(instance.startCli(['events']).stdout).on('line', (line) =>
    events.push(JSON.parse(line)),
  );
  // It prints nothing until something happens, so something has to happen until it does.
  const other = await script(client, 'cat');
  let cols = 10;
  await expect
    .poll(() => other.resize({ cols: cols++, rows: 5 }).then(() => events.length))
    .toBeGreaterThan(0);

  const pane = await userShell(instance, client, 'bash', { name: 'work' });
  await pane.resize({ cols: 100, rows: 30 });
  await pane.run(String.raw`printf "\033]2;busy\007"; false`);
  await pane.notify('look');
  await pane.run('exit 3');
  await pane.close();
  await expect.poll(() => events.at(-1).type).toBe('closed');
  expect(events.filter(({ id }) => id === pane.id)).toEqual(
    expect.arrayContaining(
      [
        { type: 'created', name: 'work', state: 'running' },
        { type: 'resized', cols: 100, rows: 30 },
        { type: 'title', title: 'busy' },
        { type: 'commandFinished', commandLine: expect.stringMatching(/false$/), exitCode: 1 },
        { type: 'attention', attention: expect.objectContaining({ message: 'look' }) },
        { type: 'exited', exitCode: 3 },
        { type: 'closed' },
      ].map((event) => expect.objectContaining(event)),
    ),
  );
});

test('in a pane with no Node on PATH, everpane knows the pane and its workspace', async ({
  instance,
  client,
}) => {
  const pane = await client.spawn({
    program: '/bin/sh',
    args: ['-c', 'command -v node; everpane new -- /bin/cat && everpane resize . 99 9'],
    env: { PATH: instance.scratch },
    workspace: 'file:///project',
  });
  expect((await pane.wait()).exitCode).toBe(0);
  const [, child] = await client.list();
  expect(await pane.screen()).toBe(`${child.id}\n`);
  expect(child).toMatchObject({ workspace: 'file:///project', parent: pane.id });
  expect(await pane.info()).toMatchObject({ cols: 99, rows: 9 });
  expect((await instance.cli(['read', '.'])).stderr).toContain('not running inside a pane');
});

function installer(instance) {
  vi.stubEnv('HOME', instance.scratch);
  onTestFinished(() => void vi.unstubAllEnvs());
  return (searchPath: string, home = instance.home) => installCommand({ home, searchPath });
}

test('the installed command works with no Node, and says if it is not on PATH', ({ instance }) => {
  const install = installer(instance);
  const path = join(instance.scratch, '.local/bin/everpane');
  expect(install('/usr/bin')).toEqual({ path, advice: expect.stringContaining('export PATH=') });
  expect(install('/usr/bin:~/.local/bin/')).toEqual({ path, advice: null });
  expect(install('~/bin').path).toBe(join(instance.scratch, 'bin/everpane'));
  const env = { ...instance.env, PATH: '' };
  expect(execFileSync(path, ['status'], { env, encoding: 'utf8' })).toContain('No backend');

  install('', join(instance.scratch, 'other'));
  expect(readlinkSync(path)).toBe(join(instance.scratch, 'other/bin/everpane'));
});

test("installing never replaces someone else's file or link", ({ instance }) => {
  const install = installer(instance);
  writeHome(instance, { '.local/bin/everpane': 'mine', 'bin/.keep': '' });
  const [file, link] = ['.local/bin', 'bin'].map((name) =>
    join(instance.scratch, name, 'everpane'),
  );
  chmodSync(file, 0o755);
  symlinkSync(file, link);
  for (const searchPath of ['', '~/bin']) expect(() => install(searchPath)).toThrow(/left alone/);
  expect([readFileSync(file, 'utf8'), readlinkSync(link)]).toEqual(['mine', file]);
});
