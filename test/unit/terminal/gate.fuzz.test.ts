import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Harness, SMALL } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';
import { stateOf } from '../../support/terminal/state';
import { FUZZ_OPTIONS, check, cutAt, fraction, sizes } from '../../support/terminal/streams';

/** The makings of sequences, which random bytes alone would seldom put together. */
const fragment = fc.constantFrom(
  ...'\x1b\x07\x18\r\n\x7f\x05;:?>=$ cnmqtupbLSH06\u009b\u009c\u009d\u0090\u0301漢',
  ...['\x1b[', '\x1b]', '\x1bP', '\x1b_', '\x1b^', '\x1b\\', '\x1b]11;', '\x1b]4;1;', '\x1bP$q'],
  ...['\x1b]633;', '\x1b]8;;', 'A', 'C', 'D', '18', '1049h', '2147483647', 'text'],
);
const garbage = fc
  .array(
    fc.oneof(
      { arbitrary: fragment, weight: 8 },
      { arbitrary: fc.uint8Array({ maxLength: 3 }), weight: 1 },
    ),
    {
      maxLength: 120,
      size: 'max',
    },
  )
  .map((pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece))));
const cuts = fc.array(fraction, { maxLength: 12 });

/** Feeds chunks to a client, which must find each whole and have nothing to answer. */
function expectHarmless(chunks, client = new Reference(SMALL)) {
  for (const chunk of chunks) {
    expect(isUtf8(chunk)).toBe(true);
    expect(client.write(chunk).core._inputHandler._parser.currentState).toBe(0);
  }
  expect(client.replies.filter((reply) => reply !== '\x1b[I')).toEqual([]);
  return client;
}

describe('for any bytes', FUZZ_OPTIONS, () => {
  test('every chunk ends on a boundary, and no query reaches a client', () => {
    check(
      fc.property(garbage, cuts, (data, fractions) => {
        const pane = new Harness().write(...cutAt(data, fractions));
        const { normalScreen, alternateScreen } = stateOf(expectHarmless(pane.chunks));
        const replayed = expectHarmless(pane.model.snapshot(1000));
        expect(stateOf(replayed)).toMatchObject({ normalScreen, alternateScreen });
        expect(replayed.bells).toBe(0);
      }),
      400,
    );
  });

  test('output and answers do not depend on how the bytes were cut', () => {
    check(
      fc.property(garbage, cuts, (data, fractions) => {
        const whole = new Harness().write(data);
        const cut = new Harness().write(...cutAt(data, fractions));
        expect([cut.output, cut.replies]).toEqual([whole.output, whole.replies]);
      }),
      400,
    );
  });

  test('a corrupt save loads, and replays nothing harmful', () => {
    check(
      fc.property(fc.array(garbage, { maxLength: 3 }), garbage, sizes, (history, screen, size) => {
        const pane = new Harness();
        pane.model.restore({ size: SMALL, from: 7, history, to: 9, screen });
        expect(expectHarmless(pane.model.snapshot(1000)).bells).toBe(0);
        pane.model.resize(size);
        pane.model.startOver('divider');
        expect(pane.write('ok').text()).toMatch(/divider\nok\n$/);
      }),
    );
  });
});
