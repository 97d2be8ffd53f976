import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST, type Instance, test } from '../../support/instance';
import { script } from '../../support/panes';

const REPORT = 'echo $(ulimit -S -t) $(ulimit -S -f) $(ulimit -S -s)';

/** Starts the first pane, and so the keeper, after this prefix has run in a shell. */
function startAfter({ env }: Instance, prefix: string) {
  const cli = [process.execPath, join(DIST, 'cli.js'), 'new', '--', 'sh', '-c', REPORT];
  return String(execFileSync('sh', ['-c', `${prefix} "$@"`, 'sh', ...cli], { env })).trim();
}

test("a caller's soft limits reach its own pane, and no other", async ({ instance, skip }) => {
  skip(process.platform !== 'linux', 'needs Linux');
  const id = startAfter(instance, 'ulimit -S -t 500; ulimit -S -f 90000; ulimit -S -s 4000;');
  const client = await instance.connect();
  const [theirs, ours] = [client.pane(id), await script(client, REPORT)];
  await Promise.all([theirs.wait(), ours.wait()]);
  expect((await theirs.history()).trim()).toBe('500 90000 4000');
  expect((await ours.history()).trim()).toBe(String(execFileSync('sh', ['-c', REPORT])).trim());
  // A limit on time would end the keeper, and every program with it.
  const keeper = readFileSync(`/proc/${client.backend.keeperPid}/limits`, 'utf8');
  expect(keeper).toMatch(/^Max cpu time +unlimited/m);
  expect((await client.status()).warnings).toEqual([]);
});

test('a hard limit and a lower priority are reported', async ({ instance, skip }) => {
  skip(process.platform !== 'linux', 'needs Linux');
  startAfter(instance, 'ulimit -t 500; nice -n 5');
  const lack = /a hard limit of 500 on cpu time and a lower priority/;
  expect((await instance.cli(['doctor'])).stdout).toMatch(lack);
  const client = await instance.connect();
  expect(await (await script(client, 'true')).wait()).toMatchObject({ exitCode: 0 });
  expect((await client.status()).warnings).toEqual([
    { key: 'limits', message: expect.stringMatching(lack) },
  ]);
});
