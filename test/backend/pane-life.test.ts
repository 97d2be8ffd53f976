import { readFileSync, readlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { variantBuild } from '../support/builds';
import { test } from '../support/instance';
import { linesOf, numbers, recordEvents, script } from '../support/panes';
import { isAlive } from '../support/processes';
import { Raw } from '../support/raw';
import { Viewer } from '../support/viewer';
import { crash } from './keeper/support';
import { contentOf, directoryOf, printed, restart, untilStored } from './reliability/support';

const DAY_MS = 86_400_000;

/** One request on a connection of its own. */
async function call(instance, method: string, params = {}) {
  const raw = await Raw.greeted(instance.home);
  const { result, error } = await raw.call(method, params);
  raw.socket.destroy();
  if (error) throw Object.assign(new Error(error.message), error.data);
  return result;
}

test('panes are reopened in the order of their closes, however long each takes to end', async ({
  client,
}) => {
  const slow = await printed(client, 'trap "" HUP', { name: 'slow' });
  const quick = await printed(client, 'true', { name: 'quick' });
  const closes = [slow, quick].map((pane) => pane.close({ reopenable: true }));
  expect((await client.reopen())?.name).toBe('quick');
  expect((await client.reopen())?.name).toBe('slow');
  await Promise.all(closes);
});

test('a reopenable pane is closed to everyone, off the disk, and comes back whole even after a crash', async ({
  instance,
  client,
}) => {
  const options = {
    name: 'work',
    workspace: 'file:///a',
    meta: { place: 2 },
    cwd: instance.scratch,
  };
  const older = await printed(client, 'echo older', { workspace: 'file:///a' });
  const pane = await printed(
    client,
    String.raw`seq -f SECRET%.0f 50; printf '\033c'; seq 100`,
    options,
  );
  await untilStored(instance, pane, 'END\r');
  const { next } = await recordEvents(client);
  for (const { id } of [older, pane]) await call(instance, 'close', { pane: id, reopenable: true });
  await next('closed', (event) => event.pane.id === pane.id);
  expect(await client.list()).toEqual([]);
  expect(contentOf(client.home.panes)).toBe('');

  const later = await crash(instance, client);
  expect(await call(instance, 'reopen', { workspace: 'file:///b' })).toBeNull();
  const reopened = await call(instance, 'reopen', { workspace: 'file:///a' });
  expect(reopened).toMatchObject({ ...options, state: 'exited' });
  const again = later.pane(reopened.id);
  expect(linesOf(await again.history())).toEqual([...numbers(1, 100), 'END']);
  await again.revive({ program: 'echo', args: ['anew'] });
  await again.wait();
  expect(await again.history({ all: true })).toMatch(/^SECRET1\n[^]*\n100\nEND\n[^]*anew/);
  expect(await later.pane((await call(instance, 'reopen')).id).history()).toContain('older');
  expect(await call(instance, 'reopen')).toBeNull();
});

test('a pane is reopened by the workspace that closed it, and stays in its own', async ({
  client,
}) => {
  const pane = await printed(client, 'true', { workspace: 'file:///own' });
  await pane.close({ reopenable: true, closedIn: 'file:///other' });
  expect(await client.reopen({ workspace: 'file:///own' })).toBeNull();
  expect(await client.reopen({ workspace: 'file:///other' })).toMatchObject({
    workspace: 'file:///own',
  });
});

test('a relaunch starts another program with a new environment, below the history', async ({
  client,
}) => {
  const pane = await script(client, 'echo "$WORD"; exec cat', { env: { WORD: 'old' } });
  await pane.waitFor(/^old/);
  await pane.relaunch({ program: 'sh', args: ['-c', 'echo "[$WORD$NEW]"'], env: { NEW: 'new' } });
  await pane.wait();
  expect(await pane.history()).toMatch(/^old\n[^]*restarted[^]*\[new\]/);
});

test('a plain close erases at once, also a pane that was reopenable', async ({
  instance,
  client,
}) => {
  const [first, second] = [await printed(client, 'true'), await printed(client, 'true')];
  await first.close();
  await call(instance, 'close', { pane: second.id, reopenable: true });
  await second.close();
  expect(await call(instance, 'reopen')).toBeNull();
});

test('a restart keeps the id, the history, the environment and the attachments', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'echo "$WORD $$"; exec cat', { env: { WORD: 'kept' } });
  await pane.waitFor(/^kept/);
  const { pid } = await pane.info();
  client = await crash(instance, client);
  const viewer = await Viewer.drive(client.pane(pane.id), 90, 20);
  const { events } = await recordEvents(client);
  const restarted = await call(instance, 'restart', { pane: pane.id, env: { WORD: 'caller' } });
  expect(restarted).toMatchObject({ id: pane.id, state: 'running', cols: 90, clients: 1 });
  expect(isAlive(pid)).toBe(false);
  await viewer.shows(new RegExp(`kept ${restarted.pid}`));
  viewer.attachment.write('typed\n');
  await viewer.shows(/typed/);
  expect(await client.pane(pane.id).history()).toMatch(
    new RegExp(`^kept ${pid}\n[^]*restarted[^]*kept ${restarted.pid}`),
  );
  expect(events.map(({ type }) => type)).not.toContain('exited');

  await client.pane(pane.id).kill();
  await client.pane(pane.id).wait();
  const third = await call(instance, 'restart', { pane: pane.id, env: {} });
  await client.pane(pane.id).waitFor(new RegExp(`^kept ${third.pid}`));
});

