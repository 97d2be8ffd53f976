import { describe, expect, test } from 'vitest';
import { storedScreenText } from '../../../src/backend/terminal';
import { Harness, SMALL, numbered } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';
import { stateOf } from '../../support/terminal/state';

const MB = 1024 * 1024;
const plain = (output) => output.replaceAll('\r', '');
const size = (buffers) => Buffer.concat(buffers).length;

describe('limits', () => {
  test.each([0, 1, 100, 20_000])('%i lines are kept above the screen, and no more', (lines) => {
    const pane = new Harness(SMALL, { lines, megabytes: 128 }).write(numbered(0, 49_999));
    expect(pane.model.textRange()).toEqual({ first: 49_995 - lines, screen: 49_995, end: 50_000 });
    expect(pane.text()).toBe(plain(numbered(49_995 - lines, 49_999)));
    expect(pane.attach(50_000).lines()).toHaveLength(lines + 5);
  });

  test('the cap in megabytes applies when it is reached first', () => {
    const pane = new Harness(SMALL, { lines: 1e6, megabytes: 1 }).write(numbered(0, 400_000));
    const { first } = pane.model.textRange();
    expect(size(pane.model.snapshot(1e6))).toBeLessThanOrEqual(MB);
    expect(size(pane.model.snapshot(1e6))).toBeGreaterThan(0.9 * MB);
    expect(pane.text()).toBe(plain(numbered(first, 400_000)));
  });

  test('lowering a limit drops lines for good', () => {
    const pane = new Harness().write(numbered(0, 999));
    pane.model.setHistoryLimits({ lines: 10, megabytes: 1 });
    pane.model.setHistoryLimits({ lines: 1000, megabytes: 1 });
    expect(pane.model.textRange().first).toBeGreaterThanOrEqual(984);
  });

  test('a long line is kept whole', () => {
    const line = '0123456789é'.repeat(100_000);
    expect(new Harness().write(`a\r\n${line}\r\nb`).text()).toBe(`a\n${line}\nb\n`);
  });

  test('an endless line is bounded in memory, in a snapshot and in a save', () => {
    const pane = new Harness({ cols: 100, rows: 6 }).write(
      '\r\n'.repeat(6),
      'x'.repeat(10 * MB),
      'END',
    );
    expect(pane.text().length).toBeLessThan(8.1 * MB);
    expect(size(pane.model.snapshot(1000))).toBeLessThan(200_000);
    expect(pane.model.save().screen.length).toBeLessThan(8.1 * MB);
    pane.model.resize({ cols: 77, rows: 9 });
    expect(pane.attach().screen().join('')).toMatch(/^x{600,}(END)?$/);
  });

  test('a snapshot comes in whole pieces of at most 64 KB', () => {
    const wide = { cols: 5000, rows: 4 };
    const link = `\x1b]8;;file:///${'a'.repeat(1500)}\x07${'\x1b[31m漢\x1b[32m字'.repeat(25)}\x1b]8;;\x07`;
    const row = `${link.repeat(50)}\r\n`;
    const client = new Reference(wide);
    for (const chunk of new Harness(wide).write(row.repeat(12)).model.snapshot(100)) {
      expect(chunk.length).toBeLessThanOrEqual(64 * 1024);
      client.write(`${chunk}\x1b[?31337$p`);
    }
    expect(client.lines()).toEqual(Array(12).fill('漢字'.repeat(1250)));
  });
});

