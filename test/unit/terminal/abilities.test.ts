import { describe, expect, test } from 'vitest';
import { splitInput, withAnswer } from '../../../src/client/terminal-link/replies';
import { pixelSize } from '../../../src/protocol/terminal';
import { Harness, SMALL, numbered } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';
import { stateOf } from '../../support/terminal/state';

const ST = '\x1b\\';
const OWN = 2147483011;
const NOTIFICATIONS = ':a=report,focus:c=1:p=title,body,?;';

/** What VS Code 1.139 answers with images on, at 121 by 15 cells of 8.43 by 17 pixels. */
const ANSWERS =
  `\x1b[6;17;8t\x1bP>|xterm.js(6.1.0)${ST}\x1b[?12;1$y\x1b[?1016;2$y\x1b[?2026;2$y\x1b[?2031;0$y` +
  `\x1b[?9001;0$y\x1b[4;255;1020t\x1b[8;15;121t\x1b[?0u\x1b[?997;1n\x1b[?1;0;4096S\x1bP1$r5 q${ST}` +
  `\x1b]1337;ReportCellSize=17.000;8.430;2.000${ST}\x1b]99;i=${OWN}:p=?${NOTIFICATIONS}${ST}` +
  `\x1b_Gi=${OWN};OK${ST}\x1b[?62;4;9;22c`;

function learn(answers, known = {}) {
  for (const piece of splitInput(answers)) {
    expect(piece.type).not.toBe('keys');
    if (piece.type === 'answer') known = withAnswer(known, piece.fields);
  }
  return known;
}

function paneIn(answers = ANSWERS, size = { cols: 121, rows: 15 }) {
  const pane = new Harness(size);
  pane.model.setAppearance(learn(answers));
  return pane;
}

describe("a program gets the attached terminal's answer", () => {
  test.each([
    ['\x1b[c', '\x1b[?62;4;9;22c'],
    ['\x1b[14t', '\x1b[4;255;1020t'],
    ['\x1b[?12$p', '\x1b[?12;1$y'],
    ['\x1b[?9001h\x1b[?9001$p', '\x1b[?9001;0$y'],
    ['\x1b[?2026h\x1b[?2026$p', '\x1b[?2026;1$y'],
    [`\x1bP$q q${ST}`, `\x1bP1$r5 q${ST}`],
    ['\x1b[?1;3;64S\x1b[?1;1S\x1b[?1;2S', '\x1b[?1;0;64S\x1b[?1;0;64S\x1b[?1;0;4096S'],
    ['\x1b[?2;1S\x1b[?2;4S\x1b[?3;1S', '\x1b[?2;0;1020;255S\x1b[?2;0;4096;4096S\x1b[?3;1S'],
    ['\x1b]1337;ReportCellSize\x07', `\x1b]1337;ReportCellSize=17.000;8.430;2.000${ST}`],
    [`\x1b]99;i=x:p=?;${ST}`, `\x1b]99;i=x:p=?${NOTIFICATIONS}${ST}`],
    [`\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA${ST}`, `\x1b_Gi=31;OK${ST}`],
    [`\x1b_Gi=3,s=9,v=9,a=q,f=24;AAAA${ST}`, `\x1b_Gi=3;EINVAL:insufficient pixel data${ST}`],
    [`\x1b_Gi=35,a=p${ST}`, `\x1b_Gi=35;ENOENT:image not found${ST}`],
  ])('to %j', (query, answer) => {
    expect(paneIn().write(query).replies.join('')).toBe(answer);
  });

  test('and none for an ability that the terminal has lost', () => {
    const pane = paneIn();
    pane.model.setAppearance(learn('\x1b[?12;2$y\x1b[?1;2c', learn(ANSWERS)));
    pane.write(`\x1b[?u\x1b[?996n\x1b[?1;1S\x1b_Gi=1,a=q${ST}\x1b[c`);
    expect(pane.replies).toEqual(['\x1b[?1;2c']);
  });

  test('without the attributes that our own screen lacks', () => {
    const pane = paneIn('\x1b[?12;2$y\x1b[?64;1;4;21;22;28;52c').write('\x1b[c');
    expect(pane.replies).toEqual(['\x1b[?64;1;4;22;52c']);
  });
});

test('the size in pixels follows the size in cells', () => {
  expect(pixelSize(learn(ANSWERS), { cols: 242, rows: 30 })).toEqual({ width: 2040, height: 510 });
  expect(pixelSize({}, SMALL)).toBeUndefined();
});

test("a terminal's answers to a program's own notifications and clipboard reads stay input", () => {
  const answers = `\x1b]99;i=a;${ST}\x1b]52;c;aGk=\x07`;
  expect([...splitInput(answers)]).toEqual([{ type: 'keys', text: answers }]);
});

