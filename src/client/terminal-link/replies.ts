import * as v from 'valibot';
import {
  type Abilities,
  type Appearance,
  type Size,
  appearanceSchema,
} from '../../protocol/terminal';

/** Every terminal answers this, in order and with no visible effect: primary device attributes. */
export const PROBE = '\x1b[c';

export const SIZE_QUERY = '\x1b[18t';

/** The colours that a theme sets. The other 240 are the same everywhere. */
const PALETTE_SIZE = 16;

export const APPEARANCE_QUERIES = [
  ...[10, 11, 12].map((code) => `\x1b]${code};?\x1b\\`),
  ...Array.from({ length: PALETTE_SIZE }, (_, index) => `\x1b]4;${index};?\x1b\\`),
  '\x1b[16t',
  '\x1b[>q',
].join('');

/** The private modes whose support, or whose default, differs between terminals and their settings. */
const MODES = [12, 1016, 2026, 2031, 9001];

/** The id in our questions about images and notifications, which tells their answers from others. */
const OWN_ID = 2147483011;

/**
 * The questions that can follow `APPEARANCE_QUERIES`. An old terminal prints parts of them, so they
 * go only to one that has named itself or measured its cells.
 */
export function abilityQueries({ version, cell }: Appearance, isFirstRound: boolean): string {
  if (!version && !cell) return '';
  return [
    ...MODES.map((mode) => `\x1b[?${mode}$p`),
    '\x1b[14t',
    SIZE_QUERY,
    '\x1b[?u',
    '\x1b[?996n',
    '\x1b[?1;1S',
    '\x1bP$q q\x1b\\',
    '\x1b]1337;ReportCellSize\x1b\\',
    // The editor answers this one as if it were typed, and so scrolls to the end (terminalInstance.ts,
    // `sendText`). It is asked only before anybody can have scrolled.
    isFirstRound ? `\x1b]99;i=${OWN_ID}:p=?;\x1b\\` : '',
    // tmux takes any APC string for the title of its pane.
    version?.startsWith('tmux') ? '' : `\x1b_Gi=${OWN_ID},s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\`,
  ].join('');
}

/**
 * What a terminal says by itself. The backend keeps programs' queries from clients, so an answer
 * here is to the client's own question, or else to a program's image.
 */
const REPLY = new RegExp(
  [
    String.raw`(?<probe>\x1b\[\?(?<attributes>[\d;]*)c)`,
    String.raw`\x1b\](?:(?<role>1[012])|4;(?<index>\d+));(?<color>[ -~]{0,64})(?:\x07|\x1b\\)`,
    String.raw`\x1b\[6;(?<height>\d+);(?<width>\d+)t`,
    String.raw`\x1b\[8;(?<rows>\d+);(?<cols>\d+)t`,
    String.raw`\x1bP>\|(?<version>[ -~]{0,200})\x1b\\`,
    String.raw`\x1b\[4;(?<areaHeight>\d+);(?<areaWidth>\d+)t`,
    String.raw`\x1b\[\?(?<mode>\d+);(?<modeState>\d)\$y`,
    String.raw`\x1b\[\?(?<kittyKeyboard>\d+)u`,
    String.raw`\x1b\[\?1;\d(?:;(?<sixelColors>\d*))?S`,
    String.raw`\x1bP[01]\$r(?:(?<cursorStyle>\d) q)?[ -~]{0,8}\x1b\\`,
    String.raw`\x1b\]1337;ReportCellSize=[\d.]+;[\d.]+(?:;(?<pixelRatio>[\d.]+))?(?:\x07|\x1b\\)`,
    String.raw`\x1b\]99;i=${OWN_ID}:p=\?(?<notifications>[ -~]{0,400})(?:\x07|\x1b\\)`,
    String.raw`\x1b_Gi=${OWN_ID};(?<kittyGraphics>[ -~]{0,200})\x1b\\`,
    String.raw`(?<image>\x1b_Gi=[ -~]{0,220}\x1b\\)`,
    String.raw`\x1b\[(?<focus>[IO])`,
    // Switching on a mode can also provoke a report of the colour scheme or the size.
    String.raw`(?<report>\x1b\[(?:\?997;(?<scheme>\d+)n|48;[\d;:]+t))`,
  ].join('|'),
  'g',
);

/** The start of an escape sequence, with nothing after it. */
const UNFINISHED = /\x1b(?:\[[?\d;:]{0,64}\$?|[\]P_][ -~]{0,440}\x1b?)?$/;

/** No reply is longer than this. */
const REPLY_CHARACTERS = 512;

/** What the named groups of `REPLY` have matched. */
type Fields = Record<string, string | undefined>;

export type Piece =
  | { type: 'keys'; text: string }
  /** `theme`: it tells the colour scheme, as an answer or because the theme has changed. */
  | { type: 'report'; text: string; theme: boolean }
  | { type: 'focus'; text: string; focused: boolean }
  /** The answer to a program's image in the kitty protocol. */
  | { type: 'image'; text: string }
  | { type: 'probe' }
  | { type: 'size'; size: Size }
  | { type: 'answer'; fields: Fields };

export function* splitInput(text: string): Generator<Piece> {
  let end = 0;
  for (const { 0: reply, index, groups: fields = {} } of text.matchAll(REPLY)) {
    if (index > end) yield { type: 'keys', text: text.slice(end, index) };
    end = index + reply.length;
    if (fields.focus) {
      yield { type: 'focus', text: reply, focused: fields.focus === 'I' };
      continue;
    }
    yield { type: 'answer', fields };
    if (fields.probe) yield { type: 'probe' };
    else if (fields.image) yield { type: 'image', text: reply };
    else if (fields.report) yield { type: 'report', text: reply, theme: Boolean(fields.scheme) };
    else if (fields.cols)
      yield { type: 'size', size: { cols: +fields.cols, rows: Number(fields.rows) } };
  }
  if (end < text.length) yield { type: 'keys', text: text.slice(end) };
}

/** How many characters at the end may be the first part of a reply. */
export function unfinishedLength(text: string): number {
  const tail = text.slice(-REPLY_CHARACTERS).replace(REPLY, (reply) => ' '.repeat(reply.length));
  return UNFINISHED.exec(tail)?.[0].length ?? 0;
}

function abilitiesIn(known: Abilities, fields: Fields): Abilities | undefined {
  const { attributes, areaWidth, cols, mode, cursorStyle, sixelColors, pixelRatio } = fields;
  if (attributes) return { attributes: attributes.split(';').map(Number) };
  if (areaWidth) return { pixels: { width: +areaWidth, height: Number(fields.areaHeight) } };
  // Only the size that comes right after the pixels belongs to them.
  if (cols && known.pixels && !known.cells)
    return { cells: { cols: +cols, rows: Number(fields.rows) } };
  if (mode) return { modes: { ...known.modes, [mode]: Number(fields.modeState) } };
  if (cursorStyle) return { cursorStyle: +cursorStyle };
  if (sixelColors) return { sixelColors: +sixelColors };
  if (pixelRatio) return { pixelRatio: +pixelRatio };
  if (fields.notifications !== undefined) return { notifications: fields.notifications };
  if (fields.kittyKeyboard) return { kittyKeyboard: true };
  if (fields.kittyGraphics) return { kittyGraphics: fields.kittyGraphics === 'OK' };
  return fields.scheme ? { colorSchemeQuery: true } : undefined;
}

function changesIn(
  { abilities, palette = [] }: Appearance,
  fields: Fields,
): Appearance | undefined {
  const { role, index, color = '', width, version, mode } = fields;
  if (role) return { [['foreground', 'background', 'cursor'][+role - 10]!]: color };
  if (index) return { palette: palette.toSpliced(+index, 1, color) };
  if (width) return { cell: { width: +width, height: Number(fields.height) } };
  if (version) return { version };
  // The first answer to `abilityQueries` starts them afresh, since a terminal can also lose one.
  const { notifications } = abilities ?? {};
  const askedOnce = notifications === undefined ? {} : { notifications };
  const known = Number(mode) === MODES[0] ? askedOnce : abilities;
  const learned = known && abilitiesIn(known, fields);
  return learned && { abilities: { ...known, ...learned } };
}

/** Adds one answer to what is known, unless the backend would refuse it. */
export function withAnswer(known: Appearance, fields: Fields): Appearance {
  const changes = changesIn(known, fields);
  return changes && v.is(appearanceSchema, changes) ? { ...known, ...changes } : known;
}
