/** Copies a pane's directory at every moment of a save at which a crash could leave it. */
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { blankDescription } from '../../../src/backend/store/description';
import { Saver } from '../../../src/backend/store/saver';
import { createTerminal } from '../../../src/backend/terminal';

const hooks = vi.hoisted(() => ({ atCrashPoint: () => {} }));

vi.mock('node:fs/promises', async (original) => {
  const fs = await original<typeof import('node:fs/promises')>();
  const observed =
    (call) =>
    async (...args) => {
      const result = await call(...args);
      hooks.atCrashPoint();
      return result;
    };
  async function open(...args) {
    const file = await observed(fs.open)(...args);
    const write = observed(file.writeFile.bind(file));
    file.writeFile = async (bytes) => {
      for (const [from, to] of [[0, 30], [30, -30], [-30]]) await write(bytes.subarray(from, to));
    };
    return file;
  }
  return { ...fs, open, rename: observed(fs.rename), rm: observed(fs.rm) };
});

const SILENT = { output() {}, reply() {}, event() {} };
const HISTORY = { lines: 2000, megabytes: 8 };

function textOf(terminal) {
  const { first, end } = terminal.textRange();
  return String(terminal.text(first, end, Infinity).data).trimEnd();
}

function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'ep-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

function paneAt(
  directory: string,
  hooks = {},
  saved = (_, error) => expect(error).toBeUndefined(),
) {
  const warnings: string[] = [];
  const log = { warn: (key) => warnings.push(key) };
  const host = { log, persist: true, saved };
  const pane = {
    warnings,
    terminal: createTerminal({ size: { cols: 80, rows: 24 }, history: HISTORY }, SILENT),
    saver: new Saver(host as never, directory, {
      description: () => blankDescription('pane'),
      terminal: () => pane.terminal,
      ...hooks,
    }),
    print(prefix: string, count: number) {
      for (let line = 0; line < count; line++)
        pane.terminal.write(Buffer.from(`${prefix} ${line}\r\n`));
    },
    save() {
      pane.saver.markUnsaved();
      return pane.saver.flush();
    },
    restore() {
      const stored = pane.saver.read();
      if (stored) pane.terminal.restore(stored);
      return textOf(pane.terminal);
    },
  };
  return pane;
}

async function copiesDuring(directory: string, save: () => Promise<void>) {
  const copies: string[] = [];
  hooks.atCrashPoint = () => {
    copies.push(scratch());
    cpSync(directory, copies.at(-1), { recursive: true });
  };
  await save();
  hooks.atCrashPoint = () => {};
  expect(copies.length).toBeGreaterThan(10);
  return copies;
}

const CHANGES = {
  'more lines': (pane) => pane.print('more', 700),
  'a flood that replaces the whole history': (pane) => pane.print('flood', 5000),
  'a clear': (pane) => pane.terminal.clear(),
  'lines pulled back onto the screen and overwritten': (pane) => {
    pane.terminal.resize({ cols: 80, rows: 300 });
    pane.terminal.write(Buffer.from('\x1b[H\x1b[J'));
    pane.print('new', 350);
  },
};

test.for(Object.keys(CHANGES))(
  'a crash while saving %s leaves the state before or after, and no warning',
  async (change) => {
    const directory = scratch();
    const pane = paneAt(directory);
    pane.print('old', 1000);
    await pane.save();
    const before = textOf(pane.terminal);
    CHANGES[change](pane);
    for (const copy of await copiesDuring(directory, pane.save)) {
      const after = paneAt(copy);
      expect([before, textOf(pane.terminal)]).toContain(after.restore());
      expect(after.warnings).toEqual([]);
    }
  },
);

test("a crash during a pane's first save gives no warning", async () => {
  const directory = scratch();
  const pane = paneAt(directory);
  pane.print('first', 1000);
  for (const copy of await copiesDuring(directory, pane.save)) {
    const after = paneAt(copy);
    expect(['', textOf(pane.terminal)]).toContain(after.restore());
    expect(after.warnings).toEqual([]);
  }
});

test('after a crash, the lines that the keeper lacks are read, and saving goes on from them', async () => {
  const directory = scratch();
  const pane = paneAt(directory);
  pane.print('old', 1000);
  await pane.save();
  CHANGES['lines pulled back onto the screen and overwritten'](pane);
  const held = pane.terminal.save(600);
  for (const copy of await copiesDuring(directory, pane.save)) {
    const next = paneAt(copy);
    const { from, history } = next.saver.readHistory(100, 600);
    expect(from).toBe(100);
    next.terminal.restore({ ...held, from, history: [...history, ...held.history] });
    next.print('later', 500);
    await next.save();
    const last = paneAt(copy);
    expect(last.restore()).toMatch(/^old 100\n.*\nold 600\n.*\nnew 0\n.*\nlater 499$/s);
    expect(textOf(last.terminal)).toBe(textOf(next.terminal));
    expect([...next.warnings, ...last.warnings]).toEqual([]);
  }
});

test('a save that fails after a resize keeps the file whose lines have gone back onto the screen', async () => {
  const directory = scratch();
  const first = paneAt(directory);
  first.print('old', 1000);
  await first.save();
  // Each backend begins a file of its own.
  const errors = [];
  const pane = paneAt(directory, {}, (_, error) => error && errors.push(error.code));
  pane.restore();
  pane.print('more', 10);
  await pane.save();
  const stored = textOf(pane.terminal);
  CHANGES['lines pulled back onto the screen and overwritten'](pane);
  mkdirSync(join(directory, 'screen.new'));
  await pane.save();
  pane.saver.stopSaving();
  expect(errors).toEqual(['EISDIR']);
  const next = paneAt(directory);
  expect(next.restore()).toBe(stored);
  expect(next.warnings).toEqual([]);
});

test('nothing is written until the source has let it be', async () => {
  const order: string[] = [];
  const pane = paneAt(scratch(), {
    beforeWrite: () => new Promise((resolve) => setImmediate(() => resolve(order.push('allowed')))),
    saved: () => order.push('saved'),
  });
  hooks.atCrashPoint = () => order.push('written');
  await pane.save();
  hooks.atCrashPoint = () => {};
  expect([...new Set(order)]).toEqual(['allowed', 'written', 'saved']);
});
