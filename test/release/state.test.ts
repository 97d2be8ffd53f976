import type { Client } from 'everpane';
import { expect } from 'vitest';
import { DIST, type Instance, test } from '../support/instance';
import { script } from '../support/panes';
import { untilGone } from '../support/processes';
import { describeEachRelease, libraryIn, releaseDist } from '../support/releases';

const SETTINGS = {
  history: { lines: 40_000, megabytes: 16 },
  persist: true,
  keepFinished: { days: 90, count: 100 },
};

const SOURCES = {
  // More than one history file, and more lines than the limit.
  long: `seq -f 'line %g of a long build' 50000; exit 2`,
  styled: String.raw`printf '\033[1;31mrouge é 漢字\033[m \033]8;;https://example.com\007link\033]8;;\007\n'; seq 40`,
  wrapped: `printf '%0500d\\n' 1 2 3 4 5 6 7 8`,
  cleared: String.raw`seq 100; printf '\033[H\033[2J\033[3J'; seq 200 260`,
  empty: 'true',
};

/** Release 0.1 knows of no hidden lines, so after a downgrade it shows them too. */
async function contents(client: Client) {
  const panes = await client.list();
  return Promise.all(
    panes.map(async ({ id, name, state, exitCode, cols, rows, meta, args }) => ({
      info: { id, name, state, exitCode, cols, rows, meta, args },
      history: await client.pane(id).history({ all: true }),
    })),
  );
}

async function stop(client: Client) {
  await client.shutdown({ force: true });
  await untilGone(client.backend.pid);
}

/** One build stores panes. Another must then read what the first reads back, and add to it. */
async function handOver({ home }: Instance, writer: string, reader: string) {
  let client = await libraryIn(writer).connect({ home });
  await client.configure(SETTINGS);
  for (const [name, source] of Object.entries(SOURCES)) {
    await (await script(client, source, { name, meta: { place: name } })).wait();
  }
  const lost = await script(client, String.raw`seq 50; printf '\033[?1049hfull screen'; exec cat`);
  await lost.waitFor(/full screen/);
  await stop(client);
  client = await libraryIn(writer).connect({ home });
  const stored = await contents(client);
  expect(stored[0].history).toContain('line 12345 of a long build\n');
  await stop(client);

  client = await libraryIn(reader).connect({ home });
  expect(await contents(client)).toEqual(stored);
  expect(await client.status()).toMatchObject({ settings: SETTINGS, warnings: [] });
  const styled = await client.find('styled');
  expect(String(await styled.snapshot())).toContain('https://example.com');
  await styled.revive({ program: 'seq', args: ['1000', '1100'] });
  await styled.wait();
  await stop(client);

  client = await libraryIn(reader).connect({ home });
  expect(await client.pane(styled.id).history()).toMatch(/^rouge é 漢字 link\n1\n.*\n1100\n$/s);
  expect((await client.status()).warnings).toEqual([]);
  client.disconnect();
}

describeEachRelease((version) => {
  test('our backend opens a state directory that it wrote, whole', ({ instance }) =>
    handOver(instance, releaseDist(version), DIST));

  test('it opens a state directory that our backend wrote, after a downgrade', ({ instance }) =>
    handOver(instance, DIST, releaseDist(version)));
});
