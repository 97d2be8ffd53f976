import * as v from 'valibot';
import { type Appearance, type Size, appearanceSchema } from '../../protocol/terminal';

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

/**
 * What a terminal says by itself. The backend keeps programs' queries from clients, so an answer
 * here is always to the client's own question.
 */
const REPLY = new RegExp(
  [
    String.raw`(?<probe>\x1b\[\?[\d;]*c)`,
    String.raw`\x1b\](?:(?<role>1[012])|4;(?<index>\d+));(?<color>[ -~]{0,64})(?:\x07|\x1b\\)`,
    String.raw`\x1b\[6;(?<height>\d+);(?<width>\d+)t`,
    String.raw`\x1b\[8;(?<rows>\d+);(?<cols>\d+)t`,
    String.raw`\x1bP>\|(?<version>[ -~]{0,200})\x1b\\`,
    String.raw`\x1b\[(?<focus>[IO])`,
    // Switching on a mode can also provoke a report of the colour scheme or the size.
    String.raw`(?<report>\x1b\[(?:\?997;\d+n|48;[\d;:]+t))`,
  ].join('|'),
  'g',
);

/** The start of an escape sequence, with nothing after it. */
const UNFINISHED = /\x1b(?:\[[?\d;:]{0,64}|[\]P][ -~]{0,200}\x1b?)?$/;

/** No reply is longer than this. */
const REPLY_CHARACTERS = 256;

export type Piece =
  | { type: 'keys' | 'report'; text: string }
  | { type: 'focus'; text: string; focused: boolean }
  | { type: 'probe' }
  | { type: 'size'; size: Size }
  | { type: 'answer'; fields: Record<string, string | undefined> };

export function* splitInput(text: string): Generator<Piece> {
  let end = 0;
  for (const { 0: reply, index, groups: fields = {} } of text.matchAll(REPLY)) {
    if (index > end) yield { type: 'keys', text: text.slice(end, index) };
    end = index + reply.length;
    if (fields.probe) yield { type: 'probe' };
    else if (fields.focus) yield { type: 'focus', text: reply, focused: fields.focus === 'I' };
    else if (fields.report) yield { type: 'report', text: reply };
    else if (fields.cols)
      yield { type: 'size', size: { cols: +fields.cols, rows: Number(fields.rows) } };
    else yield { type: 'answer', fields };
  }
  if (end < text.length) yield { type: 'keys', text: text.slice(end) };
}

/** How many characters at the end may be the first part of a reply. */
export function unfinishedLength(text: string): number {
  const tail = text.slice(-REPLY_CHARACTERS).replace(REPLY, (reply) => ' '.repeat(reply.length));
  return UNFINISHED.exec(tail)?.[0].length ?? 0;
}

/** Adds one answer to what is known, unless the backend would refuse it. */
export function withAnswer(
  known: Appearance,
  { role, index, color, width, height, version }: Record<string, string | undefined>,
): Appearance {
  const palette = known.palette ?? [];
  let next: unknown = { ...known, version };
  if (role) next = { ...known, [['foreground', 'background', 'cursor'][+role - 10]!]: color };
  else if (index) next = { ...known, palette: palette.toSpliced(+index, 1, color ?? '') };
  else if (width) next = { ...known, cell: { width: +width, height: Number(height) } };
  return v.is(appearanceSchema, next) ? next : known;
}
