import { expect } from 'vitest';
import { test } from '../../support/instance';
import { isAlive, untilGone } from '../../support/processes';
import { WINDOWS, scriptFile, start } from './programs';

async function ready(instance, source: string) {
  const pane = await start(instance, `${source}; stay()`);
  await pane.waitFor(/ready/);
  return pane;
}

test('an interrupt ends one pane and not another', async ({ instance }) => {
  const [one, other] = [await ready(instance, ''), await ready(instance, '')];
  await one.interrupt();
  await one.wait();
  expect((await other.info()).state).toBe('running');
});

test('a hang-up ends a program', async ({ instance }) => {
  const pane = await ready(instance, '');
  await pane.hangup();
  expect(await pane.wait()).toEqual({ exitCode: null, signal: 'SIGHUP' });
});

test('terminate ends a program', async ({ instance }) => {
  const pane = await ready(instance, '');
  await pane.terminate();
  expect(await pane.wait()).toEqual({ exitCode: null, signal: 'SIGTERM' });
});

test("kill ends the program's children too, with status 137", async ({ instance }) => {
  // A shell stands between them, since on Windows Node itself ends its direct children.
  const line = `"${process.execPath}" "${scriptFile(instance, `say('child ' + process.pid); stay()`)}"`;
  const pane = await start(
    instance,
    `require('child_process').spawn(${JSON.stringify(line)}, { shell: true, stdio: ${WINDOWS ? '"ignore"' : '"inherit"'} })`,
  );
  const child = Number((await pane.waitFor(/child \d+/)).split(' ')[1]);
  expect(isAlive(child)).toBe(true);
  await pane.kill();
  expect((await instance.cli(['wait', pane.id])).code).toBe(137);
  await untilGone(child);
});

test('a signal that the system lacks is refused, and harms nothing', async ({ instance }) => {
  const pane = await ready(instance, '');
  const [signal, message] = WINDOWS ? ['quit', /Windows has no SIGQUIT/] : ['break', /no signal/];
  await expect(pane.signal(signal)).rejects.toThrow(message);
  expect((await pane.info()).state).toBe('running');
});

test('closing ends a program that floods and ignores a hang-up', async ({ instance, client }) => {
  const pane = await ready(
    instance,
    `process.on('SIGHUP', () => {}); setInterval(() => say('flood '.repeat(500)), 1)`,
  );
  const { pid } = await pane.info();
  await pane.waitFor(/flood/);
  await pane.close();
  expect(isAlive(pid)).toBe(false);
  expect(await client.list()).toEqual([]);
});
