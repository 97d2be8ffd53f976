import { expect, test } from 'vitest';
import { encodeKey, encodePaste, parseKey } from '../../src/backend/pane/automation/key-encoding';

const PLAIN = {
  applicationCursor: false,
  bracketedPaste: false,
  newline: false,
  kittyFlags: 0,
  modifyOtherKeys: 0,
};

test.for([
  [{}, 'Enter return ESC Tab Space backspace y Y é + -', '\r|\r|^[|\t| |\x7f|y|Y|é|+|-'],
  [
    {},
    'ctrl+c Ctrl+C C-c ^C ctrl+\\ ctrl+space alt+x M-Enter alt++',
    '\x03|\x03|\x03|\x03|\x1c|\0|^[x|^[\r|^[+',
  ],
  [
    {},
    'Up ArrowLeft End page-down Del F1 F12 shift+Tab',
    '^[[A|^[[D|^[[F|^[[6~|^[[3~|^[OP|^[[24~|^[[Z',
  ],
  [{}, 'ctrl+Up shift+alt+F5 ctrl+F1', '^[[1;5A|^[[15;4~|^[[1;5P'],
  [{ applicationCursor: true }, 'Up Home PageUp shift+Up', '^[OA|^[OH|^[[5~|^[[1;2A'],
  [{ newline: true }, 'Enter', '\r\n'],
  [
    { kittyFlags: 1, applicationCursor: true },
    'Escape ctrl+c alt+x shift+Enter shift+Tab Enter y Y Up F1 F3',
    '^[[27u|^[[99;5u|^[[120;3u|^[[13;2u|^[[9;2u|\r|y|Y|^[[A|^[[P|^[[13~',
  ],
  [{ kittyFlags: 8 }, 'Enter y Y', '^[[13u|^[[121u|^[[121;2u'],
  [{ kittyFlags: 24 }, 'y Y', '^[[121;1;121u|^[[121;2;89u'],
  [{ modifyOtherKeys: 1 }, 'ctrl+c ctrl+1 alt+x', '\x03|^[[27;5;49~|^[x'],
  [{ modifyOtherKeys: 2 }, 'ctrl+c shift+Enter Y Escape', '^[[27;5;99~|^[[27;2;13~|Y|^['],
])('with the modes %j, the keys %s are encoded as a terminal does', ([modes, names, expected]) => {
  const encoded = names.split(' ').map((name) => encodeKey(parseKey(name), { ...PLAIN, ...modes }));
  expect(encoded).toEqual(expected.replaceAll('^[', '\x1b').split('|'));
});

test.for(['', 'hello', 'hyper+a', 'ctrl+', 'F13', 'constructor'])('"%s" is no key', (name) => {
  expect(() => parseKey(name)).toThrow(/There is no key/);
});

test('a paste cannot end its own brackets', () => {
  const pasted = encodePaste(Buffer.from('é\r\nb\n\x1b[201~c'), { ...PLAIN, bracketedPaste: true });
  expect(pasted.toString()).toBe('\x1b[200~é\rb\r[201~c\x1b[201~');
});
