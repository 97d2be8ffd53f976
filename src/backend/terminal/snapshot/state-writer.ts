import { isDeepStrictEqual } from 'node:util';
import { moveTo } from '../history/encoded-rows';
import { PLAIN, type BufferState, type Modes, type SavedCursor, type Style } from '../screen/state';
import { changeStyle } from '../screen/style';

/** The modes that are only on or off, with what goes between CSI and `h` or `l`. */
const SWITCHES = [
  ['synchronized', '?2026'],
  ['cursorKeys', '?1'],
  ['origin', '?6'],
  ['wrap', '?7'],
  ['cursorVisible', '?25'],
  ['reverseWrap', '?45'],
  ['focusReports', '?1004'],
  ['bracketedPaste', '?2004'],
  ['schemeReports', '?2031'],
  ['win32Input', '?9001'],
  ['insert', '4'],
  ['newline', '20'],
] as const;
const DESIGNATE = '()*+';
const SHIFT = ['\x0f', '\x0e', '\x1bn', '\x1bo'];
/** More than the kitty keyboard stack of any terminal holds. */
const WHOLE_STACK = 99;

/**
 * Writes the sequences that take a terminal from a known state to another. It sends only what
 * differs, since setting a mode again can have an effect: turning on focus reports sends one at once.
 */
export class StateWriter {
  private text = '';

  constructor(
    private modes: Modes,
    private style: Style,
  ) {}

  /** Returns what has been written since the last call. */
  take(): string {
    const { text } = this;
    this.text = '';
    return text;
  }

  write(text: string): void {
    this.text += text;
  }

  setPen(style: Style): void {
    this.write(changeStyle(this.style, style));
    this.style = style;
  }

  /** Changing the origin mode moves the cursor; no other change does. */
  setModes(changes: Partial<Modes>): void {
    const from = this.modes;
    const to = { ...from, ...changes };
    for (const [name, code] of SWITCHES)
      if (from[name] !== to[name]) this.write(`\x1b[${code}${to[name] ? 'h' : 'l'}`);
    if (from.keypad !== to.keypad) this.write(to.keypad ? '\x1b=' : '\x1b>');
    for (const name of ['mouse', 'mouseEncoding'] as const) {
      if (from[name] === to[name]) continue;
      if (from[name]) this.write(`\x1b[?${from[name]}l`);
      if (to[name]) this.write(`\x1b[?${to[name]}h`);
    }
    if (from.otherKeys !== to.otherKeys) this.write(`\x1b[>4;${to.otherKeys}m`);
    if (from.cursorShape !== to.cursorShape) this.write(`\x1b[${to.cursorShape} q`);
    to.charsets = to.charsets.padEnd(from.charsets.length, 'B');
    for (const [slot, name] of [...to.charsets].entries())
      if (from.charsets[slot] !== name) this.write(`\x1b${DESIGNATE[slot]}${name}`);
    if (from.charsetLevel !== to.charsetLevel) this.write(SHIFT[to.charsetLevel]!);
    this.modes = to;
  }

  /** Makes text land as it is written: anywhere, unstyled and untranslated. */
  readyToPaint(): void {
    this.setModes({ origin: false, wrap: true, insert: false, charsets: '', charsetLevel: 0 });
    this.setPen(PLAIN);
  }

  /** Saves a cursor with `save`, which is DECSC or a switch of screens that includes it. */
  saveCursor({ x, y, pen, ...modes }: SavedCursor, save: string): void {
    this.setModes(modes);
    this.setPen(pen);
    this.write(moveTo(x, y));
    // A new alternate screen is filled with the current background.
    this.write(save);
    this.readyToPaint();
  }

  setTabs(from: number[], to: number[]): void {
    if (!isDeepStrictEqual(from, to))
      this.write(`\x1b[3g${to.map((x) => `\x1b[${x + 1}G\x1bH`).join('')}`);
  }

  setKeyboard(from: number[], to: number[]): void {
    if (isDeepStrictEqual(from, to)) return;
    if (from.length > 1) this.write(`\x1b[<${WHOLE_STACK}u`);
    this.write(to.map((flags, depth) => `\x1b[${depth ? '>' : '='}${flags}u`).join(''));
  }

  /** Expects the region to be the whole screen, and moves the cursor. */
  setRegion({ top, bottom }: BufferState, rows: number): void {
    if (top > 0 || bottom < rows - 1) this.write(`\x1b[${top + 1};${bottom + 1}r`);
  }
}
