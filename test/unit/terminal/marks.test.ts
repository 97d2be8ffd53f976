import { describe, expect, test } from 'vitest';
import { Harness, SMALL, numbered } from '../../support/terminal/harness';
import { Reference } from '../../support/terminal/reference';

const mark = (data) => `\x1b]633;${data}\x07`;
const prompt = (cwd = '/home') => `${mark(`P;Cwd=${cwd}`)}${mark('A')}$ ${mark('B')}`;
const start = (line) => `${line}\r\n${mark(`E;${line};nonce`)}${mark('C')}`;
const run = (line, output = '', status = 0) => start(line) + output + mark(`D;${status}`);
const session =
  mark('P;HasRichCommandDetection=True') +
  [prompt(), run('seq 20', numbered(1, 20)), prompt(), run('false', '', 1), prompt('/sub')].join(
    '',
  );

/** The marks that place a command, as the editor has them: with their row and column. */
const placed = (client) =>
  client.marks.filter(({ data }) => data[0] !== 'P').map(({ data, row, x }) => [data, row.line, x]);
const kinds = (client) =>
  placed(client)
    .map(([data]) => data[0])
    .join('');
/** A marker that has been disposed is on row -1. */
const rows = (client) => placed(client).map(([, row]) => row);
const finished = (pane) => pane.events.filter(({ type }) => type === 'commandFinished');

describe('a replay', () => {
  test('puts every mark where it was, and ends in the last directory', () => {
    const client = new Harness().write(session).attach();
    expect(placed(client)).toEqual(placed(new Reference(SMALL).write(session)));
    expect(client.marks.at(-1).data).toBe('P;Cwd=/sub');
  });

  test('keeps marks with their text through resizes', () => {
    const pane = new Harness().write(session, run('echo a-line-that-wraps', 'out\r\n'));
    for (const size of [{ cols: 7, rows: 3 }, { cols: 40, rows: 40 }, SMALL])
      pane.model.resize(size);
    const unbroken = new Reference(SMALL).write([
      session,
      run('echo a-line-that-wraps', 'out\r\n'),
    ]);
    expect(placed(pane.attach())).toEqual(placed(unbroken));
  });

  test.each([
    ['scrolled out of reach', numbered(1, 5000)],
    ['been cleared', '\x1b[H\x1b[2J\x1b[3J'],
    ['been reset', '\x1bc'],
  ])('has the properties and the running command when their lines have %s', (_, output) => {
    const pane = new Harness().write(session, start('make'), output);
    const client = pane.attach(10);
    pane.write(mark('D;2'));
    expect(kinds(client)).toBe('ABECD');
    expect(client.marks.map(({ data }) => data)).toEqual(
      expect.arrayContaining(['P;HasRichCommandDetection=True', 'P;Cwd=/sub', 'E;make;nonce']),
    );
  });

  // The editor's sticky scroll shows the row of a command's prompt, unless its marker is disposed.
  test.each([
    ['scrolled out of reach', numbered(1, 5000)],
    ['been erased', `\x1b[H\x1b[J${numbered(1, 9)}`],
    ['scrolled away behind a full-screen program', `${numbered(1, 99)}\x1b[?1049hpage`],
  ])('puts a running command on no row of its output when its lines have %s', (_, output) => {
    const stream = ['\r\n', prompt(), start('make'), output];
    const pane = new Harness().write(...stream);
    const [client, builtIn] = [pane.attach(10), new Reference(SMALL, 10).write(stream)];
    expect(rows(client)).toEqual([-1, -1, -1, -1]);
    expect(rows(client)).toEqual(rows(builtIn));
    expect([client.lines(), client.screen()]).toEqual([builtIn.lines(), builtIn.screen()]);
    pane.write(mark('D;2'));
    expect(kinds(client)).toBe('ABECD');
  });

  test('has a prompt once, however often it was drawn', () => {
    const again = `\r\x1b[J${mark('A')}$ ${mark('B')}`;
    expect(kinds(new Harness().write(prompt(), again.repeat(50)).attach())).toBe('AB');
  });

  test("has nothing of the shell's environment, and nor has a save", () => {
    const { model } = new Harness().write(mark('EnvSingleEntry;TOKEN;secret;nonce'), session);
    expect(`${model.snapshot(100)}${model.save(0).history}`).not.toContain('secret');
  });

  test('stays small after a flood of marks', () => {
    const flood = Array.from({ length: 20_000 }, (_, at) => mark(`P;Key${at}=1`) + mark('F'));
    expect(`${new Harness().write(flood.join('')).model.snapshot(10)}`.length).toBeLessThan(30_000);
  });
});