test('ten that ensure one name at once get one pane, in their own workspace, below a finished one', async ({
  instance,
  client,
}) => {
  const other = await printed(client, 'true', { name: 'web', workspace: 'file:///other' });
  const launch = {
    program: 'sh',
    args: ['-c', 'echo up; exec cat'],
    env: { PATH: process.env.PATH },
    cwd: '/',
  };
  const ensureAll = async () => {
    const panes = await Promise.all(
      Array.from({ length: 10 }, () =>
        call(instance, 'spawn', { ...launch, name: 'web', ensure: true }),
      ),
    );
    return [...new Set(panes.map(({ id, pid }) => `${id} ${pid}`))].map(
      (each) => each.split(' ')[0],
    );
  };
  const [id, ...more] = await ensureAll();
  expect([id === other.id, more]).toEqual([false, []]);
  await client.pane(id).waitFor(/up/);
  await client.pane(id).kill();
  await client.pane(id).wait();
  expect(await ensureAll()).toEqual([id]);
  await expect.poll(() => client.pane(id).history()).toMatch(/^up\n[^]*started again[^]*up\n/);
});

test('an activity raises and withdraws attention, and a resume command is offered after a reboot', async ({
  instance,
  client,
}) => {
  const { id } = await printed(client, 'true');
  const set = (changes) => call(instance, 'update', { pane: id, ...changes });
  expect(await set({ activity: 'waiting', resume: 'agent --resume 7' })).toMatchObject({
    attention: { message: 'Waiting for you' },
  });
  expect(await set({ activity: 'working' })).toMatchObject({
    activity: 'working',
    attention: null,
  });
  const next = await restart(instance, client);
  expect(await next.pane(id).revive({ program: 'cat' })).toMatchObject({
    interrupted: 'agent --resume 7',
    pane: { activity: null, resume: null },
  });
});

test('a date that has jumped ahead prunes nothing, until it has stood for a week', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'true');
  await pane.wait();
  const clock = join(instance.home, 'clock.json');
  /** Moves every stored date back, which is how a later date looks to the next backend. */
  const jump = (days: number) => {
    const earlier = (key, value) =>
      /At$|^(seen|until)$/.test(key) && value ? value - days * DAY_MS : value;
    for (const file of [join(directoryOf(instance, pane), 'pane.json'), clock]) {
      writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8'), earlier)));
    }
    utimesSync(directoryOf(instance, pane), new Date(), new Date(Date.now() - days * DAY_MS));
  };
  client = await restart(instance, client, 'SIGTERM', () => jump(40));
  expect(await client.list()).toHaveLength(1);
  client = await restart(instance, client);
  expect(await client.list()).toHaveLength(1);

  const week = (key, value) => (key === 'until' ? value - 8 * DAY_MS : value);
  const standFor = () =>
    writeFileSync(clock, JSON.stringify(JSON.parse(readFileSync(clock, 'utf8'), week)));
  client = await restart(instance, client, 'SIGTERM', standFor);
  expect(await client.list()).toEqual([]);
});

