import { existsSync, readFileSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { diagnose } from 'everpane';
import { describe, expect, onTestFinished } from 'vitest';
import { FrameKind, encodeFrame } from '../../../src/protocol/frames';
import { onParsing, variantBuild } from '../../support/builds';
import { test } from '../../support/instance';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { untilGone } from '../../support/processes';
import { Raw, control } from '../../support/raw';
import { Viewer } from '../../support/viewer';
import {
  processesOf,
  eventually,
  filesIn,
  needing,
  printed,
  untilStored,
  warningsOf,
} from '../reliability/support';
import { crash, crashAfter } from './support';

const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`;

describe.for([true, false])('with persist %s', (persist) => {
  test('crashes in mid-flood lose and repeat no line', async ({ instance, client }) => {
    await client.configure({ persist });
    const flood = `n=0; until [ -e stop ]; do seq -f '%.0f é漢' $((n + 1)) $((n += 20000)); sleep 0.1; done; echo "END $n"; exec cat`;
    const { id } = await script(client, flood, {
      cwd: instance.scratch,
      history: { lines: 1_000_000 },
    });
    const { pid } = await client.pane(id).info();
    for (const signal of ['SIGKILL', 'SIGSEGV', 'SIGKILL']) {
      await client.pane(id).waitFor(/^\d{5}/, { from: 'screen' });
      client = await crash(instance, client, signal);
    }
    writeFileSync(join(instance.scratch, 'stop'), '');
    const last = Number((await client.pane(id).waitFor(/^END \d+$/, { from: 'screen' })).slice(4));
    const lines = linesOf(await client.pane(id).history()).slice(0, -1);
    const first = last - lines.length + 1;
    expect(lines.length).toBeGreaterThanOrEqual(Math.min(last, 1_000_000));
    expect(lines.findIndex((line, index) => line !== `${first + index} é漢`)).toBe(-1);
    expect(await client.pane(id).info()).toMatchObject({ state: 'running', pid });
    expect(await warningsOf(client)).toEqual([]);
    if (!persist) expect(filesIn(client.home.panes)).toEqual([]);
  });

  test('what is not output outlasts a crash, and nothing that was erased returns', async ({
    instance,
    client,
  }) => {
    await client.configure({ persist });
    const finished = await printed(client, 'seq 100');
    const closed = await printed(client, 'seq 100');
    const pane = await plainShell(client);
    await pane.write('seq -f SECRET%.0f 200\n');
    await pane.waitFor(/^SECRET200$/);
    if (persist) await untilStored(instance, pane, 'SECRET200');
    await finished.kill();
    await finished.wait();
    await closed.close();
    await pane.resize({ cols: 60, rows: 9 });
    await pane.update({ name: 'renamed', meta: { place: 1 } });
    await pane.clear();
    const next = await crash(instance, client);

    expect(await next.list()).toMatchObject([
      { id: finished.id, state: 'exited', signal: 'SIGKILL' },
      { id: pane.id, name: 'renamed', meta: { place: 1 }, cols: 60, rows: 9, state: 'running' },
    ]);
    expect(linesOf(await next.pane(finished.id).history())).toEqual([...numbers(1, 100), 'END']);
    expect(await next.pane(pane.id).history({ all: true })).not.toContain('SECRET');
  });
});

test('a new backend starts with no client, and a program that exited meanwhile has its status', async ({
  instance,
  client,
}) => {
  const pane = await script(client, `${untilFile('go')}; seq 3000; exit 7`, {
    cwd: instance.scratch,
  });
  // Its replay comes after the other's exit, which must not get it pruned as a finished pane.
  const later = await printed(client, 'true');
  const { pid } = await pane.info();
  process.kill(client.backend.pid, 'SIGSTOP');
  writeFileSync(join(instance.scratch, 'go'), '');
  await untilGone(pid);
  process.kill(client.backend.pid, 'SIGKILL');
  await untilStored(instance, pane, '3000\r');
  const next = await instance.connect({ start: false });
  expect(next.backend.keeperPid).toBe(client.backend.keeperPid);
  expect(await next.pane(later.id).info()).toMatchObject({ state: 'running' });
  expect(await next.pane(pane.id).wait()).toEqual({ exitCode: 7, signal: null });
  expect(linesOf(await next.pane(pane.id).history())).toEqual(numbers(1, 3000));
  expect((await diagnose({ home: instance.home })).findings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('SIGKILL') }),
  );
});

test('after a crash, the pane that a client asks for is taken up before the older ones', async ({
  instance,
}) => {
  const order = JSON.stringify(join(instance.scratch, 'order'));
  // The pause after the first replay lasts until the last pane's, however late the client asks for it.
  const prelude = `{
    let parsed = '';
    ${onParsing('PANE', `require('fs').appendFileSync(${order}, data); parsed += data`)}
    const timers = require('node:timers/promises'), { setTimeout: pause } = timers;
    timers.setTimeout = async (...args) => {
      do await pause(...args);
      while (parsed && !parsed.includes('PANE 12'));
    };
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', prelude) });
  const client = await instance.connect({ reconnect: true });
  const options = { cwd: instance.scratch };
  const panes = [];
  for (const number of numbers(1, 12))
    panes.push(
      await script(
        client,
        `${untilFile('go')}; echo PANE ${number}; touch done${number}; cat`,
        options,
      ),
    );
  let asked;
  await crashAfter(instance, client, async () => {
    writeFileSync(join(instance.scratch, 'go'), '');
    await eventually(
      () => readdirSync(instance.scratch).filter((name) => /^done/.test(name)).length,
    ).toBe(12);
    asked = panes.at(-1).screen();
  });
  expect(await asked).toBe('PANE 12\n');
  expect((await client.list()).map(({ state }) => state)).toEqual(Array(12).fill('running'));
  const replayed = readFileSync(JSON.parse(order), 'utf8').match(/\d+/g);
  expect(replayed.toSorted((a, b) => a - b)).toEqual(numbers(1, 12));
  expect(replayed.at(-1)).toBe('11');
});

