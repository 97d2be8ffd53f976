import { describe, expect, test } from 'vitest';
import { Harness } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';

const ST = '\x1b\\';

describe('queries', () => {
  test.each([
    '\x1b[c',
    '\x1b[>c',
    '\x1b[5n',
    '\x1b[6n',
    '\x1b[?6n',
    '\x1b[4$p',
    '\x1b[?2026$p',
    '\x1b[?31337$p',
    '\x1b[>q',
    '\x1b[?u',
    '\x1b[18t',
    `\x1bP$qr${ST}`,
    '\u009b6n',
    '\x1b[6\x00n',
  ])('%j is answered once, as the editor would, and reaches no client', (query) => {
    const { replies } = new Reference({ cols: 20, rows: 6 }).write(`ab${query}`);
    const pane = new Harness().write(...Array.from(Buffer.from(`ab${query}cd`), (byte) => [byte]));
    expect(replies).toHaveLength(1);
    expect(pane.replies).toEqual(replies);
    expect(pane.output.replace('\0', '')).toBe('abcd');
    expect(pane.attach().replies).toEqual([]);
  });

  test.each([
    '\x1b[=c',
    '\x1bZ',
    '\x05',
    '\x1b[21t',
    '\x1b[?4m',
    '\x1b[?2;1;0S',
    '\x1b[1;1;1;1;1;1*y',
    `\x1bP+q544e${ST}`,
    '\x1b]52;c;?\x07',
    '\x1b]17;?\x07',
    '\x1b]1337;ReportCellSize\x07',
    `\x1b_Gi=31,s=1,v=1,a=q;AAAA${ST}`,
  ])('%j, which only other terminals answer, goes unanswered and unseen', (query) => {
    const pane = new Harness().write(`a${query}b`);
    expect([pane.output, pane.replies]).toEqual(['ab', []]);
  });

  test('answers come in stream order, each from the screen as it then was', () => {
    const pane = new Harness().write('\x1b[6nabc\x1b]11;?\x07\x1b[6n\r\n\x1b[c\x1b[6n');
    expect(pane.replies).toEqual([
      '\x1b[1;1R',
      `\x1b]11;rgb:1818/1818/1818${ST}`,
      '\x1b[1;4R',
      '\x1b[?1;2c',
      '\x1b[2;1R',
    ]);
  });

  test('a query at the end of a flood sees all of it', () => {
    expect(new Harness().write(`${'line\r\n'.repeat(5000)}abc\x1b[6n`).replies).toEqual([
      '\x1b[6;4R',
    ]);
  });

  test("colours, sizes and the version come from the client's terminal", () => {
    const pane = new Harness();
    pane.model.setAppearance({ foreground: 'rgb:00/00/00', background: 'rgb:ffff/ffff/ffff' });
    pane.model.setAppearance({ palette: ['rgb:1/2/3'], cell: { width: 10, height: 20 } });
    pane.model.setAppearance({ version: 'xterm.js(9)' });
    pane.write('\x1b]10;?;?\x07\x1b]4;0;?;196;?\x07\x1b[?996n\x1b[14t\x1b[16t\x1b[>0q');
    expect(pane.replies).toEqual([
      `\x1b]10;rgb:00/00/00${ST}`,
      `\x1b]11;rgb:ffff/ffff/ffff${ST}`,
      `\x1b]4;0;rgb:1/2/3${ST}`,
      `\x1b]4;196;rgb:ffff/0000/0000${ST}`,
      '\x1b[?997;2n',
      '\x1b[4;120;200t',
      '\x1b[6;20;10t',
      `\x1bP>|xterm.js(9)${ST}`,
    ]);
  });

  test('a colour that is set beside a query is kept, and reported until it is reset', () => {
    const pane = new Harness().write('\x1b]4;1;?;1;#010203;1;?\x07\x1b]104\x07\x1b]4;1;?\x07');
    const [original, changed, restored] = pane.replies;
    expect(changed).toBe(`\x1b]4;1;rgb:0101/0202/0303${ST}`);
    expect(restored).toBe(original);
    expect(pane.output).toBe('\x1b]4;1;#010203\x07\x1b]104\x07');
  });
});

