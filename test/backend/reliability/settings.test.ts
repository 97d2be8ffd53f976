import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/instance';
import { script } from '../../support/panes';
import { untilGone } from '../../support/processes';
import { contentOf, directoryOf, eventually, printed, restart } from './support';

test.concurrent(
  'while "persist" cannot be read nothing is saved or erased, and the CLI names the line',
  async ({ client, instance }) => {
    const old = await printed(client, 'echo stored before');
    const { settings, panes } = client.home;
    const next = await restart(instance, client, 'SIGTERM', () =>
      writeFileSync(settings, '{\n  // No history on disk\n  "persist": "no",\n}\n'),
    );
    const before = contentOf(panes);
    await printed(next, 'echo secret');
    await next.configure({ history: { lines: 99, megabytes: 9 } });
    expect(await next.pane(old.id).history()).toContain('stored before');
    expect((await instance.cli(['ls'])).stderr).toMatch(
      /settings\.json, line 3: .*neither saved nor erased/,
    );

    const last = await restart(instance, next);
    expect(contentOf(panes)).toBe(before);
    await last.configure({ persist: false });
    expect(contentOf(panes)).toBe('');
    expect(await last.pane(old.id).history()).toContain('stored before');
  },
);

test.concurrent(
  'while "keepFinished" cannot be read nothing is pruned',
  async ({ client, instance }) => {
    const pane = await script(client, 'true');
    await pane.wait();
    const next = await restart(instance, client, 'SIGTERM', () => {
      const file = join(directoryOf(instance, pane), 'pane.json');
      const endedAt = Date.now() - 100 * 86_400_000;
      writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), endedAt }));
      writeFileSync(client.home.settings, '{"keepFinished": {"days": "365", "count": 1}}');
    });
    await (await script(next, 'true')).wait();
    expect(await next.list()).toHaveLength(2);
  },
);

test.concurrent(
  'a saved file takes effect without a restart, and a mistake in it erases nothing',
  async ({ client }) => {
    const { settings, panes } = client.home;
    const warnings = async () => (await client.status()).warnings.map(({ message }) => message);
    for (const word of ['first', 'second']) await (await script(client, `echo ${word}`)).wait();

    writeFileSync(settings, '{"keepFinished": {"count": 1,000}}');
    await eventually(warnings).toEqual([expect.stringMatching(/line 1: .*no finished pane/)]);
    await (await script(client, 'echo meanwhile')).wait();
    expect(await client.list()).toHaveLength(3);
    expect(contentOf(panes)).not.toContain('meanwhile');

    writeFileSync(settings, '{"keepFinished": {"count": 1000}, "persistImages": true}');
    await eventually(warnings).toEqual([expect.stringContaining('no setting "persistImages"')]);
    await eventually(() => contentOf(panes)).toMatch(/meanwhile/);

    writeFileSync(settings, '{"keepfinished": {"count": 1}, "persist": false}');
    await eventually(async () => (await client.list()).length).toBe(1);
    await eventually(() => readdirSync(panes)).toEqual([]);
    expect(await warnings()).toEqual([]);
  },
);

test.concurrent(
  'turning persist off is finished before a backend that is told to stop goes',
  async ({ client, instance }) => {
    await Promise.all(Array.from({ length: 20 }, () => printed(client, 'seq 2000')));
    const next = await restart(instance, client);
    const turnedOff = next.configure({ persist: false }).catch(() => {});
    await next.shutdown();
    await Promise.all([turnedOff, untilGone(next.backend.pid)]);
    expect(readdirSync(next.home.panes)).toEqual([]);
  },
);
