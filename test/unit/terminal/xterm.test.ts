/** Each test fails when an upgrade of xterm moves a private thing that the adapter relies on. */
import { expect, test } from 'vitest';
import { PLAIN, initialState } from '../../../src/backend/terminal/state';
import { setLook } from '../../../src/backend/terminal/style';
import * as adapter from '../../../src/backend/terminal/xterm';

function after(output, scrollback = 5) {
  const xterm = new adapter.Xterm({ cols: 20, rows: 3 }, scrollback);
  xterm.write(Buffer.from(output));
  return xterm;
}

test('a write is parsed at once into three words a cell, with Unicode 11 widths', () => {
  const row = after('a🙂e\u0301').normal.lines.get(0);
  const content = (x) => adapter.cellsOf(row)[x * adapter.CELL_WORDS];
  expect(content(0)).toBe(0x61 | (1 << adapter.WIDTH_SHIFT));
  expect(content(1)).toBe(0x1f642 | (2 << adapter.WIDTH_SHIFT));
  expect(content(3) & adapter.COMBINED).not.toBe(0);
  expect(adapter.combinedAt(row, 3)).toBe('e\u0301');
});

test.each([
  '1',
  '2',
  '3',
  '4',
  '4:3',
  '5',
  '7',
  '8',
  '9',
  '53',
  '91;42',
  '38;5;9;48;2;1;2;3',
  '58;5;1;4',
])('SGR %s is in the bits where it is looked for', (parameters) => {
  const style = adapter.styleAt(after(`\x1b[${parameters}mx`).normal.lines.get(0), 0);
  expect(setLook(style)).toBe(`\x1b[0;${parameters}m`);
});

test('a link stays on its cells and costs no marker', () => {
  const xterm = after('\x1b]8;id=1;file:///a\x07x\x1b]8;;\x07y');
  const row = xterm.normal.lines.get(0);
  expect(adapter.styleAt(row, 0).link).toEqual({ id: '1', uri: 'file:///a' });
  expect(adapter.styleAt(row, 1)).toEqual(PLAIN);
  expect(xterm.normal.markers).toEqual([]);
});

test('a new terminal is in the state that snapshots start from', () => {
  expect(after('').state).toEqual(initialState(20, 3));
});

test('the state that has no public API can be read', () => {
  const { state } = after(
    '\x1b[2;3r\x1b[?6;1002;1006;2031h\x1b[?7;25l\x1b[20h\x1b[5 q\x1b)0\x0e\x1b[3g\x1b[1;3H\x1bH' +
      '\x1b[1m\x1b7\x1b[>1u\x1b[?47h\x1b[>2ux',
  );
  const saved = { x: 2, y: 1, origin: true, wrap: false, charsets: 'B0', charsetLevel: 1 };
  expect(state).toMatchObject({
    onAlternate: true,
    justPrinted: true,
    normal: { top: 1, bottom: 2, tabs: [2], keyboard: [0, 1], saved: { ...saved, pen: state.pen } },
    alternate: { keyboard: [0, 2] },
    modes: { mouse: 1002, mouseEncoding: 1006, cursorShape: 5, cursorVisible: false },
  });
  expect(state.modes).toMatchObject({ newline: true, schemeReports: true, charsets: 'B0' });
});

test('every way of scrolling a row off the normal screen is announced first', () => {
  const xterm = after('', 0);
  const leaving = [];
  xterm.beforeScroll(() => leaving.push(adapter.cellsOf(xterm.normal.lines.get(0))[0] & 0xff));
  xterm.write(`a\r\nb\r\nc\r\n${'d'.repeat(21)}\x1bD\x1b[2J\x1b[?47h\n\n\n\n`);
  expect(String.fromCharCode(...leaving)).toBe('abcdd');
});

test('rows can be put above the screen, and a resize pulls them in', () => {
  const xterm = after('\n\n');
  const row = after('old').normal.lines.get(0);
  adapter.setWrapped(row, true);
  xterm.setScrollback([row], 1);
  xterm.resize({ cols: 20, rows: 4 });
  expect([xterm.normal.ybase, xterm.normal.y, row.isWrapped]).toEqual([0, 3, true]);
  expect(xterm.normal.lines.get(0)).toBe(row);
});

test('colour requests are reported, and a query leaves the last character joinable', () => {
  const xterm = after('e');
  const requests = [];
  xterm.onColor((each) => requests.push(...each));
  xterm.ask('\x1b]11;?\x07\x1b]4;1;#010203\x07\x1b]104\x07');
  expect(requests).toEqual([
    { type: 0, index: 257 },
    { type: 1, index: 1, color: [1, 2, 3] },
    { type: 2 },
  ]);
  expect(xterm.state.justPrinted).toBe(true);
});
