import { expect, test } from 'vitest';
import { DetachKey, parseDetachKey } from '../../../src/cli/attach/detach-key';

function type(key: string, pieces: string[]) {
  const heard = { input: '', detached: false };
  const keys = new DetachKey(parseDetachKey(key), {
    input: (data) => (heard.input += data.toString()),
    detach: () => (heard.detached = true),
  });
  for (const piece of pieces) if (!heard.detached) keys.receive(Buffer.from(piece));
  keys.dispose();
  return heard;
}

test('the key and the ends of a paste are found wherever a read cuts them', () => {
  const passed = 'é\x1b[200~\x1c\x1b[92;5u\x1b[201~b';
  const text = `${passed}\x1b[92;5uafter`;
  // Outside a paste, a read that ends with ESC is the Escape key.
  const escapeKey = [2, passed.length + 1];
  for (let cut = 1; cut < text.length; cut++) {
    if (escapeKey.includes(cut)) continue;
    expect(type('ctrl+\\', [text.slice(0, cut), text.slice(cut)])).toEqual({
      input: passed,
      detached: true,
    });
  }
});

test('the Escape key is passed on at once', () => {
  expect(type('ctrl+\\', ['\x1b']).input).toBe('\x1b');
});

test('a letter is found on a layout that does not have it, and only with Ctrl alone', () => {
  expect(type('Ctrl+Q', ['\x1b[1081::113;5u']).detached).toBe(true);
  expect(type('^q', ['q', '\x1b[113;6u', '\x1b[27;6;113~', '\x1c']).detached).toBe(false);
});

test('in win32-input-mode, only pressing the key with Ctrl detaches', () => {
  const others = '\x1b[221;27;29;0;8;1_\x1b[221;27;93;1;0;1_';
  expect(type('ctrl+]', [others, '\x1b[221;27;29;1;8;1_'])).toEqual({
    input: others,
    detached: true,
  });
});