test('a program that has asked is told of a new theme once, and then gets its colours', () => {
  const pane = new Harness();
  const theme = (foreground, background) =>
    pane.model.setAppearance({ foreground, background, abilities: {} });
  theme('rgb:f/f/f', 'rgb:0/0/0');
  theme('rgb:e/e/e', 'rgb:1/1/1');
  pane.write('\x1b[?2031h');
  for (let client = 0; client < 2; client++) theme('rgb:0/0/0', 'rgb:f/f/f');
  expect(pane.write('\x1b]11;?\x07').replies).toEqual(['\x1b[?997;2n', `\x1b]11;rgb:f/f/f${ST}`]);
});

test('a clipboard read is an event, and is in no output or replay', () => {
  const pane = new Harness().write('\x1b]52;c;?\x07');
  expect(pane.events).toEqual([{ type: 'clipboardRead', query: '\x1b]52;c;?\x07' }]);
  expect(pane.output + pane.model.snapshot(9).join('')).not.toContain(']52');
});

test('an OSC 99 notification has its text, also when it comes in parts', () => {
  const parts = [
    'i=1:d=0;Bu',
    'i=1:d=0;ild',
    `i=1:p=body:e=1;${btoa('done')}`,
    ';Hi',
    'i=1:p=close;',
  ];
  const pane = new Harness().write(...parts.map((part) => `\x1b]99;${part}${ST}`));
  expect(pane.events.map(({ message }) => message)).toEqual(['Build: done', 'Hi']);
});

describe('an image', () => {
  const PNG =
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
  const sixel = (height, filler = '') => `\x1bPq"1;1;20;${height}#0!20~${filler}${ST}`;

  /** A client that takes 17 pixels of a sixel for a row, and notes where each begins. */
  function showing(pane) {
    const client = new Reference(pane.model.size);
    const { terminal, core } = client;
    client.images = [];
    terminal.parser.registerDcsHandler({ final: 'q' }, (data) => {
      const { baseY, cursorY, cursorX } = terminal.buffer.active;
      client.images.push([baseY + cursorY, cursorX]);
      for (let y = 17; y < parseInt(data.split(';')[3]); y += 17) core._inputHandler.lineFeed();
      return true;
    });
    for (const chunk of pane.model.snapshot(1000)) {
      expect(client.write(chunk).core._inputHandler._parser.currentState).toBe(0);
    }
    pane.onOutput = (chunk) => client.write(chunk);
    return client;
  }

  test.each([
    ['sixel', sixel(60), '4;1'],
    ['sixel without a stated size', `\x1bPq${'~-'.repeat(5)}N${ST}`, '2;1'],
    ['inline', `\x1b]1337;File=inline=1;width=6;height=3:${PNG}\x07`, '3;7'],
    [
      'inline in parts',
      `\x1b]1337;MultipartFile=inline=1;height=2\x07\x1b]1337;FilePart=${PNG}\x07\x1b]1337;FileEnd\x07`,
      '2;6',
    ],
    ['download', `\x1b]1337;File=size=1:${PNG}\x07`, '1;1'],
    ['kitty', `\x1b_Ga=T,f=100,c=4,r=2;${PNG}${ST}`, '2;5'],
    ['kitty in parts', `\x1b_Ga=T,f=24,s=9,v=40,m=1;AAAA${ST}\x1b_Gm=0;AAAA${ST}`, '3;3'],
    ['kitty that holds the cursor', `\x1b_Ga=T,f=100,c=4,r=2,C=1;${PNG}${ST}`, '1;1'],
  ])(
    '(%s) moves the cursor as in the editor, and only if it shows images',
    (_, image, position) => {
      expect(paneIn().write(image, '\x1b[6n').replies).toEqual([`\x1b[${position}R`]);
      expect(new Harness().write(image, '\x1b[6n').replies).toEqual(['\x1b[1;1R']);
    },
  );

  test.each([
    ['on the screen', `a\r\n  ${sixel(60)}\r\nb`],
    ['in the history', `a\r\n${sixel(60)}\r\n${numbered(1, 40)}${sixel(17)}\r\n${numbered(1, 5)}`],
    ['taller than the screen', `a\r\n${sixel(400)}\r\nb`],
    ['longer than a chunk', `a\r\n${sixel(60, '~'.repeat(200_000))}\r\nb`],
    ['of a full-screen program', `\x1b[?1049h\x1b[3;9H${sixel(60)}\x1b[Hfiles`],
  ])('%s comes back in its place', (_, output) => {
    const pane = paneIn();
    const live = showing(pane);
    const reloaded = showing(pane.write(output));
    expect(live.images.length).toBeGreaterThan(0);
    expect([reloaded.images, stateOf(reloaded)]).toEqual([live.images, stateOf(live)]);
    expect(pane.attach().screen()).toEqual(live.screen());
  });

  test.each([
    ['cleared', `${sixel(60)}\r\nx\x1b[H\x1b[2J\x1b[3J`],
    ['erased', `${sixel(60)}\x1b[H\x1b[J`],
    ['printed over', `\x1b[?1049h${sixel(60)}\x1b[Htext`],
    ['left with its program', `\x1b[?1049h${sixel(60)}\x1b[?1049l\x1b[?1049h`],
  ])('that was %s does not come back', (_, output) => {
    expect(showing(paneIn().write(output)).images).toEqual([]);
  });

  test('does not come back after Clear', () => {
    const { model } = paneIn().write(`${sixel(60)}\r\n$ `);
    model.clear();
    expect(model.hasImages).toBe(false);
  });

  test('beyond the budget leaves its space', () => {
    const pane = paneIn().write(`${sixel(34, '~'.repeat(2_500_000))}\r\n`.repeat(4));
    expect(showing(pane).images).toEqual([
      [2, 0],
      [4, 0],
      [6, 0],
    ]);
  });

  test('in the kitty protocol is answered by the backend alone, and can be deleted', () => {
    const pane = paneIn().write(`\x1b_Gi=4,f=100;${PNG}${ST}\x1b_Ga=p,i=4${ST}`);
    expect(pane.replies).toEqual(Array(2).fill(`\x1b_Gi=4;OK${ST}`));
    expect(pane.output).toBe(`\x1b_Gi=4,f=100,q=2;${PNG}${ST}\x1b_Ga=p,i=4,q=2${ST}`);
    expect(pane.model.snapshot(9).join('')).toContain(pane.output);
    expect(pane.write(`\x1b_Ga=d${ST}`).model.hasImages).toBe(false);
  });
});

