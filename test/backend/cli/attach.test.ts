import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { childrenOf } from '../../support/processes';
import { DETACH, test } from './terminals';

const sizeOf = async (pane) => pane.info().then(({ cols, rows }) => `${cols}x${rows}`);
const clientsOf = async (pane) => (await pane.info()).clients;

/** A pane that shows each byte that it is sent. */
async function rawEcho(client) {
  const pane = await script(client, 'stty raw -echo; echo ready; exec cat -v', { name: 'raw' });
  await pane.waitFor(/ready/);
  return pane;
}

test('an attach shows the history, types, follows resizes and leaves the pane running', async ({
  client,
  terminal,
}) => {
  const pane = await plainShell(client, { name: 'work' });
  await pane.write('seq 100\r');
  await pane.waitFor(/^100$/);
  const outer = await terminal('seq 901 950; everpane attach work', {
    size: { cols: 100, rows: 30 },
  });
  await outer.waitFor(/^100$/);
  await outer.write('stty size\r');
  await outer.waitFor(/^30 100$/);
  await outer.resize({ cols: 90, rows: 20 });
  await expect.poll(() => sizeOf(pane)).toBe('90x20');

  await outer.write(DETACH);
  expect(await outer.wait()).toEqual({ exitCode: 0, signal: null });
  // The terminal's own scrollback is still there, above the pane's.
  const printed = linesOf(await outer.history()).filter((line) => /^\d+$/.test(line));
  expect(printed).toEqual([...numbers(901, 950), ...numbers(1, 100)]);
  expect(await pane.info()).toMatchObject({ state: 'running', clients: 0 });
});

test('a line feed reaches the terminal as the program wrote it', async ({ client, terminal }) => {
  await script(client, 'stty -opost; echo ready; read _; printf "\\rab\\ncd"; cat', { name: 'p' });
  const outer = await terminal('everpane attach p');
  await outer.waitFor(/ready/);
  await outer.write('\r');
  expect(await outer.waitFor(/cd/)).toBe('  cd');
});

test('the size follows whoever typed last, and returns when they leave', async ({
  client,
  terminal,
}) => {
  const pane = await plainShell(client, { name: 'work' });
  const large = await terminal('echo MINE; everpane attach work', {
    size: { cols: 160, rows: 40 },
  });
  await expect.poll(() => sizeOf(pane)).toBe('160x40');
  const small = await terminal('everpane attach work', { size: { cols: 80, rows: 24 } });
  await expect.poll(() => sizeOf(pane)).toBe('80x24');

  await large.write('stty size\r');
  await large.waitFor(/^40 160$/);
  await small.waitFor(/^40 160$/);
  await small.write('stty size\r');
  await large.waitFor(/^24 80$/);

  await small.kill();
  await expect.poll(() => sizeOf(pane)).toBe('160x40');
  await expect.poll(async () => (await large.screen()) === (await pane.screen())).toBe(true);
  expect(await large.history()).toMatch(/^MINE$/m);
});

test('a viewer neither types nor changes the size', async ({ client, terminal }) => {
  const pane = await rawEcho(client);
  const outer = await terminal('everpane attach raw --view', { size: { cols: 50, rows: 10 } });
  await outer.waitFor(/ready/);
  await outer.write('typed\x03');
  await outer.resize({ cols: 60, rows: 12 });
  await pane.write('one');
  await outer.waitFor(/one/);
  await outer.write(DETACH);
  expect((await outer.wait()).exitCode).toBe(0);
  await pane.write('two');
  expect((await pane.waitFor(/two/)).trim()).toBe('onetwo');
  expect(await sizeOf(pane)).toBe('80x24');
});

test('a client that is stopped does not slow the program, and catches up', async ({
  instance,
  client,
  terminal,
}) => {
  const pane = await plainShell(client, { name: 'work', cwd: instance.scratch });
  const outer = await terminal('everpane attach work; :');
  await outer.waitFor(/^\$/);
  const [pid] = childrenOf((await outer.info()).pid);
  process.kill(pid, 'SIGSTOP');
  await pane.write('seq 1000000; touch done\r');
  await expect.poll(() => existsSync(join(instance.scratch, 'done'))).toBe(true);
  process.kill(pid, 'SIGCONT');
  // The last screen can be drawn before the rows above it have been sent.
  await expect
    .poll(async () => linesOf(await outer.history()).slice(-5001, -1))
    .toEqual(numbers(995_001, 1_000_000));
});

test('Ctrl+C ends a flood, while another attached pane echoes', async ({ client, terminal }) => {
  await plainShell(client, { name: 'loud' });
  await rawEcho(client);
  const [loud, calm] = [
    await terminal('everpane attach loud'),
    await terminal('everpane attach raw'),
  ];
  await Promise.all([loud.waitFor(/^\$/), calm.waitFor(/ready/)]);
  await loud.write('yes\r');
  await loud.waitFor(/^y$/);
  await calm.write('hello');
  await calm.waitFor(/hello/);
  await loud.write('\x03');
  await expect.poll(() => loud.screen()).toMatch(/\$ ?\n$/);
});

test.for([
  ['Ctrl+\\', '', DETACH],
  ['its kitty form, with Num Lock on', '', '\x1b[92;133:1u'],
  ['its modifyOtherKeys form', '', '\x1b[27;5;92~'],
  ['a key of the user’s choice', '--detach-key C-]', ']\x1d'],
])('%s detaches, and is not passed on', async ([, flags, key], { client, terminal }) => {
  const pane = await rawEcho(client);
  const outer = await terminal(`everpane attach raw ${flags}`);
  await outer.waitFor(/ready/);
  // In a paste, with Alt, and on release, it is only input.
  await outer.write(`\x1b[200~${DETACH}\x1b[201~\x1b[92;7u\x1b[92;5:3u${key}never`);
  expect((await outer.wait()).exitCode).toBe(0);
  await pane.write('.');
  expect((await pane.waitFor(/\.$/)).trim()).toBe(
    `^[[200~^\\^[[201~^[[92;7u^[[92;5:3u${flags ? ']' : ''}.`,
  );
});