test('the screen is exact in vim, and the program goes on', async ({ instance, client }) => {
  const pane = await client.spawn({
    program: 'vim',
    args: ['-u', 'NONE', '-N', '-n', '-i', 'NONE', '+set mouse=a'],
    cwd: instance.scratch,
  });
  // Until vim has drawn its screen, the terminal itself would echo the text.
  await pane.waitFor(/^~/);
  await pane.write('ibefore é漢');
  await pane.waitFor(/before é漢/);
  let snapshot = '';
  await eventually(async () => snapshot === (snapshot = String(await pane.snapshot()))).toBe(true);
  const again = (await crash(instance, client)).pane(pane.id);
  expect(String(await again.snapshot())).toBe(snapshot);
  await again.write(' after');
  await again.waitFor(/before é漢 after/);
});

test('each query is answered once, and a bell that was dismissed does not ring again', async ({
  instance,
  client,
}) => {
  const ask = String.raw`printf '\033[5n'`;
  const source = String.raw`stty raw -echo; ${ask}; printf '\a'; echo one; ${untilFile('go')}; ${ask}; touch asked; cat -v`;
  const pane = await script(client, source, { cwd: instance.scratch });
  await pane.waitFor(/one/);
  expect((await pane.info()).attention).toMatchObject({ reason: 'bell' });
  await pane.dismissAttention();
  client = await crashAfter(instance, client, async () => {
    writeFileSync(join(instance.scratch, 'go'), '');
    await eventually(() => existsSync(join(instance.scratch, 'asked'))).toBe(true);
  });
  const again = (await crash(instance, client)).pane(pane.id);
  await again.write('end');
  expect((await again.waitFor(/end/)).trim()).toBe('^[[0n^[[0nend');
  expect((await again.info()).attention).toBeNull();
});

test('a sequence that a checkpoint cuts in two still works', async ({ instance, client }) => {
  const pane = await script(
    client,
    String.raw`stty -echo; echo cut; printf '\033]2;ti'; read x; printf 'tle\007done'; cat`,
  );
  await untilStored(instance, pane, 'cut\r');
  const again = (await crash(instance, client)).pane(pane.id);
  await again.write('\n');
  expect(await again.waitFor(/done/)).toBe('done');
  expect((await again.info()).title).toBe('title');
});