describe('input modes', () => {
  const [start, end] = ['\x1b]633;C\x07', '\x1b]633;D;137\x07\x1b]633;A\x07$ \x1b]633;B\x07'];
  const MODES = '\x1b[?1003;1006;1004;2031h\x1b[>1u\x1b[>4;2m';
  const inputState = (pane) => {
    const { mouse, keyboard, modes } = stateOf(pane.attach());
    return [mouse[0], keyboard[0].at(-1), modes.sendFocus, pane.model.inputModes.modifyOtherKeys];
  };

  test('that a killed program left are not restored, at the prompt or in the next command', () => {
    const pane = new Harness().write(start, MODES);
    expect(inputState(pane)).toEqual(['ANY', 1, true, 2]);
    expect(inputState(pane.write(end))).toEqual(['NONE', 0, false, 0]);
    expect(inputState(pane.write(start))).toEqual(['NONE', 0, false, 0]);
    expect(inputState(pane.write(MODES))).toEqual(['ANY', 1, true, 2]);
  });

  test('that a killed program left include a hidden cursor', () => {
    const pane = new Harness().write(start, '\x1b[?25l');
    expect(pane.model.snapshot(9).join('')).toContain('\x1b[?25l');
    expect(pane.write(end).model.snapshot(9).join('')).not.toContain('\x1b[?25l');
  });

  test('that the shell itself set are restored', () => {
    expect(inputState(new Harness().write(MODES, start, end))).toEqual(['ANY', 1, true, 2]);
    expect(inputState(new Harness().write(start, MODES, end, MODES))).toEqual(['ANY', 1, true, 2]);
  });
});

test('progress is replayed after the marks that would take it away, and ends with its command', () => {
  const pane = new Harness().write(
    '\x1b]633;C\x07\x1b]633;D\x07\x1b]633;C\x07\x1b]9;4;1;40\x07\x1b]9;4;2\x07',
  );
  expect(pane.model.progress).toEqual({ state: 'error', percent: 40 });
  expect(pane.model.snapshot(9).join('')).toMatch(/633;D.*\]9;4;2;40\x07/s);
  expect(pane.write('\x1b]633;D\x07').model.progress).toBeUndefined();
});

test.each(['⚠️ xyz', '⚠️\txyz\r\n', '⚠️ a line that wraps, xyz', `⚠️ ${'a'.repeat(15)}xyz`])(
  'a repaint of %j overwrites no letter on a terminal with other widths',
  (text) => {
    const [direct, repainted] = [0, 1].map(() => {
      const client = new Reference(SMALL);
      const { unicodeService } = client.core;
      const properties = unicodeService.charProperties.bind(unicodeService);
      unicodeService.charProperties = (code, before) =>
        properties(code === 0x26a0 ? 0x6f22 : code, before);
      return client;
    });
    direct.write(text);
    repainted.write(new Harness().write(text).model.snapshot(9));
    const letters = (client) => client.lines().join('').replaceAll(' ', '');
    // A row that overflows only there scrolls the screen, so its start is also above it.
    expect(letters(repainted).slice(-letters(direct).length)).toBe(letters(direct));
  },
);
