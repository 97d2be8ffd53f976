import { expect } from 'vitest';
import { test } from '../support/instance';
import { numbers, script } from '../support/panes';
import { describeRelease, libraryIn, releaseDist } from '../support/releases';

describeRelease('0.1.0', (version) => {
  test('its backend is refused new abilities, with the way out, and serves the rest', async ({
    instance,
  }) => {
    const released = await libraryIn(releaseDist(version)).connect({ home: instance.home });
    const { id } = await script(released, 'seq 100; exec cat');
    released.disconnect();
    const client = await instance.connect();
    expect(client.backend.build.version).toBe(version);
    const pane = client.pane(id);
    await pane.waitFor(/^100$/);

    const refusal = {
      code: 'Unsupported',
      message: expect.stringMatching(/backend is older.*everpane restart-backend/s),
    };
    await expect(pane.commands()).rejects.toMatchObject(refusal);
    await expect(client.configure({ keepCleared: true })).rejects.toMatchObject(refusal);
    const { code, stderr } = await instance.cli(['commands', id]);
    expect([code, stderr]).toEqual([1, refusal.message]);

    expect(await client.configure({ history: { lines: 500 } })).toMatchObject({
      history: { lines: 500, megabytes: 128 },
    });
    expect(await pane.history({ all: true, last: 2 })).toBe('99\n100\n');
    const hits = [];
    for await (const hit of client.search('50', { pane: id, context: 2, all: true }))
      hits.push(hit);
    expect(hits).toMatchObject([{ line: 50, before: numbers(48, 49), after: numbers(51, 52) }]);
  });
});
