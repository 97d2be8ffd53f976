/** Generators of terminal output. A stream is a list of pieces, so that a failure shrinks well. */
import fc from 'fast-check';

const csi = (body) => `\x1b[${body}`;
const count = fc.integer({ min: 0, max: 9 });
const byte = fc.integer({ min: 0, max: 255 });
const weighted = (...pairs) =>
  fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const joined = (piece, maxLength) =>
  fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(''));

export const sizes = fc.record({
  cols: fc.integer({ min: 4, max: 24 }),
  rows: fc.integer({ min: 2, max: 8 }),
});

const ascii = fc.constantFrom('a', 'qx', 'word ', 'lorem ipsum dolor', '0123456789'.repeat(3));
const text = weighted(
  [3, ascii],
  [1, fc.constantFrom('é', 'e\u0301', '漢', '日本語の文', '🙂', '❤\ufe0f')],
);

const foreground = fc.oneof(
  fc.constantFrom('', 0, 1, 2, 3, 4, 5, 7, 8, 9, 22, 23, 24, 25, 27, 29, 31, 39, 53, 96, '1;32'),
  byte.map((index) => `38;5;${index}`),
  fc.tuple(byte, byte, byte).map((rgb) => `38;2;${rgb.join(';')}`),
);
const background = fc.constantFrom(41, 49, 104, '48;5;17', '48;2;1;2;3', 0);
const underline = fc.constantFrom(21, '4:3', '4:0', '4;58;5;9', '4;58:2::1:2:3', '4;59', 55);
const sgr = (parameters) => parameters.map((body) => csi(`${body}m`));
const link = fc
  .tuple(
    fc.constantFrom(';https://a.test/x;y', 'id=7;file:///b', 'id=7;', '', ';', ';', ';'),
    fc.constantFrom('\x07', '\x1b\\'),
  )
  .map(([to, end]) => `\x1b]8;${to}${end}`);

/** What a build or `cat` prints: it only ever adds lines. */
export const printing = weighted(
  [8, text],
  [4, fc.constant('\r\n')],
  [2, sgr(foreground)],
  [1, fc.tuple(sgr(background), ascii).map(([color, word]) => `${color}${word}${csi('0m')}`)],
  [1, fc.constantFrom('\tt', csi('K'))],
  [1, link],
);

/** Enough of that at once to take the way around xterm. */
export const flood = fc
  .tuple(joined(printing, 12), fc.integer({ min: 1100, max: 2400 }))
  .map(([line, bytes]) => {
    let output = '';
    for (let at = 0; output.length < bytes; at++)
      output += `${at % 3 ? line : ''}${at}${at % 5 ? '' : '\x1b[m\x1b]8;;\x07'}\r\n`;
    return output;
  });

const movement = fc.oneof(
  fc.constantFrom('\r', '\n', '\b', '\t', '\x1bM', '\x1bD', '\x1bE', csi('99C'), csi('99B')),
  fc.tuple(count, fc.constantFrom(...'ABCDEFGdIZ')).map(([n, final]) => csi(n + final)),
  fc.tuple(count, fc.integer({ min: 0, max: 25 })).map(([y, x]) => csi(`${y};${x}H`)),
);
const editing = fc.oneof(
  fc
    .tuple(count, fc.constantFrom(...'@PXLMSTb'))
    // A repeat is cut to what the screen holds, and the smallest here has eight cells.
    .map(([n, final]) => csi((final === 'b' ? Math.min(n, 8) : n) + final)),
  fc.constantFrom('J', '2J', 'K', '1K', '2K', '?J', '?2K').map(csi),
  // From the last column, xterm's ED 1 also unwraps an unrelated row of its scrollback.
  fc.constant(csi('D') + csi('1J')),
  // Clearing the scrollback strands xterm's saved cursor off the screen, where no sequence can put it.
  fc.constant(`${csi('3J')}\x1b7`),
);
const mode = fc
  .tuple(
    fc.constantFrom(
      ...'4 20 ?1 ?6 ?7 ?9 ?25 ?45 ?66 ?1000 ?1002 ?1003 ?1004 ?1006 ?1016 ?2004 ?2026 ?2031'.split(
        ' ',
      ),
    ),
    fc.constantFrom('h', 'l'),
  )
  .map(([number, final]) => csi(number + final));