describe('ordinary output', () => {
  test.each([
    ['a bell and a clipboard write', '\x07\x1b]52;c;aGk=\x07'],
    ['synchronized output', '\x1b[?2026hframe\x1b[?2026l'],
    ['key modifiers and the title stack', '\x1b[>4;2m\x1b[>4n\x1b[22;0t'],
    ['an image', `\x1bPq#0;2;0;0;0~~${ST}\x1b_Ga=T;AAAA${ST}`],
    ['a large clipboard write', `\x1b]52;c;${'QUJD'.repeat(400_000)}\x07`],
  ])('%s passes unchanged', (_, output) => {
    expect(new Harness().write(output).output).toBe(output);
  });

  test('an unfinished sequence or character waits for its end', () => {
    const pane = new Harness().write('a\x1b[3');
    expect(pane.output).toBe('a');
    pane.write('1m', [0xe2, 0x80]);
    expect(pane.output).toBe('a\x1b[31m');
    expect(pane.write([0x94]).output).toBe('a\x1b[31m—');
  });

  test('invalid UTF-8 becomes the replacement character for backend and client alike', () => {
    const pane = new Harness().write([0x61, 0xff, 0x9b, 0x63, 0xe2], 'b');
    expect(pane.output).toBe('a\ufffd\ufffdc\ufffdb');
    expect(pane.text()).toBe(`${pane.output}\n`);
  });

  test('bells, titles and notifications are reported, and progress is no notification', () => {
    const pane = new Harness().write(
      '\x07\x07\x1b]0;vim\x07\x1b]9;4;1;50\x07\x1b]9;3 tests failed\x07\x1b]777;notify;Build;done\x07',
    );
    expect(pane.model.title).toBe('vim');
    expect(pane.events).toEqual([
      { type: 'bell' },
      { type: 'title' },
      { type: 'progress' },
      { type: 'notification', message: '3 tests failed' },
      { type: 'notification', message: 'Build: done' },
    ]);
  });
});

describe('hostile output', () => {
  test.each(Object.entries({ L: 6, M: 6, S: 6, T: 6, '^': 6, I: 20, Z: 20, b: 120 }))(
    'the count of CSI %s is cut to %i',
    (final, limit) => {
      const pane = new Harness().write(`x\x1b[2147483647${final}`);
      expect(pane.output).toBe(`x\x1b[${limit}${final}`);
    },
  );

  test.each(['x\x1b[999b', '\x1bc', '\x1b[2J', '\xff\x1bc'])(
    'a flood of %j is taken in parts, which add up to the whole',
    (sequence) => {
      const data = Buffer.from(sequence.repeat(2500), 'latin1');
      const pane = new Harness();
      const taken = pane.model.writeSome(data);
      expect(taken).toBeLessThan(data.length * 0.7);
      expect(pane.write(data.subarray(taken)).output).toBe(`${data}`.replaceAll('999', '120'));
    },
  );

  test.each(['\n', '\x1bD'])(
    'so is a flood of %j, which scrolls a row of cells each time',
    (scroll) => {
      const { model } = new Harness({ cols: 200, rows: 6 });
      expect(model.writeSome(Buffer.alloc(65_536, scroll))).toBeLessThan(5000);
    },
  );

  test('a giant title is cut short', () => {
    const pane = new Harness().write(`\x1b]0;${'t'.repeat(100_000)}\x07`);
    expect(pane.model.title).toBe('t'.repeat(1024));
  });

  test.each([
    ['title', `\x1b]0;${'t'.repeat(9e6)}\x07`],
    ['device string', `\x1bPq${'~'.repeat(9e6)}${ST}`],
    ['list of parameters', `\x1b[${'1;'.repeat(1e6)}m`],
  ])('a %s of megabytes is dropped, and output goes on', (_, output) => {
    expect(new Harness().write(`a${output}b`).output).toBe('ab');
  });

  test('a link with a giant target shows as plain text', () => {
    const { output } = new Harness().write(`\x1b]8;;${'u'.repeat(50_000)}\x07text`);
    expect(output).toBe('\x1b]8;;\x07text');
  });

  test.each(
    ['', '\xad', '\x1b[c', '\x7f', '\x1b[m', '\0', '\x1b]0;t\x07', '\x1b(B'].map(
      (between) => `\u0301${between}`,
    ),
  )('a flood of %j leaves at most 30 marks in a row', (mark) => {
    const text = new Harness().write(`e${mark.repeat(5000)}x`).text();
    // A mark that follows a sequence has its own cell, and one that begins a row gets a space.
    expect(text.replace(' ', '')).toMatch(/^e\u0301{15,30}x\n$/);
  });
});