describe('resizing', () => {
  const output = numbered(1, 3000, 'a long line with 漢字 number ');

  test.each([
    [1, 1],
    [2, 6],
    [1000, 1000],
    [20, 4000],
  ])('to %i by %i and back loses no line', (cols, rows) => {
    const pane = new Harness().write(output);
    pane.model.resize({ cols, rows });
    expect(pane.model.size).toEqual({ cols, rows });
    pane.model.resize(SMALL);
    expect(pane.text()).toBe(plain(output));
  });

  test('from the narrowest shape to the widest and to the tallest loses no line', () => {
    const lines = numbered(1, 40, 'x'.repeat(2000));
    const pane = new Harness({ cols: 2, rows: 30 }).write(lines);
    pane.model.resize({ cols: 30_000, rows: 30 });
    pane.model.resize({ cols: 30, rows: 30_000 });
    expect(pane.text()).toBe(plain(lines));
  });

  test.each(['', '\r\n'])('a line of a megabyte that ends in %j survives two columns', (end) => {
    const line = '0123456789'.repeat(100_000);
    const pane = new Harness({ cols: 1000, rows: 300 }).write(line, end);
    for (const cols of [2, 1000]) {
      pane.model.resize({ cols, rows: 300 });
      expect(pane.text() === `${line}\n`).toBe(true);
    }
  });

  test("a shell's prompt keeps its rows, as in the editor, since the shell draws it again", () => {
    const prompt = `${numbered(1, 9)}\x1b[?2004h$ a command that is long`;
    const [pane, editor] = [new Harness().write(prompt), new Reference(SMALL).write(prompt)];
    for (const each of [pane.model, editor]) each.resize({ cols: 9, rows: 6 });
    expect(pane.attach().screen()).toEqual(editor.screen());
  });

  test('a taller screen pulls rows back, and they keep their numbers', () => {
    const pane = new Harness().write(numbered(0, 999));
    pane.model.resize({ cols: 20, rows: 501 });
    expect(pane.model.textRange()).toEqual({ first: 0, screen: 500, end: 1000 });
    expect(`${pane.model.screenText()}`).toBe(plain(numbered(500, 999)));
  });
});

describe('text', () => {
  test('is in logical lines, without styles, marks or padding', () => {
    const line = `\x1b]633;A\x07\x1b[41m${'x'.repeat(19)}漢\x1b[m\tt\x1b[44m\x1b[K\x1b[m\r\n`;
    const expected = `${'x'.repeat(19)}漢      t\n`;
    expect(new Harness().write(line.repeat(9)).text()).toBe(expected.repeat(9));
  });

  test('is stored with spaces up to the cell that a wide character styled by wrapping early', () => {
    const rest = '\x1b[C\x1b]8;;https://a.test\x07漢\x1b]8;;\x07\x1b[2K';
    const [narrow, text] = [{ cols: 19, rows: 2 }, 'lorem ipsum dolor'];
    const pane = new Harness(narrow).write(text, rest);
    expect(pane.text().split('\n')[0]).toBe(text);
    expect(`${storedScreenText(pane.model.save())}`.split('\n')[0]).toBe(`${text}  `);
    // Without those spaces, a replay would lose the style or put it in another column.
    const builtIn = new Reference(narrow).write([text, rest, numbered(1, 9)]);
    expect(stateOf(pane.write(numbered(1, 9)).attach()).history).toEqual(stateOf(builtIn).history);
  });

  test('can be read in pages that join up', () => {
    const { model } = new Harness().write(numbered(0, 9000, 'wrapped, since it is long: '));
    const pages = [];
    for (let next = 0; next < model.textRange().end;) {
      const page = model.text(next, Infinity, 10_000);
      expect(page.from).toBe(next);
      expect(page.data.length).toBeLessThan(10_500);
      pages.push(page.data);
      ({ next } = page);
    }
    expect(pages.join('')).toBe(plain(numbered(0, 9000, 'wrapped, since it is long: ')));
    expect(`${model.text(8999, 9000, 1).data}`).toBe('wrapped, since it is long: 8999\n');
  });

  test('has the alternate screen last, which alone is the visible screen', () => {
    const pane = new Harness().write('$ less\r\n\x1b[?1049h\x1b[Hpage\r\n\r\nend\r\n  ');
    expect(pane.text()).toBe('$ less\npage\n\nend\n  \n');
    expect(`${pane.model.screenText()}`).toBe('page\n\nend\n');
  });

  test('keeps its line numbers across a clear', () => {
    const pane = new Harness().write(`${numbered(0, 99)}\x1b[3J`);
    expect(pane.model.text(0, 96, Infinity)).toEqual({
      from: 95,
      next: 96,
      data: Buffer.from('95\n'),
    });
  });
});

