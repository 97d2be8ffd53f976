import { expect } from 'vitest';
import { test } from '../../support/instance';
import { start } from './programs';

/* Wine cannot run these: its console quits on Ctrl+C, and ignores a resize. */

test('a program can handle an interrupt', async ({ instance }) => {
  const pane = await start(instance, `process.on('SIGINT', () => process.exit(7)); stay()`);
  await pane.waitFor(/ready/);
  await pane.interrupt();
  expect(await pane.wait()).toEqual({ exitCode: 7, signal: null });
});

test('a program that does not handle an interrupt has status 130', async ({ instance }) => {
  const pane = await start(instance, 'stay()');
  await pane.waitFor(/ready/);
  await pane.interrupt();
  expect((await instance.cli(['wait', pane.id])).code).toBe(130);
});

test('a program sees a new size', async ({ instance }) => {
  const pane = await start(
    instance,
    `setInterval(() => say(new tty.WriteStream(open('CONOUT$', 1)).getWindowSize().join('x')), 100)`,
  );
  await pane.waitFor(/80x24/);
  await pane.resize({ cols: 60, rows: 20 });
  expect(await pane.waitFor(/60x/)).toMatch(/^60x20/);
});
