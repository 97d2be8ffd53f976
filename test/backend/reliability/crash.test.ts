import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { test } from '../../support/instance';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { untilGone } from '../../support/processes';
import {
  contentOf,
  directoryOf,
  eventually,
  filesIn,
  needing,
  printed,
  restart,
  untilStored,
  warningsOf,
} from './support';

const bytesIn = (directory: string) => Buffer.byteLength(contentOf(directory));

test.concurrent('a power cut costs at most the last five seconds', async ({ client, instance }) => {
  const ticking = 'n=0; while :; do echo $((n += 1)); sleep 0.05; done';
  const options = { name: 'café', cwd: instance.scratch, size: { cols: 100, rows: 10 } };
  const pane = await script(client, ticking, { ...options, meta: { place: 2 } });
  await pane.waitFor(/^15$/);
  await delay(5000);
  const next = await restart(instance, client, 'SIGKILL');

  expect(await next.list()).toMatchObject([
    { id: pane.id, name: 'café', state: 'lost', pid: null, cols: 100, meta: { place: 2 } },
  ]);
  const lines = linesOf(await next.pane(pane.id).history());
  expect(lines).toEqual(numbers(1, Math.max(15, lines.length)));
  expect(await warningsOf(next)).toEqual([]);
});

test.concurrent('SIGTERM costs nothing', async ({ client, instance }) => {
  const pane = await printed(client, String.raw`seq 3000; printf '\033[31mred\033[0m é漢\n'`);
  const finished = await script(client, 'echo bye; exit 3');
  await finished.wait();
  await pane.update({ name: 'renamed' });
  const [history, snapshot] = [await pane.history(), await pane.snapshot()];
  const next = await restart(instance, client);

  expect(await next.list()).toMatchObject([
    { name: 'renamed', state: 'lost' },
    { state: 'exited', exitCode: 3 },
  ]);
  expect(await next.pane(pane.id).history()).toBe(history);
  expect(String(await next.pane(pane.id).snapshot())).toBe(String(snapshot));
  expect((await instance.cli(['read', finished.id])).stdout).toBe('bye\n');
  expect((await instance.cli(['search', 'é漢'])).stdout).toContain('red é漢');
  await expect(next.pane(pane.id).write('x')).rejects.toMatchObject({ code: 'PaneFinished' });
});

test.concurrent(
  'a program that a shutdown of the system reaches before the backend is lost, not exited',
  async ({ client, instance }) => {
    const pane = await printed(client, 'true');
    const { pid } = await pane.info();
    process.kill(client.backend.pid, 'SIGSTOP');
    process.kill(pid, 'SIGTERM');
    process.kill(client.backend.pid, 'SIGTERM');
    await untilGone(pid);
    const next = await restart(instance, client, 'SIGCONT');
    expect(await next.list()).toMatchObject([{ state: 'lost', signal: null }]);
  },
);

test.concurrent('an idle pane writes nothing', async ({ client, instance }) => {
  const pane = await plainShell(client);
  // Nothing is printed after the prompt, and no id or time in the file can look like this one.
  await pane.write('PS1=idle-$((6 * 7))\n');
  await untilStored(instance, pane, 'idle-42');
  const stamps = () => filesIn(instance.home).map((file) => [file, statSync(file).mtimeMs]);
  // The description may follow the screen by one save.
  await delay(3500);
  const before = stamps();
  await pane.history();
  await client.list();
  await delay(4000);
  expect(stamps()).toEqual(before);
});

