/** Each test fails when an upgrade of xterm moves a private thing that the adapter relies on. */
import { expect, test } from 'vitest';
import { PLAIN, initialState } from '../../../src/backend/terminal/screen/state';
import { setLook } from '../../../src/backend/terminal/screen/style';
import * as cells from '../../../src/backend/terminal/screen/xterm/cells';
import { Xterm } from '../../../src/backend/terminal/screen/xterm/xterm';

function after(output, scrollback = 5) {
  const xterm = new Xterm({ cols: 20, rows: 3 }, scrollback);
  xterm.write(Buffer.from(output));
  return xterm;
}

test('a write is parsed at once into three words a cell, with Unicode 11 widths', () => {
  const row = after('a🙂e\u0301').normal.lines.get(0);
  expect([0, 1, 3].map((x) => [cells.charsAt(row, x), cells.widthAt(row, x)])).toEqual([
    ['a', 1],
    ['🙂', 2],
    ['e\u0301', 1],
  ]);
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
  const style = cells.styleAt(after(`\x1b[${parameters}mx`).normal.lines.get(0), 0);
  expect(setLook(style)).toBe(`\x1b[0;${parameters}m`);
});

test('a link stays on its cells and costs no marker', () => {
  const xterm = after('\x1b]8;id=1;file:///a\x07x\x1b]8;;\x07y');
  const row = xterm.normal.lines.get(0);
  expect(cells.styleAt(row, 0).link).toEqual({ id: '1', uri: 'file:///a' });
  expect(cells.styleAt(row, 1)).toEqual(PLAIN);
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
  xterm.beforeScroll(() => leaving.push(cells.charsAt(xterm.normal.lines.get(0), 0)));
  xterm.write(`a\r\nb\r\nc\r\n${'d'.repeat(21)}\x1bD\x1b[2J\x1b[?47h\n\n\n\n`);
  expect(leaving.join('')).toBe('abcdd');
});

test('the normal screen can be given new rows after a resize', () => {
  const xterm = after('old');
  const old = xterm.normal.lines.get(0);
  xterm.resize({ cols: 30, rows: 1 });
  const copy = xterm.blankRow(true);
  cells.copyCells(old, 1, copy, 28, 2);
  xterm.setRows([xterm.fitRow(old), copy], { x: 4, y: 0 }, { x: 1, y: 0 });
  expect([old.translateToString().length, copy.translateToString()]).toEqual([
    30,
    `${' '.repeat(28)}ld`,
  ]);
  expect([xterm.normal.ybase, copy.isWrapped]).toEqual([1, true]);
  expect(xterm.state.normal).toMatchObject({ x: 4, y: 0, bottom: 0, saved: { x: 1, y: 0 } });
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
