import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { linesOf, numbers, script } from '../../support/panes';
import { cutPower } from '../../support/processes';
import { Viewer } from '../../support/viewer';
import { crash, crashAfter } from '../keeper/support';
import { userShell } from './shells';
import { DETACH, started, test } from './terminals';

test('an attach carries on through crashes, with each line and each key once', async ({
  instance,
  client,
  terminal,
}) => {
  const source = `stty -echo; seq 100; until [ -e go ]; do sleep 0.02; done; seq 101 200; touch printed
    read a; seq 201 300; echo "typed $a"; cat`;
  await script(client, source, { name: 'p', cwd: instance.scratch });
  const outer = await terminal('everpane attach p');
  await outer.waitFor(/^100$/);
  await outer.write('one');
  client = await crashAfter(instance, client, async () => {
    writeFileSync(join(instance.scratch, 'go'), '');
    await expect.poll(() => existsSync(join(instance.scratch, 'printed'))).toBe(true);
    await outer.write(' two');
  });
  await outer.waitFor(/^200$/);
  await crash(instance, client);
  await outer.write(' three\r');
  expect(await outer.waitFor(/typed/)).toBe('typed one two three');
  await outer.write(DETACH);
  expect((await outer.wait()).exitCode).toBe(0);
  expect(linesOf(await outer.history()).filter((line) => /^\d+$/.test(line))).toEqual(
    numbers(1, 300),
  );
  expect(await outer.screen()).not.toContain('not delivered');
});

test('wait, read --follow and events carry on through a restart of the backend', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'stty -echo; echo 1; read _; seq 2 99; exit 5', { name: 'p' });
  const [exit, text, follow, events] = [
    ['wait', 'p'],
    ['wait', 'p', '--for', '^50$', '--screen'],
    ['read', 'p', '--follow'],
    ['events'],
  ].map((args) => started(instance, args));
  await expect.poll(async () => (await client.status()).connections).toBe(5);
  await expect.poll(() => follow.stdout).toBe('1\n');
  let cols = 50;
  await expect
    .poll(() => pane.resize({ cols: cols++, rows: 9 }).then(() => events.stdout))
    .not.toBe('');

  expect((await instance.cli(['restart-backend'])).code).toBe(0);
  const status = JSON.parse((await instance.cli(['status', '--json'])).stdout);
  expect(status.keeperPid).toBe(client.backend.keeperPid);
  expect(status.pid).not.toBe(client.backend.pid);
  await expect.poll(() => events.stdout).toContain('{"type":"missed"}');
  await instance.cli(['send', 'p', '--enter']);
  expect(await Promise.all([exit.exit, text.exit, follow.exit])).toEqual([5, 0, 0]);
  expect([text.stdout, linesOf(follow.stdout)]).toEqual(['50\n', numbers(1, 99)]);
  await instance.cli(['shutdown']);
  expect(await events.exit).toBe(0);
});

test.for(['during the break', 'after it'])(
  'run types its command once, and has its result if that ends %s',
  async (when, { instance, client }) => {
    const pane = await userShell(instance, client, 'bash');
    const file = (name: string) => join(instance.scratch, name);
    const source =
      'echo ran >> runs; echo 1; until [ -e go ]; do sleep 0.02; done; seq 2 99; printf end; touch ended; exit 4';
    const run = started(instance, ['run', pane.id, '--stream', '--', 'sh', '-c', source]);
    await expect.poll(() => run.stdout).toBe('1\n');
    const finish = async () => {
      writeFileSync(file('go'), '');
      await expect.poll(() => existsSync(file('ended'))).toBe(true);
    };
    const next = await crashAfter(instance, client, when === 'after it' ? async () => {} : finish);
    if (when === 'after it')
      await expect.poll(() => next.status()).toMatchObject({ connections: 2 });
    await finish();
    expect(await run.exit).toBe(4);
    expect(run.stdout).toBe([...numbers(1, 99), 'end'].join('\n'));
    expect(readFileSync(file('runs'), 'utf8')).toBe('ran\n');
  },
);

test('a write that a crash cuts off arrives exactly once', async ({ instance, client }) => {
  const source =
    'stty raw -echo; echo ready; head -c1 > first; until [ -e go ]; do sleep 0.02; done; cat > rest';
  const { id } = await script(client, source, { cwd: instance.scratch });
  const pane = (await instance.connect({ reconnect: true })).pane(id);
  const read = (name: string) =>
    existsSync(join(instance.scratch, name))
      ? readFileSync(join(instance.scratch, name), 'utf8')
      : '';
  await pane.waitFor(/ready/);
  const text = numbers(1, 30_000).join(' ');
  const passedOn = pane.write(text);
  await expect.poll(() => read('first')).toBe('1');
  let neverSeen;
  await crashAfter(instance, client, async () => {
    neverSeen = pane.write('!');
    writeFileSync(join(instance.scratch, 'go'), '');
  });
  await Promise.all([passedOn, neverSeen, pane.write('.')]);
  await expect.poll(() => read('rest').endsWith('.')).toBe(true);
  expect(read('first') + read('rest')).toBe(`${text}!.`);
});

test('after a crash, run still refuses a prompt at which something is typed', async ({
  instance,
  client,
}) => {
  const pane = await userShell(instance, client, 'bash');
  await pane.waitForPrompt();
  await pane.write('rm -r half');
  await pane.waitFor(/half/);
  const next = await crash(instance, client);
  await expect(next.pane(pane.id).run('true')).rejects.toMatchObject({ code: 'PaneBusy' });
});

test('input typed during a break reaches a restarted program, and is reported if the keeper has died', async ({
  instance,
  client,
}) => {
  const { id } = await script(client, 'stty -echo; echo ready; sed -u "s/^/got /"');
  const lasting = await instance.connect({ reconnect: true });
  const pane = lasting.pane(id);
  const viewer = await Viewer.drive(pane, 80, 24);
  await pane.restart();
  client = await crashAfter(instance, client, async () => viewer.attachment.write('one\r'));
  await viewer.shows(/^got one/);

  lasting.onConnectionChange((connected) => connected || viewer.attachment.write('two\r'));
  cutPower(client);
  await viewer.done;
  const told = viewer.notices.filter(({ type }) => type === 'inputFailed' || type === 'end');
  expect(told).toMatchObject([{ type: 'inputFailed' }, { type: 'end' }]);
});
