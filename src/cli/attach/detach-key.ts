import { InvalidArgumentError } from 'commander';

/** How long the rest of an escape sequence may take. After it, what came was Alt+[. */
const SEQUENCE_MS = 50;

/** Among the modifiers of an encoded key, which are sent as one more than their sum. */
const CONTROL = 4;
const LOCKS = 64 | 128;

const RELEASE = '3';

const TOKEN = new RegExp(
  [
    /\x1b\[20(?<paste>[01])~/,
    /\x1b\[(?<key>\d+)(?::\d*(?::(?<base>\d+))?)?;(?<held>\d+)(?::(?<event>\d))?(?:;[\d:]*)?u/, // kitty
    /\x1b\[27;(?<otherHeld>\d+);(?<otherKey>\d+)~/, // modifyOtherKeys
    /\x1b\[\d*;\d*;(?<character>\d*);(?<down>\d*)(?:;\d*){0,2}_/, // win32-input-mode
    /[\0-\x1f]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Outside a paste, a lone ESC is the Escape key, which must not be kept waiting. */
const UNFINISHED = { typing: /\x1b\[[\d:;]{0,32}$/, pasting: /\x1b(?:\[\d{0,3})?$/ };

/** Takes `ctrl+]`, `C-]` or `^]`, and gives the key that goes with Ctrl. */
export function parseDetachKey(text: string): string {
  // A terminal sends Ctrl with H, I, J, M or [ just as it does Backspace, Tab, Enter or Escape.
  const key = /^(?:(?:ctrl|control|c)[+-]|\^)([a-gkln-z\\\]^_])$/i.exec(text.trim())?.[1];
  if (key) return key.toLowerCase();
  throw new InvalidArgumentError(
    'It must be Ctrl with one of \\ ] ^ _ or a letter other than H, I, J and M, as in "ctrl+]".',
  );
}

/** Passes on what is typed until the detach key comes, in any of its encodings, outside a paste. */
export class DetachKey {
  private readonly code: number;
  private pasting = false;
  private unfinished = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    key: string,
    private readonly listener: { input(data: Buffer): void; detach(): void },
  ) {
    this.code = key.charCodeAt(0);
  }

  receive(data: Buffer): void {
    // The usual case, a printable key, is spared the patterns on its way to being echoed.
    if (data.length === 1 && data[0]! >= 0x20 && !this.unfinished) return this.listener.input(data);
    clearTimeout(this.timer);
    const text = this.unfinished + data.toString('latin1');
    this.unfinished = '';
    for (const token of text.matchAll(TOKEN)) {
      if (token.groups?.paste) this.pasting = token.groups.paste === '0';
      if (this.pasting || !this.isKey(token)) continue;
      this.pass(text.slice(0, token.index));
      return this.listener.detach();
    }
    this.unfinished = UNFINISHED[this.pasting ? 'pasting' : 'typing'].exec(text)?.[0] ?? '';
    this.pass(text.slice(0, text.length - this.unfinished.length));
    if (this.unfinished && !this.pasting) this.timer = setTimeout(this.release, SEQUENCE_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private readonly release = (): void => {
    this.pass(this.unfinished);
    this.unfinished = '';
  };

  private pass(text: string): void {
    if (text) this.listener.input(Buffer.from(text, 'latin1'));
  }

  private isKey({ 0: token, groups = {} }: RegExpMatchArray): boolean {
    if (token.length === 1) return token.charCodeAt(0) === (this.code & 0x1f);
    if (groups.down !== undefined)
      return groups.down === '1' && Number(groups.character) === (this.code & 0x1f);
    const key = Number(groups.key ?? groups.otherKey);
    const held = Number(groups.held ?? groups.otherHeld) - 1;
    // A layout without Latin letters is matched by the key's place on the keyboard.
    const code = key > 0x7f ? Number(groups.base) : key;
    // ^ and _ need Shift on most layouts, and modifyOtherKeys reports that too.
    const shift = groups.otherKey && !/[a-z]/.test(String.fromCharCode(code)) ? 1 : 0;
    return code === this.code && (held & ~LOCKS & ~shift) === CONTROL && groups.event !== RELEASE;
  }
}
