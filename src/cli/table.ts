import { printable } from '../common/text';

/** Emoji, and the scripts of China, Japan and Korea. */
const WIDE =
  /\p{Emoji_Presentation}|\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

const ASCII = /^[ -~]*$/;

const GAP = 2;

/** How a column gives way when a table is too wide. */
export interface ColumnFit {
  /** Columns of low priority are left out first. */
  priority: number;
  /** Its cells may be cut to this width. By default they are never cut. */
  narrowest?: number;
  /** Cut the start of a cell and not its end, as suits a path. */
  keepsEnd?: boolean;
}

/** Aligned columns, in which every cell is plain text. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = columnWidths(cells);
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell) + GAP);
  return cells.map((row) => `${row.map(padded).join('').trimEnd()}\n`).join('');
}

/** A table that is no wider than `width`. It cuts the widest columns, and leaves some out if it must. */
export function fittedTable(rows: string[][], fits: ColumnFit[], width: number): string {
  const cells = rows.map((row) => row.map(printable));
  const columns = columnWidths(cells).map((natural, index) => {
    const fit = fits[index]!;
    return {
      ...fit,
      index,
      width: natural,
      least: Math.min(natural, fit.narrowest ?? natural, width),
    };
  });
  const total = (of: 'width' | 'least'): number =>
    columns.reduce((sum, column) => sum + column[of] + GAP, -GAP);
  for (const column of columns.toSorted((a, b) => a.priority - b.priority).slice(0, -1))
    if (total('least') > width) columns.splice(columns.indexOf(column), 1);
  for (const column of columns) column.width = Math.min(column.width, width);
  while (total('width') > width) {
    const cuttable = columns.filter((column) => column.width > column.least);
    cuttable.reduce((widest, column) => (column.width > widest.width ? column : widest)).width--;
  }
  return table(
    cells.map((row) =>
      columns.map((each) => cut(row[each.index] ?? '', each.width, each.keepsEnd)),
    ),
  );
}

/** As much of the text as fits in this many columns, with an ellipsis if that is not all. */
export function cut(text: string, width: number, keepsEnd = false): string {
  if (widthOf(text) <= width) return text;
  const characters = charactersOf(text);
  let kept = '';
  for (const character of keepsEnd ? characters.reverse() : characters) {
    if ((width -= WIDE.test(character) ? 2 : 1) < 1) break;
    kept = keepsEnd ? character + kept : kept + character;
  }
  return keepsEnd ? `…${kept}` : `${kept}…`;
}

function columnWidths(cells: string[][]): number[] {
  return (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
}

/** How many columns a terminal gives the text. */
function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  const characters = charactersOf(text);
  return characters.length + characters.filter((character) => WIDE.test(character)).length;
}

function charactersOf(text: string): string[] {
  if (ASCII.test(text)) return [...text];
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}