test("it exits with the pane's status, also when that had already finished", async ({
  client,
  terminal,
}) => {
  const pane = await script(client, 'echo ready; read _; echo bye; exit 7', { name: 'job' });
  const outer = await terminal('everpane attach job');
  await outer.waitFor(/ready/);
  await outer.write('\r');
  expect((await outer.wait()).exitCode).toBe(7);
  expect(await outer.screen()).toMatch(new RegExp(`bye\\n+.*${pane.id} exited with status 7`));

  await (await script(client, 'echo last words; kill -TERM $$', { name: 'gone' })).wait();
  const late = await terminal('everpane attach gone');
  expect((await late.wait()).exitCode).toBe(143);
  expect(await late.history()).toContain('last words');
});

test('--create starts a shell at the real size once, and again after it has exited', async ({
  client,
  terminal,
}) => {
  const options = { size: { cols: 111, rows: 33 }, env: { SHELL: '/bin/sh' } };
  const first = await terminal('everpane attach --create work', options);
  await expect.poll(() => client.list()).toMatchObject([{ name: 'work', cols: 111, clients: 1 }]);
  const second = await terminal('everpane attach --create work', options);
  await expect.poll(() => client.list()).toMatchObject([{ clients: 2 }]);
  await second.waitFor(/[#$] ?$/);
  await second.write('exit 3\r');
  expect([(await first.wait()).exitCode, (await second.wait()).exitCode]).toEqual([3, 3]);
  await terminal('everpane attach --create work', options);
  await expect.poll(() => client.list()).toMatchObject([{ state: 'running', clients: 1 }]);
});

test('terminals that say --create at once share one shell', async ({ client, terminal }) => {
  for (const round of ['a new pane', 'a finished pane']) {
    const outers = await Promise.all(
      [1, 2, 3].map(() => terminal('everpane attach --create work', { env: { SHELL: '/bin/sh' } })),
    );
    await expect.poll(() => client.list(), { message: round }).toMatchObject([{ clients: 3 }]);
    await client.pane('work').write('exit 3\r');
    for (const outer of outers) expect((await outer.wait()).exitCode).toBe(3);
  }
  await expect(client.spawn({ name: 'work', uniqueName: true })).rejects.toMatchObject({
    code: 'NameTaken',
  });
});

test('a shell made by --create follows the ssh-agent of whoever attaches', async ({ terminal }) => {
  for (const SSH_AUTH_SOCK of ['/first/agent', '/second/agent']) {
    const env = { SHELL: '/bin/sh', SSH_AUTH_SOCK };
    const outer = await terminal('everpane attach --create work', { env });
    await outer.waitFor(/^[#$] ?$/);
    await outer.write('readlink "$SSH_AUTH_SOCK"\r');
    expect(await outer.waitFor(new RegExp(`^${SSH_AUTH_SOCK}`))).toBe(SSH_AUTH_SOCK);
  }
});

test('with no pane named, it offers a choice', async ({ client, terminal }) => {
  const none = await terminal('everpane attach');
  expect((await none.wait()).exitCode).toBe(1);
  expect(await none.screen()).toContain('--create');

  await plainShell(client, { name: 'first\x1b[2J' });
  const pane = await rawEcho(client);
  await expect.poll(() => pane.info()).toMatchObject({ foreground: 'cat' });
  const outer = await terminal('EVERPANE_DETACH_KEY= everpane attach', {
    size: { cols: 150, rows: 24 },
  });
  await outer.waitFor(/Attach to which/);
  expect(await outer.screen()).toMatch(/^1\) +first\\x1b\[2J +bash .*\n2\) +raw +cat /);
  await outer.write('7\r');
  await outer.waitFor(/a number from 1 to 2/);
  await outer.write('2\r');
  await outer.waitFor(/ready/);
  await outer.write('hello');
  await pane.waitFor(/^ *hello$/);
});

test('a pane cannot be attached to itself, nor to one that shows it', async ({ client }) => {
  const [a, b] = [await plainShell(client, { name: 'a' }), await plainShell(client, { name: 'b' })];
  await a.write('everpane attach .; echo "own $?"; everpane attach b; echo "left $?"\r');
  await a.waitFor(/^own 1$/);
  await expect.poll(() => clientsOf(b)).toBe(1);
  await b.write('everpane attach a; echo "loop $?"\r');
  await b.waitFor(/^loop 1$/);
  expect(await b.screen()).toContain('attached to itself');

  await a.write(DETACH);
  await a.waitFor(/^left 0$/);
  await b.write('everpane attach a\r');
  await expect.poll(() => clientsOf(a)).toBe(1);
});

test('a terminal window that only inherited EVERPANE_PANE can attach to that pane', async ({
  client,
  terminal,
}) => {
  const pane = await rawEcho(client);
  const outer = await terminal(`export EVERPANE_PANE=${pane.id}; everpane attach .`);
  expect(await outer.waitFor(/ready|itself/)).toBe('ready');
});

test('without a terminal, or with a key that cannot be one, it says so', async ({ instance }) => {
  expect(await instance.cli(['attach', 'work'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('needs a terminal'),
  });
  expect(await instance.cli(['attach'], { env: { EVERPANE_DETACH_KEY: 'ctrl+m' } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('EVERPANE_DETACH_KEY'),
  });
});