test('how long a pane has been quiet is known after a crash', async ({ instance, client }) => {
  const pane = await printed(client, 'true');
  await pane.clear();
  const before = (await pane.info()).lastOutputAt;
  const { lastOutputAt } = await (await crash(instance, client)).pane(pane.id).info();
  expect(before - lastOutputAt).toBeLessThan(1000);
});

test('a revived pane has one divider after a crash, and its links still follow the lease', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'echo old');
  await pane.wait();
  await pane.revive({
    program: 'sh',
    args: ['-c', 'echo "$AGENT"; cat'],
    env: { AGENT: '/first' },
    links: { agent: '/first' },
  });
  const link = await pane.waitFor(/^\//);
  const again = (await crash(instance, client)).pane(pane.id);
  expect((await again.history()).match(/new shell/g)).toHaveLength(1);
  expect(readlinkSync(link)).toBe('/first');
  await again.attach({ mayLease: true, size: { cols: 80, rows: 24 }, links: { agent: '/second' } });
  expect(readlinkSync(link)).toBe('/second');
});

test('output that kills each backend is skipped, with a note, and costs nothing else', async ({
  instance,
}) => {
  const dist = variantBuild(
    instance,
    '900.0.0',
    onParsing('DEADLY', "process.kill(process.pid, 'SIGKILL')"),
  );
  await instance.cli(['ls'], { dist });
  const client = await instance.connect();
  const bystander = await printed(client, 'seq 50');
  const pane = await printed(client, 'stty -echo; seq 50');
  const { pid } = await pane.info();
  await pane.write('DEADLY\n').catch(() => {});
  await client.closed;
  const next = await instance.connect({ start: false, reconnect: true });
  await next.pane(pane.id).write('afterwards\n');
  await next.pane(pane.id).waitFor(/afterwards/);
  const before = [...numbers(1, 50), 'END'];
  expect(linesOf(await next.pane(pane.id).history()).filter(Boolean)).toEqual([
    ...before,
    expect.stringContaining('output was skipped'),
    'afterwards',
  ]);
  expect(linesOf(await next.pane(bystander.id).history())).toEqual(before);
  expect((await next.pane(pane.id).info()).pid).toBe(pid);
  expect(await warningsOf(next)).toEqual([`skipped:${pane.id}`]);
});

