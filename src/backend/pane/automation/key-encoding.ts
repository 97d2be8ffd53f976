/** Turns the name of a key into what a terminal sends for it, in the modes that a program has set. */
import { EverpaneError } from '../../../protocol/errors';
import type { InputModes } from '../../terminal/types';

const ESC = '\x1b';

/** Modifiers are sent as one more than their sum. */
const [SHIFT, ALT, CTRL] = [1, 2, 4];

/** Flags of the kitty keyboard protocol. */
const [DISAMBIGUATE, ALL_KEYS_AS_CODES, WITH_TEXT] = [1, 8, 16];

const MODIFIERS = new Map([
  ...['shift', 's'].map((name) => [name, SHIFT] as const),
  ...['alt', 'meta', 'option', 'm'].map((name) => [name, ALT] as const),
  ...['ctrl', 'control', 'c'].map((name) => [name, CTRL] as const),
]);

/** Keys that stand for one character. */
const CHARACTER_KEYS = new Map(
  Object.entries({ enter: '\r', tab: '\t', escape: ESC, backspace: '\x7f', space: ' ' }),
);

/** The other keys, each with the end of its sequence: a letter, or a number and a tilde. */
const FUNCTION_KEYS = new Map(
  Object.entries({
    ...{ up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' },
    ...{ insert: '2~', delete: '3~', pageup: '5~', pagedown: '6~' },
    ...{ f1: 'P', f2: 'Q', f3: 'R', f4: 'S', f5: '15~', f6: '17~' },
    ...{ f7: '18~', f8: '19~', f9: '20~', f10: '21~', f11: '23~', f12: '24~' },
  }),
);

const OTHER_NAMES = new Map(
  Object.entries({
    ...{ return: 'enter', esc: 'escape', bspace: 'backspace' },
    ...{ del: 'delete', ins: 'insert', pgup: 'pageup', pgdn: 'pagedown' },
  }),
);

export type Key = { modifiers: number } & ({ character: string } | { ending: string });

/** Takes `Enter`, `F5`, `y`, `ctrl+c`, `C-c`, `^C`, `alt+shift+Left` and the like. */
export function parseKey(text: string): Key {
  let rest = text.replace(/^\^(?=.)/, 'ctrl+');
  let modifiers = 0;
  for (let prefix; (prefix = /^([a-z]+)[+-](?=.)/i.exec(rest));) {
    const modifier = MODIFIERS.get(prefix[1]!.toLowerCase());
    if (!modifier) break;
    modifiers |= modifier;
    rest = rest.slice(prefix[0].length);
  }
  if (/^\P{Cc}$/u.test(rest)) {
    // People write Ctrl+C for the key that is labelled C, and mean no Shift by it.
    const capital = modifiers === 0 && /^[A-Z]$/.test(rest);
    const character = /^[A-Z]$/.test(rest) ? rest.toLowerCase() : rest;
    return { character, modifiers: capital ? SHIFT : modifiers };
  }
  const given = rest.toLowerCase().replace(/^arrow|[-_ ]/g, '');
  const name = OTHER_NAMES.get(given) ?? given;
  const [character, ending] = [CHARACTER_KEYS.get(name), FUNCTION_KEYS.get(name)];
  if (character) return { character, modifiers };
  if (ending) return { ending, modifiers };
  throw new EverpaneError(
    'InvalidArgument',
    `There is no key "${text}". Try Enter, Escape, Tab, Up, PageDown, F5, y or ctrl+c.`,
  );
}

export function encodeKey(key: Key, modes: InputModes): string {
  const kitty = (modes.kittyFlags & (DISAMBIGUATE | ALL_KEYS_AS_CODES)) !== 0;
  if ('ending' in key)
    return functionKey(key.ending, key.modifiers, kitty, modes.applicationCursor);
  const { character, modifiers } = key;
  const encoded = kitty
    ? kittyKey(character, modifiers, modes.kittyFlags)
    : modifiedOtherKey(character, modifiers, modes.modifyOtherKeys);
  return encoded ?? legacyKey(character, modifiers, modes.newline);
}

function functionKey(
  given: string,
  modifiers: number,
  kitty: boolean,
  cursorKeys: boolean,
): string {
  // In the kitty protocol F3 has another form, since its usual one looks like a cursor report.
  const ending = kitty && given === 'R' ? '13~' : given;
  if (modifiers) return `${ESC}[${ending.slice(0, -1) || 1};${modifiers + 1}${ending.slice(-1)}`;
  const singleShift = !kitty && (/[P-S]/.test(ending) || (cursorKeys && /[A-H]/.test(ending)));
  return `${ESC}${singleShift ? 'O' : '['}${ending}`;
}

/** Gives nothing for a key that the protocol leaves as it was. */
function kittyKey(character: string, modifiers: number, flags: number): string | undefined {
  const isText = /\P{Cc}/u.test(character) && (modifiers & ~SHIFT) === 0;
  const unchanged = isText || (modifiers === 0 && character !== ESC);
  if (unchanged && !(flags & ALL_KEYS_AS_CODES)) return undefined;
  const text =
    isText && flags & WITH_TEXT ? `;${shifted(character, modifiers).codePointAt(0)}` : '';
  const held = modifiers || text ? `;${modifiers + 1}` : '';
  return `${ESC}[${character.codePointAt(0)}${held}${text}u`;
}

/** Level 1 covers the combinations that have no usual encoding, and level 2 all but shifted text. */
function modifiedOtherKey(character: string, modifiers: number, level: number): string | undefined {
  const isText = /\P{Cc}/u.test(character);
  if (level === 0 || modifiers === 0) return undefined;
  if (modifiers === SHIFT && (isText || character === '\t')) return undefined;
  const hasUsualForm = modifiers & CTRL ? isText && controlCharacter(character) : modifiers & ALT;
  if (level === 1 && hasUsualForm) return undefined;
  return `${ESC}[27;${modifiers + 1};${shifted(character, modifiers).codePointAt(0)}~`;
}

function legacyKey(character: string, modifiers: number, newlineMode: boolean): string {
  let text = shifted(character, modifiers);
  if (character === '\t' && modifiers & SHIFT) text = `${ESC}[Z`;
  else if (character === '\r' && newlineMode) text = '\r\n';
  else if (modifiers & CTRL) text = controlCharacter(character) ?? text;
  return modifiers & ALT ? ESC + text : text;
}

function shifted(character: string, modifiers: number): string {
  return modifiers & SHIFT ? character.toUpperCase() : character;
}

function controlCharacter(character: string): string | undefined {
  if (/[a-z@[\\\]^_ ]/.test(character)) return String.fromCharCode(character.charCodeAt(0) & 0x1f);
  return { '/': '\x1f', '?': '\x7f', '\x7f': '\b' }[character];
}

/** As a terminal pastes: line endings become Enter, and brackets hold no ESC, which could end them early. */
export function encodePaste(data: Buffer, { bracketedPaste }: InputModes): Buffer {
  const text = data.toString('latin1').replace(/\r?\n/g, '\r');
  if (!bracketedPaste) return Buffer.from(text, 'latin1');
  return Buffer.from(`${ESC}[200~${text.replaceAll(ESC, '')}${ESC}[201~`, 'latin1');
}
