/** Each case is read from a pane in memory, and again from its files by the next backend. */
import type { Client, SearchOptions } from 'everpane';
import { expect } from 'vitest';
import { type Instance, test } from '../support/instance';
import { linesOf, numbers, script } from '../support/panes';
import { untilGone } from '../support/processes';
import { contentOf } from './reliability/support';

const CLEAR = String.raw`printf '\033[H\033[2J\033[3J'`;

async function beforeAndAfterReboot(
  instance: Instance,
  client: Client,
  check: (client: Client) => Promise<void>,
) {
  await check(client);
  await client.shutdown({ force: true });
  await untilGone(client.backend.pid);
  await check(await instance.connect());
}

async function hitsOf(client: Client, text: string, options: SearchOptions = {}) {
  const hits = [];
  for await (const hit of client.search(text, options)) hits.push(hit);
  return hits;
}

test.concurrent(
  'cleared lines are found only when all are asked for',
  async ({ instance, client }) => {
    const pane = await script(client, `seq 100; ${CLEAR}; seq 101 150`);
    await pane.wait();
    await beforeAndAfterReboot(instance, client, async (client) => {
      const read = async (options) => linesOf(await client.pane(pane.id).history(options));
      expect(await read({})).toEqual(numbers(101, 150));
      expect(await read({ all: true })).toEqual(numbers(1, 150));
      expect(await read({ last: 60 })).toEqual(numbers(101, 150));
      expect(await read({ last: 60, all: true })).toEqual(numbers(91, 150));
      expect(await client.pane(pane.id).history({ last: 0 })).toBe('');
      expect(await hitsOf(client, '99')).toEqual([]);
      expect(await hitsOf(client, '99', { all: true })).toMatchObject([{ line: 99, text: '99' }]);
      expect(await hitsOf(client, '101', { context: 1 })).toMatchObject([
        { line: 1, before: [], after: ['102'] },
      ]);
    });
  },
);

test.concurrent(
  'turning keepCleared off takes cleared lines off the disk',
  async ({ instance, client }) => {
    const pane = await script(client, `echo secret; ${CLEAR}; seq 100; exec cat`);
    await pane.waitFor(/^100$/);
    await expect.poll(() => contentOf(client.home.panes)).toContain('secret\r\n');
    await client.configure({ keepCleared: false });
    await beforeAndAfterReboot(instance, client, async (client) => {
      expect(linesOf(await client.pane(pane.id).history({ all: true }))).toEqual(numbers(1, 100));
    });
    expect(contentOf(client.home.panes)).not.toContain('secret\r\n');
  },
);

test.concurrent(
  'a search skips no hit in a long history, and gives context across pages',
  async ({ instance, client }) => {
    const coloured = String.raw`printf 'Nee\033[31mdle \033]8;;http://x\007é漢\033]8;;\007\033[m\n'`;
    const source = `${coloured}; seq 400000; ${coloured}; seq 400001 400100; ${coloured}`;
    const pane = await script(client, source, { name: 'long', history: { lines: 1_000_000 } });
    await Promise.all([pane.wait(), (await script(client, 'echo needle')).wait()]);
    await beforeAndAfterReboot(instance, client, async (client) => {
      for (const [text, regex] of [
        ['needle é漢', false],
        ['^Ne+dle', true],
      ] as const) {
        expect(await hitsOf(client, text, { regex, pane: 'long', context: 1 })).toMatchObject([
          { line: 1, before: [], after: ['1'] },
          { line: 400_002, before: ['400000'], after: ['400001'] },
          { line: 400_103, before: ['400100'], after: [] },
        ]);
      }
      const [{ before, after }] = await hitsOf(client, '200000', { context: 190_000 });
      expect([before.length, before[0], after.length, after.at(-1)]).toEqual([
        190_000,
        '10000',
        190_000,
        '390000',
      ]);
      await expect(hitsOf(client, 'x', { pane: 'none' })).rejects.toMatchObject({
        code: 'PaneNotFound',
      });
      await expect(hitsOf(client, 'x', { context: -1 })).rejects.toMatchObject({
        code: 'InvalidArgument',
      });
    });
  },
);

test.concurrent(
  "the journal gives each command's output, after a clear and a reboot",
  async ({ instance, client }) => {
    const options = { program: 'bash', env: { HOME: instance.scratch }, cwd: instance.scratch };
    const pane = await client.spawn({ ...options, history: { lines: 1_000_000 } });
    const other = await client.spawn(options);
    await pane.run('seq 300000');
    await other.run('echo between');
    await pane.run('printf unfinished; (exit 3)');
    await pane.run('clear');
    await pane.run('echo last');
    await beforeAndAfterReboot(instance, client, async (client) => {
      const all = await client.commands();
      expect(all.map(({ pane, index }) => [pane, index])).toEqual([
        [pane.id, 1],
        [other.id, 1],
        ...[2, 3, 4].map((index) => [pane.id, index]),
      ]);
      expect(all[0]).toMatchObject({
        commandLine: 'seq 300000',
        cwd: instance.scratch,
        exitCode: 0,
      });
      expect(await client.commands({ failed: true })).toMatchObject([{ index: 2, exitCode: 3 }]);
      expect(await client.commands({ since: all.at(-1).endedAt + 1 })).toEqual([]);
      const output = (index: number) => client.pane(pane.id).commandOutput(index);
      const long = await output(1);
      expect([long.output === `${numbers(1, 300_000).join('\n')}\n`, long.truncated]).toEqual([
        true,
        false,
      ]);
      expect(await output(2)).toMatchObject({ output: 'unfinished', exitCode: 3 });
      expect(await output(-1)).toMatchObject({ index: 4, output: 'last\n' });
      for (const index of [0, 5, -5]) {
        await expect(output(index)).rejects.toMatchObject({ code: 'CommandNotFound' });
      }
    });
  },
);