test.for([
  {
    fault: 'released a log without its checkpoint',
    rewrite: "if (value?.type === 'release' && armed) value = { ...value, put: [], drop: [] };",
    lost: true,
  },
  {
    fault: 'has another xterm',
    rewrite: `if (typeof value?.xterm === 'string') value = { ...value, xterm: '99.0.0' };
      if (value?.gate) value = { ...value, xterm: { cells: 'of a later kind' } };`,
  },
  {
    fault: 'wrote a checkpoint that cannot be loaded',
    rewrite: 'if (value?.gate) value = { ...value, xterm: null };',
  },
])('the program goes on after a backend that $fault', async ({ rewrite, lost }, { instance }) => {
  const prelude = `{
    const { stringify } = JSON;
    let armed = false;
    ${onParsing('ARMED', 'armed = true')}
    JSON.stringify = (value, ...rest) => { ${rewrite} return stringify(value, ...rest); };
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', prelude) });
  const client = await instance.connect();
  const pane = await printed(client, 'stty -echo; seq 50');
  const { pid } = await pane.info();
  /** A terminal's appearance is no part of the log, so a new one asks for a checkpoint. */
  const checkpoint = (version: string) =>
    pane.attach({
      mayLease: true,
      claim: true,
      size: { cols: 80, rows: 24 },
      appearance: { version },
    });
  await checkpoint('first');
  await pane.write('ARMED\n');
  await pane.waitFor(/ARMED/);
  await checkpoint('second');
  const again = (await crash(instance, client)).pane(pane.id);
  await again.write('afterwards\n');
  await again.waitFor(/afterwards/);
  expect(linesOf(await again.history()).filter(Boolean)).toEqual([
    ...numbers(1, 50),
    'END',
    lost ? expect.stringContaining('some output is missing here') : 'ARMED',
    'afterwards',
  ]);
  expect((await again.info()).pid).toBe(pid);
});

test('a backend that spins is replaced, and one that is suspended for as long is not', async ({
  instance,
}) => {
  const trigger = JSON.stringify(join(instance.scratch, 'spin'));
  const spinOnce = `const fs = require('fs'); if (fs.existsSync(${trigger})) { fs.rmSync(${trigger}); for (;;); }`;
  const dist = variantBuild(instance, '900.0.0', onParsing('SPIN', spinOnce));
  await instance.cli(['ls'], { dist, env: { EVERPANE_HANG_SECONDS: '1' } });
  const client = await instance.connect();
  const ticking = await script(
    client,
    `for n in 1 2 3 4 5; do echo $n; sleep 1; done; touch ticked`,
    { cwd: instance.scratch },
  );
  const pane = await printed(client, 'stty -echo');
  process.kill(client.backend.pid, 'SIGSTOP');
  await eventually(() => existsSync(join(instance.scratch, 'ticked'))).toBe(true);
  process.kill(client.backend.pid, 'SIGCONT');
  expect(await ticking.wait()).toMatchObject({ exitCode: 0 });

  writeFileSync(JSON.parse(trigger), '');
  void pane.write('SPIN\n').catch(() => {});
  await client.closed;
  const next = await instance.connect({ start: false });
  expect(linesOf(await next.pane(pane.id).history())).toEqual(['END', 'SPIN']);
  expect((await instance.cli(['doctor'])).stdout).toContain('hung');
});

test('if the keeper dies, panes are lost with all their output, and nothing is left running', async ({
  instance,
  client,
}) => {
  const pane = await printed(client, 'seq 100');
  const { pid } = await pane.info();
  process.kill(client.backend.keeperPid, 'SIGKILL');
  await Promise.all([pid, client.backend.pid].map(untilGone));
  const next = await instance.connect();
  expect(await next.list()).toMatchObject([{ state: 'lost' }]);
  expect(linesOf(await next.pane(pane.id).history())).toEqual([...numbers(1, 100), 'END']);
});

test('SIGTERM to the keeper ends everything, once a backend has saved', async ({
  instance,
  client,
}) => {
  const pane = await printed(client, 'seq 100');
  const { pid } = await pane.info();
  process.kill(client.backend.pid, 'SIGSTOP');
  process.kill(client.backend.keeperPid, 'SIGTERM');
  process.kill(client.backend.pid, 'SIGKILL');
  await Promise.all([pid, client.backend.keeperPid].map(untilGone));
  await eventually(() => processesOf(instance.home)).toEqual([]);
  expect(linesOf(await (await instance.connect()).pane(pane.id).history())).toEqual([
    ...numbers(1, 100),
    'END',
  ]);
});

test('stray signals end neither process, and open no debugger', async ({ instance, client }) => {
  const pane = await printed(client, 'true');
  const { pid, keeperPid } = client.backend;
  for (const signal of ['SIGUSR1', 'SIGUSR2', 'SIGHUP', 'SIGALRM', 'SIGPIPE', 'SIGQUIT', 'SIGPROF'])
    for (const each of [pid, keeperPid]) process.kill(each, signal);
  await pane.write('unharmed\n');
  await pane.waitFor(/unharmed/);
  await client.shutdown({ force: true });
  await untilGone(keeperPid);
  expect(readFileSync(join(instance.home, 'backend.log'), 'utf8')).not.toMatch(/debugger/i);
});

needing('/proc', existsSync('/proc/self/fd'))(
  'neither process is called node, and a successor inherits no PTY',
  async ({ instance, client }) => {
    for (let count = 0; count < 12; count++) await script(client, 'cat');
    const { pid, keeperPid } = (await crash(instance, client)).backend;
    for (const each of [pid, keeperPid])
      expect(readFileSync(`/proc/${each}/comm`, 'utf8')).toMatch(/^everpane-/);
    // A save may close a file meanwhile.
    const target = (name: string) =>
      readlink(`/proc/${pid}/fd/${name}`).catch((error) => {
        if (error.code !== 'ENOENT') throw error;
        return '';
      });
    const files = await Promise.all(readdirSync(`/proc/${pid}/fd`).map(target));
    expect(files.filter((file) => /ptmx|pts/.test(file))).toEqual([]);
  },
);

test('a write that a crash cuts off still tells how it ended', async ({ instance }) => {
  const client = await instance.connect({ reconnect: true });
  const [dying, deaf] = await Promise.all(
    [1, 2].map(() =>
      script(client, 'stty raw -echo; echo up; dd bs=1 count=1 2>&-; exec sleep 600'),
    ),
  );
  await Promise.all([dying, deaf].map((pane) => pane.waitFor(/up/)));
  const { pid } = await dying.info();
  const abort = new AbortController();
  const outcomes = [dying, deaf].map((pane) =>
    pane.write('x'.repeat(200_000), abort).catch((error) => error),
  );
  await Promise.all([dying, deaf].map((pane) => pane.waitFor(/x/)));
  await crashAfter(instance, client, async () => {
    process.kill(pid, 'SIGKILL');
    await untilGone(pid);
  });
  const failure = await outcomes[0];
  abort.abort();
  const cancellation = await outcomes[1];
  expect([failure.code, cancellation.code]).toEqual(['PaneFinished', 'Cancelled']);
  expect([failure.accepted > 0, cancellation.accepted > 0]).toEqual([true, true]);
});

test('a reopenable close that a crash cuts off can still be undone', async ({ instance }) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await printed(client, 'trap "" HUP; seq 50');
  const closed = pane.close({ reopenable: true });
  await client.list();
  process.kill(client.backend.pid, 'SIGKILL');
  await closed;
  const { id } = await client.reopen();
  expect(linesOf(await client.pane(id).history())).toEqual([...numbers(1, 50), 'END']);
});

test('a close that a crash cuts off in mid-erasure is finished, and is not taken for damage', async ({
  instance,
}) => {
  const dieHalfway = `{
    const files = require('node:fs/promises'), { rm } = files;
    files.rm = async (path, ...rest) => {
      if (!require('fs').existsSync(path + '/screen')) return rm(path, ...rest);
      for (const name of ['screen', 'pane.json']) await rm(path + '/' + name);
      process.kill(process.pid, 'SIGKILL');
    };
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', dieHalfway) });
  const client = await instance.connect({ reconnect: true });
  const { pid } = client.backend;
  const pane = await script(client, 'seq 100');
  await pane.wait();
  await untilStored(instance, pane, '100\r');
  await pane.close();
  expect(client.backend.pid).not.toBe(pid);
  expect([await client.list(), filesIn(client.home.panes)]).toEqual([[], []]);
  expect(await warningsOf(client)).toEqual([]);
});

test('a cancellation that comes with a repeated write withdraws it', async ({ client }) => {
  const pane = await script(
    client,
    'stty raw -echo; echo up; dd bs=1 count=1 2>&-; exec sleep 600',
  );
  await pane.waitFor(/up/);
  const raw = await Raw.greeted(client.home.root);
  onTestFinished(() => void raw.socket.destroy());
  const write = (id: number, text: string) => [
    encodeFrame(FrameKind.payload, 0, Buffer.from(text)),
    control({ id, method: 'write', params: { pane: pane.id, id: { stream: 's', number: 1 } } }),
  ];
  raw.socket.write(Buffer.concat(write(1, 'x'.repeat(200_000))));
  await pane.waitFor(/x/);
  const cancel = control({ method: '$/cancelRequest', params: { id: 2 } });
  raw.socket.write(Buffer.concat([...write(2, 'x'), cancel]));
  const { error } = await raw.until(() => raw.messages.find(({ id }) => id === 2));
  expect(error.data.code).toBe('Cancelled');
  expect(error.data.accepted).toBeGreaterThan(0);
});

test('an image outlives a crash, but not Clear', async ({ client, instance }) => {
  const image = '\x1bPq"1;1;6;6#0~~~~~~\x1b\\';
  const pane = await script(client, `read x; printf %s '${image}'; echo; echo drawn; exec cat`);
  const appearance = { abilities: { attributes: [62, 4] } };
  await Viewer.drive(pane, 80, 24, { appearance });
  await pane.write('\r');
  await pane.waitFor(/drawn/);
  await untilStored(instance, pane, 'drawn\r');
  const snapshot = async (from) => {
    let text = '';
    for await (const item of await from.pane(pane.id).attach()) {
      if (item.type === 'live') break;
      if (item.type === 'output') text += item.data;
    }
    return text;
  };
  const next = await crash(instance, client);
  expect(await snapshot(next)).toContain(image);
  await next.pane(pane.id).clear();
  expect(await snapshot(await crash(instance, next))).not.toContain(image);
});
