/** The colours of the theme, and those that programs have changed. */
import type { Appearance } from '../../../protocol/terminal';
import type { ColorRequest } from '../screen/xterm/xterm';

const FOREGROUND = 256;
const BACKGROUND = 257;
/** OSC 10, 11 and 12 name the colours that xterm numbers from 256. */
const SPECIAL_BASE = FOREGROUND - 10;

/** The editor's default dark theme, for a pane that no client has described yet. */
const DEFAULT_SPECIAL = [0xcccccc, 0x181818, 0xcccccc];
const DEFAULT_BASIC = [
  0x000000, 0xcd3131, 0x0dbc79, 0xe5e510, 0x2472c8, 0xbc3fbc, 0x11a8cd, 0xe5e5e5, 0x666666,
  0xf14c4c, 0x23d18b, 0xf5f543, 0x3b8eea, 0xd670d6, 0x29b8db, 0xe5e5e5,
];

function xColorSpec(channels: number[]): string {
  return `rgb:${channels.map((value) => value.toString(16).padStart(2, '0').repeat(2)).join('/')}`;
}

function defaultColor(index: number): string {
  const rgb = DEFAULT_BASIC[index] ?? DEFAULT_SPECIAL[index - FOREGROUND];
  if (rgb !== undefined) return xColorSpec([rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff]);
  if (index >= 232) return xColorSpec(Array<number>(3).fill(8 + (index - 232) * 10));
  const steps = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return xColorSpec(steps.map((step) => step && 55 + step * 40));
}

/** Relative luminance, as WCAG defines it. */
function luminance(color: string): number {
  const weights = [0.2126, 0.7152, 0.0722];
  return color
    .slice('rgb:'.length)
    .split('/')
    .map((hex) => parseInt(hex, 16) / (16 ** hex.length - 1))
    .map((value) => (value <= 0.03928 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
    .reduce((sum, value, channel) => sum + value * weights[channel]!, 0);
}

export const colorName = (index: number): string =>
  index < FOREGROUND ? `4;${index}` : `${index - SPECIAL_BASE}`;

/** The colours that programs have changed. Client positions share one, so it is never changed itself. */
export type Palette = ReadonlyMap<number, string>;

export function changePalette(from: Palette, to: Palette): string {
  let text = '';
  for (const index of from.keys())
    if (!to.has(index))
      text += `\x1b]${index < FOREGROUND ? `104;${index}` : 100 + index - SPECIAL_BASE}\x07`;
  for (const [index, color] of to)
    if (from.get(index) !== color) text += `\x1b]${colorName(index)};${color}\x07`;
  return text;
}

/** The palette after a program has changed or reset a colour. */
export function paletteAfter(palette: Palette, { index, color }: ColorRequest): Palette {
  if (index === undefined) return new Map([...palette].filter(([each]) => each >= FOREGROUND));
  const changed = new Map(palette);
  if (color) changed.set(index, xColorSpec(color));
  else changed.delete(index);
  return changed;
}

export function colorAt(index: number, theme: Appearance, palette: Palette): string {
  const { foreground, background, cursor } = theme;
  const themed = theme.palette?.[index] ?? [foreground, background, cursor][index - FOREGROUND];
  return palette.get(index) ?? themed ?? defaultColor(index);
}

/** The report that says whether the colours are dark (1) or light (2). */
export function schemeReport(theme: Appearance, palette: Palette): string {
  const [text, behind] = [FOREGROUND, BACKGROUND].map((index) =>
    luminance(colorAt(index, theme, palette)),
  );
  return `\x1b[?997;${behind! < text! ? 1 : 2}n`;
}