test('a flood of giant marks is not kept', () => {
  const pane = new Harness().write(`${mark(`E;${'x'.repeat(100_000)}`)}${mark('D')}`.repeat(100));
  expect(Buffer.concat(pane.model.snapshot(10)).length).toBeLessThan(1_000_000);
});

describe('a client that lags', () => {
  test('gets just the marks that it missed, in their places', () => {
    for (let cut = 0; cut < session.length; cut += 7) {
      const pane = new Harness();
      const client = pane.attach();
      pane.write(session.slice(0, cut));
      pane.lag(client, () => pane.write(session.slice(cut)));
      expect(placed(client)).toEqual(placed(new Reference(SMALL).write(session)));
    }
  });

  test('hears once that its command ended, even among lines that it skips', () => {
    const pane = new Harness().write(prompt(), start('first'));
    const client = pane.attach();
    const rest = [numbered(1, 900), mark('D;7'), prompt(), start('second'), numbered(1, 900)];
    pane.lag(client, () => pane.write(...rest), 10);
    pane.lag(client, () => pane.write(numbered(1, 900)), 10);
    expect(kinds(client)).toBe('ABECDABEC');
  });

  test('has a command that began among lines that it skips on no row', () => {
    const pane = new Harness().write(prompt(), start('first'));
    const client = pane.attach();
    const rest = [mark('D;7'), prompt(), start('second'), numbered(1, 900)];
    pane.lag(client, () => pane.write(...rest), 10);
    expect(rows(client).slice(-5)).toEqual([0, -1, -1, -1, -1]);
  });

  test('keeps its marks through a repaint', () => {
    const pane = new Harness().write(session);
    const client = pane.attach();
    const before = placed(client);
    pane.lag(client, () => {}, 0);
    expect(placed(client)).toEqual(before);
  });
});

describe('a command', () => {
  test('is followed from its prompt to its status', () => {
    const pane = new Harness();
    expect(pane.model.phase).toBe('none');
    pane.write(prompt('/a\\x3bb'), `x\r\n${mark('E;echo \\\\ \\x3b é\\x0als;nonce')}${mark('C')}`);
    expect(pane.model).toMatchObject({
      phase: 'command',
      cwd: '/a;b',
      commandLine: 'echo \\ ; é\nls',
    });
    pane.write('\x1b]133;C\x07', mark('D;3'), '\x1b]133;D;3\x07');
    expect(pane.events).toMatchObject([
      { type: 'cwd' },
      { type: 'prompt' },
      { type: 'commandStarted' },
      { type: 'commandFinished', exitCode: 3, commandLine: 'echo \\ ; é\nls' },
    ]);
    expect(pane.model).toMatchObject({ phase: 'prompt', commandLine: undefined });
  });

  test('is known from the screen when the shell does not report it', () => {
    const pane = new Harness().write(prompt());
    expect(pane.model.promptLine).toBe('empty');
    expect(pane.write('make test').model.promptLine).toBe('typed');
    pane.write(`\r\n${mark('C')}`);
    expect(pane.model).toMatchObject({ promptLine: 'none', commandLine: 'make test' });
  });

  test('is known whole from the screen when bash can report only its first part', () => {
    const typed = `cd sub &&\r\n${mark('F')}> ${mark('G')}job\r\n`;
    const pane = new Harness().write(
      prompt(),
      typed,
      mark('E;'),
      mark('E;cd sub;nonce'),
      mark('C'),
    );
    expect(pane.model.commandLine).toBe('cd sub &&\njob');
  });

  test('is still running, with its directory, in a restored save', () => {
    const revived = new Harness();
    revived.model.restore(
      new Harness().write(session, start('make'), numbered(1, 99)).model.save(0),
    );
    expect(revived.model).toMatchObject({ commandLine: 'make', cwd: '/sub' });
  });

  test('that began long ago is saved without the alternate screen that a replay uses for it', () => {
    const { model } = new Harness().write(prompt(), start('make'), numbered(1, 99));
    expect(`${model.save().screen}`).not.toContain('\x1b[?1047');
  });

  const zsh = `\x1b[7m%\x1b[27m${' '.repeat(19)}\r \r`;
  test.each([
    ['nothing', '', ''],
    ['no final newline', 'abc', 'abc'],
    ['blank lines and spaces', '\r\na \r\n\r\n', '\na \n\n'],
    ['a long line', `${'x'.repeat(50)}\r\n`, `${'x'.repeat(50)}\n`],
    ['a progress bar', '10%\r99%\r', '99%'],
    ['many lines', numbered(1, 3000), numbered(1, 3000).replaceAll('\r', '')],
    ['a full-screen program', 'a\r\n\x1b[?1049hpage\x1b[?1049lb', 'a\nb'],
    ["a line and zsh's marker", `100%\r\n${zsh}`, '100%\n'],
    ["half a line and zsh's marker", `100% ${zsh}`, '100% '],
    ["a full row and zsh's marker", `${'x'.repeat(20)}${zsh}`, 'x'.repeat(20)],
  ])('that prints %s has just that as its output', (_, printed, text) => {
    const pane = new Harness().write(session, run('cmd', printed), prompt());
    expect(finished(pane).at(-1)).toMatchObject({ text, truncated: false });
  });

  test('has its whole output after a resize', () => {
    const pane = new Harness().write(session, start('cmd'), numbered(1, 9));
    pane.model.resize({ cols: 9, rows: 30 });
    expect(finished(pane.write(mark('D;0'))).at(-1).text).toBe('1\n2\n3\n4\n5\n6\n7\n8\n9\n');
  });

  test('says so when its output outgrew the history', () => {
    const pane = new Harness(SMALL, { lines: 10, megabytes: 1 }).write(
      prompt(),
      run('seq', numbered(1, 99)),
    );
    expect(finished(pane)[0]).toMatchObject({
      text: expect.stringMatching(/^8\d\n.*99\n$/s),
      truncated: true,
    });
  });
});

