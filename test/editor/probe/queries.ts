/*
 * Every query that the editor's terminal handles, and some that it must leave unanswered. They were
 * read from the handlers that these register: xterm.js (`InputHandler.ts`), its image and clipboard
 * add-ons, and VS Code's `terminal.oscNotifications` contribution.
 */

const csi = (text: string): string => `\x1b[${text}`;
const osc = (text: string): string => `\x1b]${text}\x1b\\`;
const dcs = (text: string): string => `\x1bP${text}\x1b\\`;
const kitty = (text: string): string => `\x1b_G${text}\x1b\\`;

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** Wider than what xterm.js knows, so that a mode that a later editor learns is noticed. */
const PRIVATE_MODES = [...range(1, 100), ...range(1000, 1070), ...range(2000, 2050), 8452, 9001];

/** Modes that can be switched on and off again with no effect on the other answers. */
const SWITCHED_MODES = [1, 9, 12, 45, 66, 80, 1000, 1002, 1003, 1006, 1016, 2004, 2026, 2031, 9001];

const HOME = csi('H');
const POSITION = csi('6n');

/** One red pixel. */
const RGB = '/wAA';
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
/** 20 pixels wide and 60 high. */
const SIXEL = dcs(`q"1;1;20;60#0;2;100;0;0${'#0!20~-'.repeat(9)}#0!20~`);

/** What the probe sends, by name, in this order. Each leaves the terminal as it found it. */
export const QUERIES: Record<string, string> = {
  DA1: csi('c'),
  'DA1 with 0': csi('0c'),
  'DA1 with 1': csi('1c'),
  DA2: csi('>c'),
  DA3: csi('=c'),
  DECID: '\x1bZ',
  ENQ: '\x05',
  XTVERSION: csi('>q'),
  XTGETTCAP: dcs('+q4d73'),
  XTQMODKEYS: csi('?4m'),
  CPR: csi('3;5H') + POSITION,
  DECXCPR: csi('3;5H') + csi('?6n'),
  'other DEC status reports': [15, 25, 26, 53].map((code) => csi(`?${code}n`)).join(''),
  'colour scheme': csi('?996n'),

  'window in pixels': csi('14t'),
  'outer window in pixels': csi('14;2t'),
  'cell in pixels': csi('16t'),
  'window in cells': csi('18t'),
  'other window reports': [11, 13, 15, 19, 20, 21].map((code) => csi(`${code}t`)).join(''),

  'ANSI modes': range(1, 20)
    .map((mode) => csi(`${mode}$p`))
    .join(''),
  'private modes': PRIVATE_MODES.map((mode) => csi(`?${mode}$p`)).join(''),
  ...Object.fromEntries(
    SWITCHED_MODES.map((mode) => [
      `mode ${mode} once set`,
      ['h', '$p', 'l'].map((final) => csi(`?${mode}${final}`)).join(''),
    ]),
  ),

  'DECRQSS protection': dcs('$q"q'),
  'DECRQSS conformance': dcs('$q"p'),
  'DECRQSS margins': dcs('$qr'),
  'DECRQSS pen': csi('1;4:3;38;2;1;2;3m') + dcs('$qm') + csi('m'),
  'DECRQSS cursor style': dcs('$q q'),
  'DECRQSS cursor style once set': csi('5 q') + dcs('$q q') + csi('0 q'),
  'DECRQSS unknown': dcs('$qz'),

  'kitty keyboard': csi('?u'),
  'kitty keyboard once pushed': csi('>5u') + csi('?u') + csi('<u'),

  foreground: osc('10;?'),
  background: osc('11;?'),
  'background, asked with BEL': '\x1b]11;?\x07',
  'cursor colour': osc('12;?'),
  'three colours at once': osc('10;?;?;?'),
  'selection colour': osc('17;?'),
  palette: [...range(0, 16), 231, 232, 255].map((index) => osc(`4;${index};?`)).join(''),
  'palette once changed': osc('4;1;#123456') + osc('4;1;?') + osc('104;1') + osc('4;1;?'),
  'background once changed': osc('11;#fedcba') + osc('11;?') + csi('?996n') + osc('111'),

  'notification support': osc('99;i=probe:p=?;'),
  'notifications alive': osc('99;i=probe:p=alive;'),

  'sixel colours': csi('?1;1S'),
  'most sixel colours': csi('?1;4S'),
  'sixel colours once set': csi('?1;3;64S') + csi('?1;1S') + csi('?1;2S'),
  'sixel geometry': csi('?2;1S'),
  'largest sixel geometry': csi('?2;4S'),
  'ReGIS geometry': csi('?3;1S'),
  'iTerm2 cell size': osc('1337;ReportCellSize'),
  'kitty graphics': kitty(`i=31,s=1,v=1,a=q,t=d,f=24;${RGB}`),
  'kitty graphics from a file': kitty('i=32,s=1,v=1,a=q,t=f,f=24;L25vbmU='),
  'kitty graphics with too few pixels': kitty(`i=33,s=9,v=9,a=q,f=24;${RGB}`),
  'kitty image sent': kitty(`i=34,s=1,v=1,a=t,f=24;${RGB}`),
  'kitty image that is missing': kitty('i=35,a=p'),

  'cursor after a sixel': HOME + SIXEL + POSITION,
  'cursor after an inline image':
    HOME + osc(`1337;File=inline=1;size=${atob(PNG).length};width=6;height=3:${PNG}`) + POSITION,
  'cursor after a kitty image': HOME + kitty(`a=T,f=100,c=4,r=2;${PNG}`) + POSITION,
  'cursor after wide characters': `${HOME}漢⚠️👩‍💻é${POSITION}`,

  // The editor answers this one, so any stray answer of its own to an earlier one comes before it.
  'clipboard read': osc('52;c;cHJvYmU=') + osc('52;c;?'),
};
