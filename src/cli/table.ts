import { printable } from '../protocol/text';

/** Emoji, and the scripts of China, Japan and Korea. */
const WIDE =
  /\p{Emoji_Presentation}|\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

/** Aligned columns, in which every cell is plain text. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.max(...cells.map((row) => widthOf(row[column] ?? ''))),
  );
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell) + 2);
  return cells.map((row) => `${row.map(padded).join('').trimEnd()}\n`).join('');
}

/** How many columns a terminal gives the text. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const characters = [...new Intl.Segmenter().segment(text)];
  return characters.length + characters.filter(({ segment }) => WIDE.test(segment)).length;
}