describe('saves', () => {
  test('add up to the whole history, also when a resize takes lines back', () => {
    const pane = new Harness();
    const stored = [];
    let last;
    const save = () => {
      last = pane.model.save(last?.point);
      stored.splice(
        last.from,
        Infinity,
        ...(`${Buffer.concat(last.history)}`.match(/.*\r\n/g) ?? []),
      );
      expect(stored).toHaveLength(last.to);
    };
    pane.write(numbered(0, 99));
    save();
    pane.model.resize({ cols: 20, rows: 30 });
    // Another holder's save must not hide the resize from this one.
    pane.model.save();
    pane.write('\x1b[Hchanged\x1b[30H', numbered(100, 199));
    save();
    const revived = new Harness();
    revived.model.restore({
      ...last,
      live: undefined,
      from: 0,
      history: [Buffer.from(stored.join(''))],
    });
    expect(revived.text()).toContain('\n70\nchanged\n72\n');
    expect([revived.text(), revived.model.size]).toEqual([pane.text(), pane.model.size]);
  });

  test('say which stored lines Clear has erased', () => {
    const { model } = new Harness().write(numbered(0, 99));
    model.clear();
    expect(model.save()).toMatchObject({ first: 95, from: 95, history: [] });
  });

  test('hold all of a line that has no end yet, also if it began at another width', () => {
    const line = '{"key":"漢字é"},'.repeat(100_000);
    const pane = new Harness({ cols: 80, rows: 24 }).write('before\r\n', line);
    pane.model.resize({ cols: 77, rows: 24 });
    const revived = new Harness();
    revived.model.restore({ ...pane.model.save(), live: undefined });
    expect(revived.attach().screen()).toEqual(pane.attach().screen());
    revived.model.resize({ cols: 101, rows: 30 });
    expect(revived.write('end').text() === `before\n${line}end\n`).toBe(true);
  });

  test('can be loaded in slices, or with only their newest lines', () => {
    const pane = new Harness().write(numbered(0, 999), '\x1b[3');
    const save = pane.model.save();
    const lines = (from, to) => [Buffer.from(numbered(from, to - 1))];
    const [sliced, late] = [new Harness(), new Harness()];
    sliced.model.preloadHistory(0, lines(0, 400));
    sliced.model.preloadHistory(400, lines(400, save.to));
    sliced.model.restore({ ...save, from: save.to, history: [] });
    late.model.restore({ ...save, from: 900, history: lines(900, save.to) });
    expect(sliced.write('1m').text()).toBe(pane.text());
    expect(late.write('1m').text()).toBe(plain(numbered(900, 999)));
    expect(late.model.textRange()).toEqual({ ...pane.model.textRange(), first: 900 });
  });

  test('can be restored without a screen', () => {
    const pane = new Harness();
    const history = [Buffer.from('kept\r\n')];
    pane.model.restore({ size: SMALL, from: 0, history, to: 1, screen: Buffer.alloc(0) });
    expect(pane.write('new').attach().lines()).toEqual(['kept', 'new']);
  });

  test('lose only the styles of a damaged line', () => {
    const pane = new Harness();
    const history = [Buffer.from('\x1b[1mgood\x1b[0m\r\nbad\x1b[6n\r\ntor')];
    pane.model.restore({ size: SMALL, from: 5, history, to: 8, screen: Buffer.from('$ ') });
    expect(pane.model.text(0, 99, 99)).toMatchObject({ from: 5, next: 9 });
    expect(pane.text()).toBe('good\nbad[6n\ntor\n$ \n');
  });
});
