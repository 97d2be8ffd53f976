import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainText, storedScreenText } from '../../../src/backend/terminal';
import { Harness } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';
import { stateOf } from '../../support/terminal/state';
import {
  FUZZ_OPTIONS,
  anything,
  check,
  cutAt,
  fraction,
  printing,
  sizes,
  streams,
} from '../../support/terminal/streams';

const mark = (data) => `\x1b]633;${data}\x07`;
const reports = fc.constantFrom(
  ...['\x1b[6n', '\x1b[?u', '\x1b]4;1;?\x07', '\x1b[16t', '\x1b[?1049$p', '\x1b]9;4;1;30\x07'],
  ...[`${mark('A')}$ ${mark('B')}`, `ls\r\n${mark('C')}`, mark('E;make'), mark('D;2')],
  ...[mark('P;Cwd=/a'), mark('P;Cwd=/b'), '\x1b]9;done\x07', '\u0301'.repeat(20), '\x1b[3J'],
);
const output = fc
  .array(fc.oneof({ arbitrary: anything, weight: 4 }, reports), { maxLength: 25, size: 'max' })
  .map((pieces) => Buffer.from(pieces.join('')));
const steps = fc.array(fc.oneof({ arbitrary: output, weight: 2 }, sizes), { maxLength: 5 });

function play(pane, actions) {
  for (const action of actions) {
    if (Buffer.isBuffer(action)) pane.write(action);
    else pane.model.resize(action);
  }
}

/** All that can be learned about a terminal from outside. */
function observe(pane) {
  const { model } = pane;
  const client = new Reference(model.size, 5000).write(model.snapshot(5000));
  const { title, cwd, phase, commandLine, promptLine, progress, inputModes, screenLine } = model;
  return {
    ...{ title, cwd, phase, commandLine, promptLine, progress, inputModes, screenLine },
    ...{ output: pane.output, events: pane.events, replies: pane.replies },
    ranges: [model.textRange(), model.textRange({ all: true })],
    text: pane.text({ all: true }),
    client: stateOf(client),
    marks: client.marks.map(({ data, x, row }) => [data, x, row?.line]),
    commands: model.commands(),
  };
}

/** Applies a save to the lines that its holder has, as the disk and the keeper do. */
function merge(lines, { from, history }) {
  lines.splice(from, Infinity, ...(`${Buffer.concat(history)}`.match(/[^\n]*\n/g) ?? []));
}

/** How many rows of a stock xterm continue a line, and hold nothing. */
function emptiedContinuations({ terminal: { buffer } }) {
  return [...new Set([buffer.normal, buffer.active])]
    .flatMap((grid) => Array.from({ length: grid.length }, (_, y) => grid.getLine(y)))
    .filter((row) => row.isWrapped && !row.translateToString(true)).length;
}

describe('for any stream', FUZZ_OPTIONS, () => {
  test('a restore at any byte, and then the rest, equals the terminal that was never saved', () => {
    check(
      fc.property(sizes, steps, steps, output, fraction, steps, (size, ...rest) => {
        const [first, second, interrupted, cut, last] = rest;
        const [before, after] = cutAt(interrupted, [cut]);
        const [unbroken, saved] = [new Harness(size), new Harness(size)];
        const lines = [];
        let save;
        for (const each of [unbroken, saved])
          each.model.setAppearance({ cell: { width: 5, height: 9 } });
        for (const actions of [first, [...second, before]]) {
          for (const each of [unbroken, saved]) play(each, actions);
          save = saved.model.save(save?.point);
          merge(lines, save);
        }
        const restored = new Harness();
        restored.model.restore({ ...save, from: 0, history: [Buffer.from(lines.join(''))] });
        Object.assign(unbroken, { chunks: [], events: [], replies: [] });
        for (const each of [unbroken, restored]) play(each, [after, ...last]);
        expect(observe(restored)).toEqual(observe(unbroken));
      }),
      80,
    );
  });

  test('the top line is known without settling a flood', () => {
    check(
      fc.property(sizes, steps, (size, actions) => {
        const pane = new Harness(size);
        play(pane, actions);
        expect(pane.model.screenLine).toBe(pane.model.textRange().screen);
      }),
      80,
    );
  });

  test('the text of a save can be read without a terminal', () => {
    // An erased cell with a colour can be stored as a space, and a row of those as a line.
    const uncolored = anything.filter((piece) => !/\[(4\d|104)/.test(piece));
    check(
      fc.property(sizes, streams(uncolored), (size, pieces) => {
        const pane = new Harness(size).write(...pieces);
        const save = pane.model.save();
        const stored = `${plainText(save.history)}${storedScreenText(save)}`.split('\n');
        const live = pane.text({ all: true }).split('\n');
        // Only printing makes a row continue a line, so one that has been emptied is stored as a space.
        const emptied = emptiedContinuations(new Reference(size).write(pieces));
        expect(stored.length).toBe(live.length);
        const differing = live.flatMap((line, at) => (stored[at] === line ? [] : [at]));
        // So is an empty cell that a wide character has left its style in, by wrapping early or by
        // being half overwritten. The empty cells before it in its row keep it in its column.
        const wide = pieces.join('').match(/[^\0-\u10ff]/gu)?.length ?? 0;
        for (const at of differing) {
          const spaces = Math.min(stored[at].length - live[at].length, wide ? size.cols : 1);
          expect(stored[at]).toBe(live[at].padEnd(live[at].length + spaces));
        }
        expect(differing.length).toBeLessThanOrEqual(emptied + wide);
      }),
      80,
    );
  });

  test('resizes leave the text as it was, also of long lines and of an unfinished one', () => {
    const short = fc.array(
      printing.filter((piece) => !/\n|\t|\[(4\d|10\d|K)/.test(piece)),
      { maxLength: 8 },
    );
    const line = fc
      .tuple(
        short,
        fc.oneof({ arbitrary: fc.constant(1), weight: 5 }, fc.integer({ min: 2, max: 1200 })),
      )
      .map(([pieces, times]) => pieces.join('').repeat(times));
    const wide = fc.record({
      cols: fc.integer({ min: 1, max: 200 }),
      rows: fc.integer({ min: 1, max: 40 }),
    });
    const resizes = fc.array(fc.oneof(sizes, wide), { maxLength: 5 });
    check(
      fc.property(wide, fc.array(line, { maxLength: 8 }), resizes, (size, lines, newSizes) => {
        const pane = new Harness(size).write(lines.join('\r\n'));
        const text = pane.text();
        play(pane, newSizes);
        expect(pane.text()).toBe(text);
        expect(pane.write('more').text()).toBe(
          `${text.slice(0, lines.at(-1)?.replace(/\x1b(\[.*?m|\].*?(\x07|\\))/g, '') ? -1 : undefined)}more\n`,
        );
      }),
      80,
    );
  });
});