needing('/proc/PID/io', existsSync('/proc/self/io'))(
  'a flood is not written as it comes, and leaves no more on disk than the history holds',
  async ({ client, instance, skip }) => {
    const written = () =>
      Number(
        /^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${client.backend.pid}/io`, 'utf8'))[1],
      );
    const [before, start] = [written(), Date.now()];
    const pane = await script(client, 'seq 1000001 3000000; exec cat');
    await untilStored(instance, pane, '3000000\r');
    if (written() === before) skip('The temporary folder is not on a disk.');
    const historyBytes = 10_000 * '1234567\r\n'.length;
    const saves = (Date.now() - start) / 3000 + 2;
    expect(written() - before).toBeLessThan(saves * 2 * historyBytes);
    expect(bytesIn(directoryOf(instance, pane))).toBeLessThan(1.2 * historyBytes);
  },
);

test.concurrent('what a pane keeps on disk is bounded in bytes', async ({ client, instance }) => {
  const history = { megabytes: 1 };
  const pane = await printed(client, `seq -f %01000.0f 3000`, { history });
  const next = await restart(instance, client);
  expect(bytesIn(directoryOf(instance, pane))).toBeLessThan(1.7 * 2 ** 20);
  expect(linesOf(await next.pane(pane.id).history()).length).toBeGreaterThan(900);
});

test.concurrent('closing a pane erases it', async ({ client, instance }) => {
  const [lost, running] = [await printed(client, 'seq 99'), await printed(client, 'seq 99')];
  await untilStored(instance, running, 'END\r');
  await running.close();
  expect(existsSync(directoryOf(instance, running))).toBe(false);
  const next = await restart(instance, client);
  await next.pane(lost.id).close();
  expect(filesIn(join(instance.home, 'panes'))).toEqual([]);
});

test.concurrent.for([
  ['the editor', true, (pane) => pane.clear()],
  [
    'a program, with keepCleared off,',
    false,
    (pane) => pane.write(String.raw`printf '\033[H\033[2J\033[3J'` + '\n'),
  ],
])(
  'text that %s has cleared goes from the disk',
  async ([, keepCleared, clear], { client, instance }) => {
    await client.configure({ keepCleared });
    const pane = await plainShell(client);
    await pane.write('seq -f "SECRET"%.0f 200\n');
    await untilStored(instance, pane, 'SECRET200');
    await clear(pane);
    await pane.write('seq 100\n');
    await pane.waitFor(/^100$/);
    const next = await restart(instance, client);
    expect(contentOf(directoryOf(instance, pane))).not.toContain('SECRET');
    expect(await next.pane(pane.id).history()).toContain(numbers(1, 100).join('\n'));
    expect(await warningsOf(next)).toEqual([]);
  },
);

test.concurrent(
  'turning persist off erases the disk and keeps the panes, and turning it on stores them again',
  async ({ client: first, instance }) => {
    const lost = await printed(first, 'seq 100');
    const client = await restart(instance, first);
    const running = await printed(client, 'seq 200');
    await client.configure({ persist: false });
    expect(filesIn(join(instance.home, 'panes'))).toEqual([]);
    expect(linesOf(await client.pane(lost.id).history())).toEqual([...numbers(1, 100), 'END']);

    await client.configure({ persist: true });
    const next = await restart(instance, client, 'SIGKILL');
    expect(linesOf(await next.pane(lost.id).history())).toEqual([...numbers(1, 100), 'END']);
    expect(linesOf(await next.pane(running.id).history())).toEqual([...numbers(1, 200), 'END']);
  },
);

test.concurrent(
  'with persist off nothing is stored, by any backend',
  async ({ client, instance }) => {
    await printed(client, 'echo before');
    const settings = join(instance.home, 'settings.json');
    const second = await restart(instance, client, 'SIGTERM', () =>
      writeFileSync(settings, '{"persist": false}'),
    );
    await printed(second, 'seq 100');
    const third = await restart(instance, second);
    expect(filesIn(join(instance.home, 'panes'))).toEqual([]);
    expect(await third.list()).toEqual([]);
  },
);

test.concurrent(
  'an environment reaches no file, and what a pane shows never reaches the log',
  async ({ instance }) => {
    const env = { TOKEN: 'hunter2-env' };
    await instance.cli(['ls'], { env });
    const client = await instance.connect();
    const source = String.raw`printf '\033]2;hunter2-title\007\033]633;EnvSingleEntry;TOKEN;%s\007' $TOKEN`;
    const pane = await printed(client, `${source}; echo hunter2-output`, { env });
    await pane.write('hunter2-input\n');
    await client.spawn({ program: 'missing', env }).catch(() => {});
    const next = await restart(instance, client);
    await next.pane(pane.id).revive({ program: 'sh', env });
    await next.shutdown({ force: true });

    expect(contentOf(directoryOf(instance, pane))).toContain('hunter2-output');
    expect(contentOf(instance.home)).not.toContain('hunter2-env');
    const log = readFileSync(client.home.log, 'utf8');
    expect(log).toContain(`${pane.id}: revived`);
    expect(log).not.toContain('hunter2');
  },
);

test.concurrent('finished panes past the count go, oldest first', async ({ client, instance }) => {
  await client.configure({ keepFinished: { days: 30, count: 2 } });
  await printed(client, 'true', { name: 'running' });
  for (const name of ['a', 'b', 'c']) await (await script(client, 'true', { name })).wait();
  expect((await client.list()).map(({ name }) => name)).toEqual(['running', 'b', 'c']);
  const next = await restart(instance, client);
  expect((await next.list()).map(({ name }) => name)).toEqual(['running', 'c']);
});

test.concurrent(
  'a finished pane goes after 30 days, which for a lost one count from when it was found',
  async ({ client, instance }) => {
    const old = await script(client, 'true', { name: 'old' });
    const recent = await script(client, 'true', { name: 'recent' });
    const lost = await printed(client, 'true', { name: 'lost' });
    await Promise.all([old.wait(), recent.wait()]);
    const age = (pane, days) => {
      const file = join(directoryOf(instance, pane), 'pane.json');
      const older = (key, value) => (/At$/.test(key) && value ? value - days * 86_400_000 : value);
      writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8'), older)));
    };
    const next = await restart(instance, client, 'SIGTERM', () => {
      age(old, 31);
      age(recent, 29);
      age(lost, 90);
      mkdirSync(join(instance.home, 'panes', 'empty'));
    });
    expect((await next.list()).map(({ name }) => name)).toEqual(['lost', 'recent']);
    await eventually(() => existsSync(directoryOf(instance, old))).toBe(false);
  },
);
