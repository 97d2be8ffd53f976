import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Harness, SMALL } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';
import { cellsByLine, stateOf } from '../../support/terminal/state';
import {
  FUZZ_OPTIONS,
  anything,
  check,
  cutAt,
  flood,
  fraction,
  printing,
  sizes,
  streams,
} from '../../support/terminal/streams';

const bytes = (pieces) => Buffer.from(pieces.join(''));
const mark = (data) => `\x1b]633;${data}\x07`;
const cuts = fc.array(fraction, { maxLength: 4 });
const scrolling = fc.oneof({ arbitrary: printing, weight: 6 }, { arbitrary: flood, weight: 1 });

describe('for any stream', FUZZ_OPTIONS, () => {
  test('a snapshot at any byte, and then the rest, equals the unbroken stream', () => {
    check(
      fc.property(sizes, streams(anything), fraction, (size, pieces, cut) => {
        const [before, after] = cutAt(bytes(pieces), [cut]);
        const pane = new Harness(size).write(before);
        const raw = new Reference(size).write(before);
        const client = pane.attach();
        expect(client.bells + client.clipboard.length).toBe(0);
        pane.write(after);
        expect(stateOf(client)).toEqual(stateOf(raw.write(after)));
      }),
    );
  });

  test('a snapshot rebuilds a terminal that was in any other state', () => {
    check(
      fc.property(sizes, streams(anything), streams(anything, 20), (size, pieces, earlier) => {
        const pane = new Harness(size).write(bytes(pieces));
        const client = new Reference(size).write(earlier);
        const raw = new Reference(size).write(bytes(pieces));
        // A pane with no title leaves the terminal its own.
        raw.title ||= client.title;
        expect(stateOf(client.write(pane.model.snapshot(1000)))).toEqual(stateOf(raw));
      }),
    );
  });

  test('empty cells come back empty, unless they follow a character of uncertain width', () => {
    const small = anything.filter((piece) => piece.length < 100);
    // On another terminal a letter may be in their column, so there they may stay spaces.
    const certain = (line) =>
      line.replace(/[^\0-\u02ff\u2500-\u259f].*/su, (rest) => rest.replaceAll('\0', ' '));
    check(
      fc.property(sizes, streams(small), (size, pieces) => {
        const pane = new Harness(size).write(bytes(pieces));
        const raw = new Reference(size).write(bytes(pieces));
        const [restored, stock] = [pane.attach(), raw].map(cellsByLine);
        expect(restored.map(certain)).toEqual(stock.map(certain));
      }),
    );
  });

  test('a snapshot leaves out a mode only if the command that set it has ended', () => {
    const modes = { cursorHidden: '?25l', sendFocus: '?1004h', colorSchemeUpdates: '?2031h' };
    const off = ['?25h', '?1004l', '?2031l'];
    const settings = fc.array(fc.constantFrom(...Object.values(modes), ...off), { maxLength: 3 });
    const command = fc.record({ atPrompt: settings, running: settings });
    const written = (list) => list.map((each) => `\x1b[${each}`).join('');
    check(
      fc.property(fc.array(command, { maxLength: 3 }), fc.boolean(), (commands, lastEnds) => {
        const [pane, raw] = [new Harness(), new Reference(SMALL)];
        /** Each setting, and whether a command that has ended was the last to make it. */
        const left = new Map();
        for (const [index, { atPrompt, running }] of commands.entries()) {
          const ends = lastEnds || index < commands.length - 1;
          const prompt = `${mark('A')}$ ${written(atPrompt)}${mark('B')}run\r\n`;
          const text = `${prompt}${mark('C')}${written(running)}${ends ? mark('D;0') : ''}`;
          for (const each of [pane, raw]) each.write(text);
          for (const setting of atPrompt) left.set(setting, false);
          for (const setting of running) left.set(setting, ends);
        }
        const [restored, stock] = [pane.attach(), raw].map((each) => stateOf(each).modes);
        for (const [name, setting] of Object.entries(modes))
          expect(restored[name], name).toBe(stock[name] && !left.get(setting));
      }),
    );
  });

  test('a client that catches up has what it would have had from seeing everything', () => {
    const lagging = fc.array(fraction, { minLength: 4, maxLength: 4 });
    const either = fc.oneof(streams(anything), streams(scrolling, 20));
    check(
      fc.property(sizes, either, lagging, (size, pieces, fractions) => {
        const pane = new Harness(size);
        const client = pane.attach();
        const raw = new Reference(size);
        for (const [index, part] of cutAt(bytes(pieces), fractions).entries()) {
          if (index % 2)
            expect(pane.lag(client, () => pane.write(part))).not.toMatch(/\x1bc|\x1b\[2J/);
          else pane.write(part);
          // With wrapping off, xterm's last column depends on where its writes are cut.
          raw.write(part);
        }
        expect(stateOf(client)).toEqual(stateOf(raw));
      }),
    );
  });

  test('previews of the screen leave no trace once the client has caught up', () => {
    const parts = fc.array(fraction, { minLength: 4, maxLength: 4 });
    const either = fc.oneof(streams(anything), streams(scrolling, 20));
    let previews = 0;
    check(
      fc.property(sizes, either, parts, (size, pieces, fractions) => {
        const [first, ...missed] = cutAt(bytes(pieces), fractions);
        const pane = new Harness(size);
        const client = pane.attach();
        const raw = new Reference(size).write(first);
        pane.write(first).lag(client, (preview) => {
          for (const part of missed) {
            pane.write(part);
            raw.write(part);
            if (preview()) previews++;
          }
        });
        expect(stateOf(client)).toEqual(stateOf(raw));
      }),
    );
    expect(previews).toBeGreaterThan(0);
  });

  test('every mark arrives once and on its row, by snapshot, live or by catching up', () => {
    const command = fc
      .array(scrolling, { maxLength: 6 })
      .map(
        (output) => `${mark('A')}$ ${mark('B')}ls\r\n${mark('C')}${output.join('')}${mark('D;0')}`,
      );
    const parts = fc.array(fraction, { minLength: 3, maxLength: 3 });
    const placed = ({ marks }) => marks.map(({ data, row }) => `${data} on ${row.line}`);
    check(
      fc.property(
        sizes,
        fc.array(command, { maxLength: 6 }),
        parts,
        (size, commands, fractions) => {
          const [before, live, missed, after] = cutAt(bytes(commands), fractions);
          const pane = new Harness(size).write(before);
          const client = pane.attach(100_000);
          pane.write(live).lag(client, () => pane.write(missed), 100_000);
          pane.write(after);
          expect(placed(client)).toEqual(placed(new Reference(size, 100_000).write(commands)));
        },
      ),
      60,
    );
  });

  test('a flood leaves the same terminal and text however it is cut', () => {
    check(
      fc.property(sizes, streams(scrolling, 20), cuts, (size, pieces, fractions) => {
        const whole = new Harness(size).write(...cutAt(bytes(pieces), fractions));
        // Pieces this short never go around xterm.
        const slow = new Harness(size).write(...pieces.join('').split(/(?<=\n)/));
        expect(whole.text()).toBe(slow.text());
        expect(whole.model.textRange()).toEqual(slow.model.textRange());
        expect(stateOf(whole.attach())).toEqual(stateOf(new Reference(size).write(bytes(pieces))));
      }),
    );
  });

  test('a save, restored from disk, is the same terminal with the same line numbers', () => {
    check(
      fc.property(sizes, streams(anything), (size, pieces) => {
        const pane = new Harness(size).write(bytes(pieces));
        // Stored history begins with a whole line.
        fc.pre(!stateOf(pane.attach()).history[0]?.startsWith('↪'));
        const revived = new Harness(size);
        revived.model.restore({ ...pane.model.save(), live: undefined });
        expect(revived.chunks.concat(revived.events, revived.replies)).toEqual([]);
        expect(revived.model.textRange().screen).toBe(pane.model.textRange().screen);
        expect(stateOf(revived.attach())).toEqual(stateOf(pane.attach()));
      }),
    );
  });

  test('after any resizes, the backend holds what the editor holds', () => {
    const line = fc.array(
      printing.filter((piece) => !/\t|\[(4\d|10\d)/.test(piece)),
      { maxLength: 12 },
    );
    const steps = fc.array(fc.oneof(sizes, fc.array(line, { maxLength: 8 })), { maxLength: 10 });
    check(
      fc.property(sizes, steps, (size, actions) => {
        const pane = new Harness(size);
        const editor = new Reference(size, 100_000);
        for (const action of actions) {
          if (Array.isArray(action)) {
            const output = action
              .map((pieces) => `${pieces.join('')}\x1b[m\x1b]8;;\x07\r\n`)
              .join('');
            pane.write(output);
            editor.write(output);
          } else {
            pane.model.resize(action);
            editor.resize(action);
          }
        }
        const { history, normalScreen, cursor } = stateOf(editor);
        expect(stateOf(pane.attach(100_000))).toMatchObject({ history, normalScreen, cursor });
        pane.lag(editor, () => {}, 0);
        expect(stateOf(editor), 'repainted').toMatchObject({ history, normalScreen, cursor });
      }),
    );
  });

  test('once a resize has settled, a repaint makes the client agree with the backend', () => {
    check(
      fc.property(sizes, streams(anything), sizes, (size, pieces, newSize) => {
        const pane = new Harness(size);
        const client = pane.attach();
        pane.write(bytes(pieces));
        pane.model.resize(newSize);
        client.resize(newSize);
        const [own, backend] = [stateOf(client), stateOf(pane.attach(0))];
        pane.lag(client, () => {}, 0);
        // The top row continues the client's last row of history only if both have a line there.
        const [top, ...rest] = backend.normalScreen;
        const joinsOwnLine = own.normalScreen[0].startsWith('↪');
        expect(stateOf(client)).toEqual({
          ...backend,
          history: own.history,
          normalScreen: [joinsOwnLine ? top : top.replace(/^↪/, ''), ...rest],
        });
      }),
    );
  });
});
