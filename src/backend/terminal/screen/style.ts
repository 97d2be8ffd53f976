import type { Link, Style } from './state';

/** A colour is a kind, in two bits, over an index or 24 bits of red, green and blue. */
export const COLOR = 0x3ffffff;
export const BASIC = 0x1000000;
export const INDEXED = 0x2000000;
export const RGB = 0x3000000;

/** Each flag's bit, by the SGR parameter that sets it. */
export const FG_FLAGS = { 1: 1 << 27, 5: 1 << 29, 7: 1 << 26, 8: 1 << 30, 9: 1 << 31 };
export const BG_FLAGS = { 2: 1 << 27, 3: 1 << 26, 53: 1 << 30 };
export const UNDERLINED = 1 << 28;
const UNDERLINE_SHIFT = 26;
const PROTECTED = 1 << 29;

const fgFlags = Object.entries(FG_FLAGS);
const bgFlags = Object.entries(BG_FLAGS);

/** `base` is 30 for the foreground, 40 for the background and 50 for the underline. */
function color(word: number, base: number): string {
  const index = word & 0xff;
  switch (word & RGB) {
    case BASIC:
      return `;${index < 8 ? base + index : base + 52 + index}`;
    case INDEXED:
      return `;${base + 8};5;${index}`;
    case RGB:
      return `;${base + 8};2;${(word >> 16) & 0xff};${(word >> 8) & 0xff};${index}`;
    default:
      return '';
  }
}

function parameters({ fg, bg, underline }: Style): string {
  let text = color(fg, 30) + color(bg, 40);
  if (fg & ~COLOR) for (const [code, bit] of fgFlags) if (fg & bit) text += `;${code}`;
  if (bg & ~COLOR) for (const [code, bit] of bgFlags) if (bg & bit) text += `;${code}`;
  // xterm stores the underline's default colour as all ones.
  text += (underline & COLOR) === COLOR ? ';59' : color(underline, 50);
  const shape = (underline >> UNDERLINE_SHIFT) & 7;
  if (fg & UNDERLINED) text += shape > 1 ? `;4:${shape}` : ';4';
  return text;
}

function openLink(link: Link | undefined): string {
  return `\x1b]8;${link?.id ? `id=${link.id}` : ''};${link?.uri ?? ''}\x07`;
}

/** Sets a style's colours and flags, whatever they were. It leaves the link alone. */
export function setLook(style: Style): string {
  return `\x1b[0${parameters(style)}m${style.bg & PROTECTED ? '\x1b[1"q' : ''}`;
}

/** A pen keeps its underline's colour while it does not underline; a cell need not. */
export function looksTheSame(a: Style, b: Style): boolean {
  const sameUnderline = !(a.fg & UNDERLINED) || a.underline === b.underline;
  return a.fg === b.fg && a.bg === b.bg && a.link === b.link && sameUnderline;
}

export function changeStyle(from: Style, to: Style): string {
  const link = from.link === to.link ? '' : openLink(to.link);
  if (from.fg === to.fg && from.bg === to.bg && from.underline === to.underline) return link;
  // Only xterm.js ends protection with the other attributes.
  return link + (from.bg & ~to.bg & PROTECTED ? '\x1b[0"q' : '') + setLook(to);
}
