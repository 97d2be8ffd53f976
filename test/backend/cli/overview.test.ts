import { spawnSync } from 'node:child_process';
import { LIMITS } from 'everpane';
import { expect } from 'vitest';
import { script } from '../../support/panes';
import { crash } from '../keeper/support';
import { userShell, writeHome } from './shells';
import { DETACH, test } from './terminals';

test('ls at a terminal says what each pane is doing, and fits its width', async ({
  instance,
  client,
  terminal,
}) => {
  const pane = await userShell(instance, client, 'bash', { name: '漢字'.repeat(30) });
  await pane.waitForPrompt();
  await pane.write(String.raw`printf '\033]2;my title\007\033]9;4;1;42\007up\n'; sleep 60` + '\r');
  await pane.waitFor(/^up$/);
  const [wide, narrow] = await Promise.all(
    [300, 40].map(async (cols) => {
      const outer = await terminal('everpane ls', { size: { cols, rows: 3 } });
      await outer.wait();
      return outer;
    }),
  );
  expect(await wide.screen()).toMatch(/ running +\d+s +42% +printf .* sleep 60 +my title +~$/m);
  // With a wrapped row, the heading would have scrolled off.
  expect(await narrow.screen()).toMatch(
    new RegExp(`^ID +NAME +STATE.*\\n${pane.id} +漢.*… +running`),
  );
  expect((await instance.cli(['ls'])).stdout).toMatch(
    /^ID +NAME +STATE +PROGRAM +SIZE +CLIENTS +DIRECTORY +ATTENTION\n/,
  );
});

test('the menu is live, is returned to, and passes on calls for attention, at 40 columns', async ({
  client,
  terminal,
}) => {
  const first = await script(client, 'echo in first; cat', { name: 'first' });
  const second = await script(client, 'echo in second; read _; exit 3', { name: 'second' });
  const outer = await terminal('everpane attach --menu; echo "left $?"', {
    size: { cols: 40, rows: 12 },
  });
  const shows = (pattern: RegExp) => expect.poll(() => outer.screen()).toMatch(pattern);
  await shows(/^>1 +first +running.*\n 2 +second /);
  await outer.write('\r');
  await shows(/^in first/);

  await second.notify('needs you');
  await expect
    .poll(async () => (await outer.info()).attention?.message)
    .toBe('Everpane: second: needs you');
  await outer.write(DETACH);
  await shows(/^ 1! second .*\n>2 +first /);
  await outer.write('\x1b[A');
  await shows(/^>1! second [^]*^needs you$/m);
  await outer.write('\r');
  await shows(/^in second/);
  await outer.write('\r');
  await shows(/status 3/);
  await outer.write(' ');
  await shows(/^>2 +second +exited[^]*r revive/m);
  await first.update({ name: 'the-agent-one' });
  await first.write('\x1b]9;4;1;42\x07\r');
  await expect.poll(async () => (await first.info()).progress).toBeTruthy();
  await outer.write('k');
  await shows(/^>1 +the-agent-one +running +\d+s +\S/);
  await outer.write('q');
  expect(await outer.waitFor(/left/)).toBe('left 0');
  expect(await first.info()).toMatchObject({ state: 'running', clients: 0 });
});

test('text watches count against the limit on a connection, until they end', async ({ client }) => {
  const pane = await script(client, 'echo ready; cat');
  const stop = new AbortController();
  const watches = Array.from({ length: LIMITS.channels }, () =>
    pane.waitFor(/never/, { signal: AbortSignal.any([stop.signal]) }).catch(({ code }) => code),
  );
  await expect(pane.waitFor(/ready/)).rejects.toMatchObject({ code: 'LimitExceeded' });
  stop.abort();
  expect(new Set(await Promise.all(watches))).toEqual(new Set(['Cancelled']));
  expect(await pane.waitFor(/ready/)).toBe('ready');
});

test('ten of new --ensure at once give one pane, which restart and set keep', async ({
  instance,
  client,
}) => {
  const args = [
    'new',
    '--ensure',
    '--name',
    'web',
    '--env',
    'PORT=81',
    '--',
    'sh',
    '-c',
    'echo "on $PORT $$"; cat',
  ];
  const results = await Promise.all(Array.from({ length: 10 }, () => instance.cli(args)));
  const [{ id, pid }, ...others] = await client.list();
  expect([new Set(results.map(({ stdout }) => stdout)), others]).toEqual([
    new Set([`${id}\n`]),
    [],
  ]);
  const pane = client.pane(id);
  await pane.waitFor(/^on/);
  const again = pane.waitFor(/^on/, { from: 'now' });
  expect((await instance.cli(['restart', 'web'])).stdout).toBe(`${id}\n`);
  expect(await again).toBe(`on 81 ${(await pane.info()).pid}`);
  expect(await pane.history()).toContain(`on 81 ${pid}`);

  await instance.cli(['set', 'web', '--name', 'api', '--activity', 'done', '--resume', 'make']);
  expect(await pane.info()).toMatchObject({ name: 'api', activity: 'done', resume: 'make' });
  await instance.cli(['set', 'api', '--name', '', '--activity', 'none', '--resume', '']);
  expect(await pane.info()).toMatchObject({ name: null, activity: null, resume: null });
});

test("env brings in the login of whoever acted last, in the shell's syntax, and stores none of it", async ({
  instance,
  client,
  terminal,
}) => {
  const env = { DISPLAY: ':0', WAYLAND_DISPLAY: 'dead' };
  const [bash, fish] = await Promise.all(
    ['bash', 'fish'].map((name) => userShell(instance, client, name, { name, env })),
  );
  expect((await bash.run('everpane env')).output).toBe('');
  const DISPLAY = "it's $(new):10";
  const outer = await terminal('everpane attach bash; everpane attach fish', {
    env: { DISPLAY, WAYLAND_DISPLAY: null },
  });
  for (const pane of [bash, fish]) {
    await expect.poll(async () => (await pane.sessionVariables()).DISPLAY).toBe(DISPLAY);
    await pane.waitForPrompt();
    await expect.poll(() => outer.screen()).toBe(await pane.screen());
    await outer.write(DETACH);
  }
  await outer.wait();
  await crash(instance, client);
  const show = 'printenv DISPLAY WAYLAND_DISPLAY > shown; cmp shown expected';
  writeHome(instance, { expected: `${DISPLAY}\n` });
  for (const [name, load] of [
    ['bash', 'eval "$(everpane env)"'],
    ['fish', 'everpane env | source'],
  ])
    expect(await instance.cli(['run', name, `${load}; ${show}`])).toMatchObject({ code: 0 });
  await instance.cli(['shutdown', '--force']);
  expect(spawnSync('grep', ['-rlF', '(new)', client.home.panes, client.home.log]).status).toBe(1);
});