test('a pane that is found lost while the clock is years behind still gets its 30 days', async ({
  instance,
  client,
}) => {
  const pane = await printed(client, 'true');
  await client.shutdown({ force: true });
  let builds = 0;
  /** Lists the panes with a backend whose date is this many days from the true one. */
  const listedAfter = async (days: number) => {
    const shift = `{ const { now } = Date; Date.now = () => now() + ${days * DAY_MS}; }`;
    const dist = variantBuild(instance, `900.0.${++builds}`, shift);
    const { stdout } = await instance.cli(['ls', '--json'], { dist });
    await instance.cli(['shutdown'], { dist });
    return JSON.parse(stdout).map(({ id }) => id);
  };
  for (const days of [-2000, 0]) expect(await listedAfter(days)).toEqual([pane.id]);
  /** Lets days pass that a backend has seen go by. */
  const pass = (days: number) => {
    const file = join(instance.home, 'clock.json');
    const clock = JSON.parse(readFileSync(file, 'utf8'));
    writeFileSync(file, JSON.stringify({ ...clock, seen: Date.now() + days * DAY_MS }));
    return listedAfter(days);
  };
  expect(await pass(29)).toEqual([pane.id]);
  expect(await pass(31)).toEqual([]);
});

test('a clipboard read goes once, to the holder of the lease, and only if it has opted in', async ({
  client,
}) => {
  const pane = await printed(
    client,
    String.raw`stty -echo; echo END; while read x; do printf '\033]52;c;?\007%s\n' "$x"; done`,
  );
  const attach = async (options) => {
    const attachment = await pane.attach({
      mayType: true,
      mayLease: true,
      size: { cols: 80, rows: 24 },
      ...options,
    });
    const seen = { attachment, text: '' };
    void (async () => {
      for await (const item of attachment) if (item.type === 'output') seen.text += item.data;
    })().catch(() => {});
    return seen;
  };
  const [willing, unwilling] = [await attach({ readsClipboard: true }), await attach({})];
  willing.attachment.write('first\n');
  await pane.waitFor(/first/);
  unwilling.attachment.write('second\n');
  await pane.waitFor(/second/);
  const late = await attach({ readsClipboard: true, claim: true });
  const all = [willing, unwilling, late];
  await expect.poll(() => all.every(({ text }) => text.includes('second'))).toBe(true);
  expect(all.map(({ text }) => text.split(']52;').length - 1)).toEqual([1, 0, 0]);
});

test('the PTY has its size in pixels once a terminal has told of its cells', async ({ client }) => {
  const winsize = `perl -e 'ioctl(STDIN, 0x5413, $s = "x" x 8) || ioctl(STDIN, 0x40087468, $s); print join(" ", unpack("S4", $s)), "\\n"'`;
  const pane = await script(client, `read x; ${winsize}; cat`);
  await pane.attach({
    mayLease: true,
    size: { cols: 80, rows: 24 },
    appearance: { cell: { width: 9, height: 20 } },
  });
  await pane.write('\n');
  expect(await pane.waitFor(/^24 /)).toBe('24 80 720 480');
});

test('links follow a tab that has never been shown, until one holds the lease', async ({
  client,
}) => {
  const pane = await script(client, 'echo "$AGENT"; cat', {
    env: { AGENT: '/old' },
    links: { agent: '/old' },
  });
  const link = await pane.waitFor(/^\//);
  const hidden = { mayLease: true, defer: true, links: { agent: '/hidden' } };
  await pane.attach(hidden);
  expect(readlinkSync(link)).toBe('/hidden');
  await pane.attach({ mayLease: true, size: { cols: 80, rows: 24 }, links: { agent: '/shown' } });
  await pane.attach(hidden);
  expect(readlinkSync(link)).toBe('/shown');
});

test('of two revivals at once, the one that is refused finds the pane running', async ({
  client,
}) => {
  const pane = await client.spawn({ program: 'true' });
  await pane.wait();
  const revive = async () => {
    const code = await pane.revive({ program: 'sh' }).then(
      () => 'revived',
      (error) => error.code,
    );
    return `${code} ${(await pane.info()).state}`;
  };
  // A suspended keeper holds the first start up, and neither may be answered meanwhile.
  process.kill(client.backend.keeperPid, 'SIGSTOP');
  const both = [revive(), revive()];
  await Promise.race([...both, delay(300)]).finally(() =>
    process.kill(client.backend.keeperPid, 'SIGCONT'),
  );
  expect((await Promise.all(both)).sort()).toEqual(['PaneRunning running', 'revived running']);
});