test.each([
  ['7;file://host/a%20b/%C3%A9/100%', '/a b/é/100%'],
  ['7;file:///C:/Users', 'C:/Users'],
  ['9;9;"C:\\Users"', 'C:\\Users'],
  ['1337;CurrentDir=/a;b', '/a;b'],
])('OSC %s sets the directory, and a replay repeats it', (data, cwd) => {
  const { model } = new Harness().write(`\x1b]${data}\x1b\\`, numbered(1, 50));
  expect(model.cwd).toBe(cwd);
  expect(new Harness().write(...model.snapshot(0)).model.cwd).toBe(cwd);
});

describe("the marks of Everpane's script", () => {
  const own = (data, secret = 's3cret') => `\x1b]9633;${secret};${data}\x07`;
  const withScript = () => {
    const pane = new Harness();
    pane.model.followShell({ secret: 's3cret' });
    return pane;
  };
  const atPrompt = `${own('A;bk;/home')}$ ${mark('B')}`;

  test('alone say what runs, also after a restore, and reach no client or save', () => {
    const first = withScript().write(own('S'), atPrompt, `make\r\n${own('C;line;make')}one\r\n`);
    const saved = first.model.save(0);
    const pane = withScript();
    pane.model.restore(saved);
    pane.write(mark('D;0'), prompt('/planted'), start('planted'), own('D;0', 'guess'));
    expect(pane.model).toMatchObject({ phase: 'command', commandLine: 'make', cwd: '/home' });
    expect(finished(pane.write(own('D;2')))).toMatchObject([
      { commandLine: 'make', exitCode: 2, text: 'one\n$ planted\n' },
    ]);
    expect(`${first.output}${saved.screen}${saved.durable}${saved.live}`).not.toContain('s3cret');
  });

  test.each([
    ['ls', 'oldEntry;ls', 'ls'],
    [' ls', 'oldEntry;ls', undefined],
    ['ls secret', 'oldEntry;ls', undefined],
    ['if a\r\nthen b\r\nfi', 'newEntry;if a\\x3b then b\\x3b fi', 'if a\nthen b\nfi'],
    ['!!\r\nls', 'newEntry;ls', 'ls'],
  ])('in bash, %j with the history at %s is the line %j', (typed, entry, line) => {
    const { model } = withScript().write(atPrompt, `${typed}\r\n`, own(`C;${entry}`));
    expect(model).toMatchObject({ phase: 'command', commandLine: line });
  });
});
