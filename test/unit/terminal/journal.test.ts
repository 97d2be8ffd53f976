import { describe, expect, test } from 'vitest';
import { storedCommands, storedFloor } from '../../../src/backend/terminal';
import { Harness, SMALL, numbered } from '../../support/terminal/harness';

const mark = (data) => `\x1b]633;${data}\x07`;
const start = (line) => `${mark('A')}$ ${mark('B')}${line}\r\n${mark(`E;${line}`)}${mark('C')}`;
const run = (line, output = '', status = 0) => start(line) + output + mark(`D;${status}`);
const plain = (output) => output.replaceAll('\r', '');
const CLEAR = '\x1b[H\x1b[2J\x1b[3J';

function rebooted({ model }) {
  const pane = new Harness();
  pane.model.restore({ ...model.save(), live: undefined });
  return pane;
}

const outputs = ({ model }) =>
  model.commands().map(({ index }) => `${model.commandOutput(index).text}`);

describe("a program's clear", () => {
  test.each([CLEAR, '\x1bc'])(
    '(%j) only hides the history and the screen, also after a reboot',
    (clear) => {
      const pane = new Harness().write(numbered(1, 50), 'last', clear, 'new');
      for (const each of [pane, rebooted(pane)]) {
        each.model.resize({ cols: 30, rows: 40 });
        expect([each.text(), each.attach().lines()]).toEqual(['new\n', ['new']]);
        expect(each.text({ all: true })).toBe(`${plain(numbered(1, 50))}last\nnew\n`);
        expect(storedFloor(each.model.save().durable)).toBe(51);
      }
    },
  );

  test('in a full-screen program keeps both screens', () => {
    const pane = new Harness().write('$ vim\r\n\x1b[?1049h\x1b[Hfile\x1bc');
    expect(pane.text({ all: true })).toBe('$ vim\nfile\n');
  });

  test('leaves hidden lines to count against the limit, and to go first', () => {
    const pane = new Harness(SMALL, { lines: 10, megabytes: 1 }).write(
      numbered(1, 50),
      CLEAR,
      numbered(51, 60),
    );
    expect(pane.text({ all: true })).toBe(plain(numbered(46, 60)));
  });

  test('erases when cleared history is not kept, and so does turning that off', () => {
    const pane = new Harness().write(run('echo', 'secret\r\n'), CLEAR);
    const stored = new Harness();
    stored.model.setKeepCleared(false);
    stored.model.restore(pane.model.save());
    expect(stored.text({ all: true })).toBe('');
    pane.model.setKeepCleared(false);
    expect([pane.text({ all: true }), pane.model.commands()]).toEqual(['', []]);
    const { history, screen, durable } = pane
      .write(run('echo', 'secret\r\n'), '\x1bc')
      .model.save();
    expect(`${history}${screen}${durable}`).not.toMatch(/secret|echo/);
  });
});

test('Clear erases the hidden lines and the journal, and an older history cannot bring them back', () => {
  const pane = new Harness().write(
    run('cat', numbered(1, 50, 'secret')),
    CLEAR,
    run('ls'),
    start('make'),
  );
  const before = pane.model.save();
  pane.model.clear();
  const after = pane.write('built\r\n').model.save();
  expect(`${after.history}${after.screen}${after.durable}${after.live}`).not.toMatch(
    /secret|\bcat\b|"ls"/,
  );
  expect(pane.model.commandOutput(3)).toEqual({ text: Buffer.from('built\n'), truncated: true });
  const restored = new Harness();
  restored.model.restore({ ...after, from: before.from, history: before.history });
  expect(restored.text({ all: true })).toBe('built\n');
});

describe('the journal', () => {
  test('has each command with its directory, times and status', () => {
    const pane = new Harness().write(mark('P;Cwd=/a'), start('cd /b && false'));
    pane.time = 2500;
    pane.write(mark('D;1'), mark('P;Cwd=/b'), start('make'));
    const expected = [
      {
        index: 1,
        commandLine: 'cd /b && false',
        cwd: '/a',
        startedAt: 1000,
        endedAt: 2500,
        exitCode: 1,
      },
      { index: 2, commandLine: 'make', cwd: '/b', startedAt: 2500, endedAt: null, exitCode: null },
    ];
    expect(pane.model.commands()).toMatchObject(expected);
    expect(storedCommands(pane.model.save().durable)).toMatchObject(expected);
  });

  test('gives each output exactly, after clears, resizes and a reboot', () => {
    const printed = ['', 'no line end é', numbered(1, 500), `${'long '.repeat(9000)}`, 'a\r\n\r\n'];
    const pane = new Harness().write(
      ...printed.map((output) => run('cmd', output)),
      run('clear', CLEAR),
    );
    const expected = [...printed.map(plain), ''];
    expect(outputs(pane)).toEqual(expected);
    pane.model.resize({ cols: 33, rows: 20 });
    expect(outputs(rebooted(pane))).toEqual(expected);
  });

  test('goes on counting after a reboot, which cuts off the running command', () => {
    const pane = rebooted(new Harness().write(run('ls'), start('make'), 'half\r\n'));
    pane.model.startOver('divider');
    pane.write(run('pwd', '/\r\n'));
    expect(pane.model.commands()).toMatchObject([
      { index: 1 },
      { index: 2, endedAt: null },
      { index: 3 },
    ]);
    expect(outputs(pane)).toEqual(['', 'half\n', '/\n']);
  });

  test("does not give a later command's text as the output that it printed over", () => {
    const pane = new Harness().write(
      run('ls', 'a\r\n'),
      run('wipe', '\x1b[H\x1b[J'),
      run('echo', 'b\r\n'),
    );
    expect(outputs(pane)).toEqual(['', '', 'b\n']);
    expect(pane.model.commandOutput(1).truncated).toBe(true);
  });

  test('is bounded with the history, and by itself', () => {
    const pane = new Harness(SMALL, { lines: 10, megabytes: 1 }).write(
      run('old', 'x\r\n'),
      run('seq', numbered(1, 99)),
    );
    expect(pane.model.commands()).toMatchObject([{ index: 2 }]);
    expect([pane.model.commandOutput(1), pane.model.commandOutput(2).truncated]).toEqual([
      undefined,
      true,
    ]);
    const flooded = new Harness().write(
      `${mark(`E;${'x'.repeat(9999)}`)}${mark('C')}${mark('D')}`.repeat(300),
    );
    expect(flooded.model.save().durable.length).toBeLessThan(1.1 * 1024 * 1024);
  });
});

test('output with no line end is kept when the next prompt is drawn over it', () => {
  const pane = new Harness().write(run('printf', 'one\r\nabc'), '\r', run('echo', 'x\r\n'));
  for (const each of [pane, rebooted(pane)]) expect(outputs(each)).toEqual(['one\nabc', 'x\n']);
});

test('a prompt that a killed program has left on the alternate screen is known as such', () => {
  const pane = new Harness().write(run('vim', '\x1b[?1049h', 137), mark('A'), '$ ', mark('B'));
  expect(pane.model.promptLine).toBe('onAlternate');
});
