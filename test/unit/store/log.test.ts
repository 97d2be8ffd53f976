import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Log } from '../../../src/backend/log';

function newLog() {
  const directory = mkdtempSync(join(tmpdir(), 'ep-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, 'log');
  return { directory, log: new Log(file), text: () => readFileSync(file, 'utf8') };
}

test('the log stays near a megabyte, and keeps its newest lines', () => {
  const { directory, log, text } = newLog();
  for (let line = 0; line < 1000; line++) log.info(`line ${line} ${'x'.repeat(20 * line)}`);
  const sizes = readdirSync(directory).map((name) => statSync(join(directory, name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(1.05 * 2 ** 20);
  expect(text()).toContain('line 999 ');
});

test('a fault that repeats is logged once, by its place and without its message', () => {
  const { log, text } = newLog();
  for (let turn = 0; turn < 9; turn++)
    log.fault('output', new RangeError('hunter2\n    at hunter2'));
  expect(text()).toMatch(/^[^\n]* output: RangeError at [^\n]*log\.test\.ts[^\n]*\n$/);
  expect(text()).not.toContain('hunter2');
});

test('a line of the log cannot hold a control character', () => {
  const { log, text } = newLog();
  log.info('a\nb\x1b[2J');
  expect(text()).toMatch(/\] a\\x0ab\\x1b\[2J\n$/);
});
