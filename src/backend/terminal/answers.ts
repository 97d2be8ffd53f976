import type { Appearance } from '../../protocol/terminal';
import type { ColorRequest, Xterm } from './xterm';

const FOREGROUND = 256;
const BACKGROUND = 257;
/** OSC 10, 11 and 12 name the colours that xterm numbers from 256. */
const SPECIAL_BASE = FOREGROUND - 10;

/** The editor's default dark theme and font, for a pane that no client has described yet. */
const DEFAULT_SPECIAL = [0xcccccc, 0x181818, 0xcccccc];
const DEFAULT_BASIC = [
  0x000000, 0xcd3131, 0x0dbc79, 0xe5e510, 0x2472c8, 0xbc3fbc, 0x11a8cd, 0xe5e5e5, 0x666666,
  0xf14c4c, 0x23d18b, 0xf5f543, 0x3b8eea, 0xd670d6, 0x29b8db, 0xe5e5e5,
];
const DEFAULT_CELL = { width: 8, height: 17 };

function spec(channels: number[]): string {
  return `rgb:${channels.map((value) => value.toString(16).padStart(2, '0').repeat(2)).join('/')}`;
}

function defaultColor(index: number): string {
  const rgb = DEFAULT_BASIC[index] ?? DEFAULT_SPECIAL[index - FOREGROUND];
  if (rgb !== undefined) return spec([rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff]);
  if (index >= 232) return spec(Array<number>(3).fill(8 + (index - 232) * 10));
  const steps = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return spec(steps.map((step) => step && 55 + step * 40));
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

const colorName = (index: number): string =>
  index < FOREGROUND ? `4;${index}` : `${index - SPECIAL_BASE}`;

/** The colours that programs have changed. Checkpoints share one, so it is never changed itself. */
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

/** Answers queries as the editor would, including those that need its theme or its font. */
export class Answers {
  appearance: Appearance = {};
  palette: Palette = new Map();

  constructor(
    private readonly xterm: Xterm,
    private readonly reply: (data: string) => void,
  ) {
    xterm.events.onData(reply);
    xterm.onColor((requests) => this.handleColors(requests));
  }

  answer(query: string): void {
    const { cols, rows } = this.xterm;
    const { version, cell: { width, height } = DEFAULT_CELL } = this.appearance;
    if (/^\x1b\[14(;[01]?)?t$/.test(query)) this.reply(`\x1b[4;${rows * height};${cols * width}t`);
    else if (query === '\x1b[16t') this.reply(`\x1b[6;${height};${width}t`);
    else if (query === '\x1b[?996n') {
      const dark = luminance(this.color(BACKGROUND)) < luminance(this.color(FOREGROUND));
      this.reply(`\x1b[?997;${dark ? 1 : 2}n`);
    } else if (version && /^\x1b\[>0?q$/.test(query)) this.reply(`\x1bP>|${version}\x1b\\`);
    else this.xterm.ask(query);
  }

  private color(index: number): string {
    const { foreground, background, cursor, palette } = this.appearance;
    const themed = palette?.[index] ?? [foreground, background, cursor][index - FOREGROUND];
    return this.palette.get(index) ?? themed ?? defaultColor(index);
  }

  private handleColors(requests: ColorRequest[]): void {
    let changed: Map<number, string> | undefined;
    for (const { type, index, color } of requests) {
      if (type === 0 && index !== undefined) {
        this.reply(`\x1b]${colorName(index)};${this.color(index)}\x1b\\`);
        continue;
      }
      this.palette = changed ??= new Map(this.palette);
      if (index === undefined) for (let each = 0; each < FOREGROUND; each++) changed.delete(each);
      else if (color) changed.set(index, spec(color));
      else changed.delete(index);
    }
  }
}