const setting = fc.oneof(
  mode,
  fc.constantFrom('?1049h', '?1049l', '?47h', '?47l', '?1047h', '?1047l').map(csi),
  fc.tuple(count, count).map(([top, bottom]) => csi(`${top};${bottom}r`)),
  fc.constantFrom('\x1b7', '\x1b8', '\x1bH', csi('g'), csi('3g'), '\x1b=', '\x1b>', csi('r')),
  fc.constantFrom('\x1b(0', '\x1b(B', '\x1b)0', '\x1b*A', '\x0e', '\x0f', '\x1bn'),
  fc.constantFrom('>1u', '>5u', '<u', '=3u', '=8;2u', '3 q', '6 q', '0 q', '1"q', '0"q').map(csi),
  fc
    .constantFrom('0;one', '2;twö', '4;1;#102030', '4;2;?;3;#ffffff', '11;#000', '104', '111')
    .map((body) => `\x1b]${body}\x1b\\`),
  // In origin mode, xterm's alignment pattern runs past the last row and into its oldest ones.
  fc.constantFrom('\x1bc', csi('!p'), `${csi('?6l')}\x1b#8`, '\x07', '\x1b]52;c;aGk=\x07', '\r'),
);

/** Anything that a full-screen program might do. */
export const anything = weighted(
  [20, printing],
  [3, sgr(fc.oneof(background, underline))],
  [8, movement],
  [6, editing],
  [2, fc.constantFrom(...'ABCD').map((kind) => `\x1b]633;${kind}\x07`)],
  [10, setting],
  [1, flood],
);

/**
 * Steers around three states that xterm gets into by accident, and that no sequence sets. Switching
 * to the screen in use revives old keyboard flags; restoring the cursor half ends a link or an
 * underline; and it restores only as many character sets as had been chosen when it was saved.
 */
function sensible(pieces) {
  let onAlternate = false;
  let saved = false;
  let afterPrompt = false;
  return pieces.flatMap((piece) => {
    // A command that begins with a space is secret, and so is the title that a shell gives it.
    if (/^\x1b\]633;[ABD]/.test(piece)) afterPrompt = piece.includes('633;B');
    if (afterPrompt && /^\x1b\][02];/.test(piece)) return [];
    // Input modes and a hidden cursor that a command leaves are not restored, which has tests of its own.
    if (/^\x1b\]633;[ABD]/.test(piece))
      return [['?1000;1004;2031l', '=0u', '?25h'].map(csi).join(''), piece];
    const direction = /^\x1b\[\?(?:47|104[79])([hl])$/.exec(piece)?.[1];
    if (direction && (direction === 'h') === onAlternate) return [];
    if (direction || piece === '\x1bc') onAlternate = direction === 'h';
    if (direction === 'h') saved = piece === csi('?1049h');
    if (direction === 'l' && !saved) return [csi('?47l')];
    if (piece.endsWith('\x1b7') || piece === csi('?1049h')) return ['\x1b+B', piece];
    return piece === '\x1b8' || piece === csi('?1049l') ? ['\x1b]8;;\x07\x1b[m', piece] : [piece];
  });
}

export const streams = (piece, maxLength = 60) =>
  fc.array(piece, { maxLength, size: 'max' }).map(sensible);

/** Cuts bytes at the given fractions of their length. */
export function cutAt(data, fractions) {
  const cuts = fractions.map((part) => Math.floor(part * data.length)).sort((a, b) => a - b);
  return [0, ...cuts].map((start, index) => data.subarray(start, cuts[index]));
}

export const fraction = fc.integer({ min: 0, max: 1000 }).map((part) => part / 1000);

/** Quick and the same on every run, unless `FUZZ_RUNS` or `FUZZ_SEED` says otherwise. */
export function check(property, runs = 150) {
  const { FUZZ_RUNS, FUZZ_SEED } = process.env;
  fc.assert(property, { numRuns: Number(FUZZ_RUNS ?? runs), seed: Number(FUZZ_SEED ?? 1) });
}

/** A long run takes as long as it takes. */
export const FUZZ_OPTIONS = process.env.FUZZ_RUNS ? { timeout: 0 } : {};
