import { Terminal } from '@xterm/headless';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { TerminalLink, type TerminalLinkOptions } from '../../../src/client/terminal-link';

const PROBE = '\x1b[c';
const ANSWER = '\x1b[?1;2c';
const SIZE = { cols: 80, rows: 24 };

afterEach(() => void vi.useRealTimers());

/** A link whose terminal is played by the test. */
function scripted(options: Partial<TerminalLinkOptions> = {}) {
  const seen = { written: '', input: '' };
  const link = new TerminalLink({
    write: (data) => (seen.written += data.toString()),
    input: (data) => (seen.input += data.toString('latin1')),
    ...options,
  });
  return {
    link,
    seen,
    say: (text: string) => link.receive(Buffer.from(text, 'latin1')),
    output: (text: string) => link.show({ type: 'output', data: Buffer.from(text) }),
  };
}

/** Writes until the link asks for a pause, and gives the promise of its end. */
function flood(output: (text: string) => Promise<void> | undefined) {
  for (let bytes = 0; bytes < 1024 * 1024; bytes += 1024) {
    const pause = output(`${'x'.repeat(1023)}\n`);
    if (pause) return { pause, bytes };
  }
  return undefined;
}

test('output stops at a bounded distance ahead of the terminal, and goes on when it answers', async () => {
  const { link, say, output, seen } = scripted();
  const { pause, bytes } = flood(output)!;
  expect(bytes).toBeLessThanOrEqual(128 * 1024);
  say(ANSWER);
  await pause;
  expect(seen.input).toBe('');
  link.dispose();
});

test('after a skip, little waits in the terminal ahead of a prompt', () => {
  const { link, output } = scripted();
  void link.show({ type: 'skip' });
  void link.show({ type: 'live' });
  expect(flood(output)!.bytes).toBeLessThanOrEqual(8 * 1024);
  link.dispose();
});

test('a terminal that never answers is not waited for', async () => {
  const { output } = scripted({ patienceMs: 1 });
  await flood(output)!.pause;
  expect(flood(output)).toBeUndefined();
});

test('a terminal that has lost its probes is asked again', async () => {
  vi.useFakeTimers();
  const { link, seen, say, output } = scripted();
  const { pause } = flood(output)!;
  seen.written = '';
  vi.advanceTimersToNextTimer();
  expect(seen.written).toBe(PROBE);
  say(ANSWER);
  await pause;
  link.dispose();
});

test('a probe never parts a letter from an accent that comes in the next chunk', async () => {
  const xterm = new Terminal({ ...SIZE, allowProposedApi: true });
  const link = new TerminalLink({ write: (data) => xterm.write(data), input: () => {} });
  xterm.onData((data) => link.receive(Buffer.from(data)));
  for (const text of [`${'x'.repeat(40_000)}\x1b[2J\x1b[He`, '\u0301'])
    await link.show({ type: 'output', data: Buffer.from(text) });
  await link.drained();
  expect(xterm.buffer.active.getLine(xterm.buffer.active.baseY)!.getCell(0)!.getChars()).toBe(
    'e\u0301',
  );
});

test('answers are told from keys, wherever the input is cut', async () => {
  const keys = ['a', '\x1b[A', '\xff\xc3', '\x1b[<0;1;1M', '\x1b[200~[c\x1b[201~', '\x1bb'];
  const answers = [
    '\x1b]10;rgb:1111/2222/3333\x1b\\',
    '\x1b]11;rgb:00/00/00\x07',
    '\x1b]4;0;rgb:a/b/c\x1b\\',
    '\x1b[6;17;8t',
    '\x1bP>|xterm.js(6)\x1b\\',
    ANSWER,
  ];
  const stream = answers.map((answer, index) => keys[index] + answer).join('');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(stream.length), { maxLength: 30 }), async (cuts) => {
      const { link, seen, say } = scripted();
      const appearance = link.askColors();
      [0, ...cuts]
        .sort((a, b) => a - b)
        .forEach((cut, index, all) => say(stream.slice(cut, all[index + 1])));
      expect(await appearance).toEqual({
        foreground: 'rgb:1111/2222/3333',
        background: 'rgb:00/00/00',
        palette: ['rgb:a/b/c'],
        cell: { width: 8, height: 17 },
        version: 'xterm.js(6)',
      });
      expect(seen.input).toBe(keys.join(''));
    }),
    { seed: 1 },
  );
});

test('an answer that makes no sense is left out', async () => {
  const { link, say } = scripted();
  const appearance = link.askAppearance();
  say(`\x1b]11;blue\x07\x1b[6;0;0t${ANSWER}`);
  expect(await appearance).toEqual({});
});

test("a terminal's answer to a program's image is input only if the backend gives none", () => {
  const { link, seen, say } = scripted();
  const answer = '\x1b_Gi=34;OK\x1b\\';
  void link.show({ type: 'snapshot', size: SIZE });
  void link.show({ type: 'live' });
  say(`${answer}${ANSWER}`);
  expect(seen.input).toBe('');
  say(answer);
  say('\x1b[?12;2$y\x1b_Gi=2147483011;OK\x1b\\');
  say(`a${answer}b`);
  expect(seen.input).toBe(`${answer}ab`);
});

test('the question that makes the editor scroll is asked once, and its answer is kept', async () => {
  const { link, say, seen } = scripted();
  const ask = async (answers: string) => {
    const appearance = link.askAppearance();
    say(`\x1b[6;17;8t${ANSWER}`);
    await new Promise(setImmediate);
    say(`\x1b[?12;2$y${answers}${ANSWER}`);
    return (await appearance).abilities;
  };
  const first = await ask('\x1b]99;i=2147483011:p=?;a=focus\x1b\\');
  expect(first).toMatchObject({ notifications: ';a=focus' });
  expect(await ask('')).toEqual(first);
  expect(seen.written.split('\x1b]99;')).toHaveLength(2);
});

test('the Escape key arrives, at once if no answer is due', async () => {
  const { link, seen, say } = scripted();
  say('\x1b');
  expect(seen.input).toBe('\x1b');
  void link.drained();
  say('\x1b');
  await expect.poll(() => seen.input).toBe('\x1b\x1b');
  link.dispose();
});

test('a report that a replay provokes does not reach the program, but keys and later ones do', () => {
  const { link, seen, say, output } = scripted();
  void link.show({ type: 'snapshot', size: SIZE });
  void output('\x1b[?1004h');
  void link.show({ type: 'live' });
  say(`\x1b[Ia${ANSWER}\x1b[O`);
  expect(seen.input).toBe('a\x1b[O');
});

test('a client can watch the focus without the program hearing of it', () => {
  const focus = vi.fn();
  const { seen, say, output } = scripted({ focus });
  say('\x1b[I');
  void output('\x1b[?1000;1004h');
  say('\x1b[O');
  void output('\x1bc');
  expect(seen.written).toContain('\x1bc\x1b[?1004h');
  say(`\x1b[O${ANSWER}\x1b[I`);
  expect(seen.input).toBe('\x1b[O');
  expect(focus.mock.calls.flat()).toEqual([true, false, false, true]);
});
