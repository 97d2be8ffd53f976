/**
 * Reads the text of a saved screen without a terminal. Every release has saved a screen as settings,
 * the normal screen's rows in the history's encoding, and then sequences that begin by moving the
 * cursor. The alternate screen's rows, if it is up, come among those in the same form.
 */
import { plainText } from '../history/encoded-rows';
import type { SavedTerminal } from '../types';

/** What `wrapTopRow` writes. It begins a screen whose first row continues a line. */
const WRAP_TOP_ROW = /^\x1b\[1;\d+H {2}\x1b\[H\x1b\[M\x1b\[\d+X/;
/** Any sequence that rows are not encoded with. */
const END_OF_ROWS = /\x1b(?!\]|\[[\d;:]*(?:[mKD]|"q))/;
const ENTER_ALTERNATE = /\x1b\[\?104[79]h[^]*?\x1b\[H\x1b\[J/;
const CURSOR_ROW = /\x1b\[(\d+);\d+H/g;

/** The lines of one screen, without the empty ones from the cursor down. */
function linesOf(paint: string, rows: number): string[] {
  const rest = paint.replace(WRAP_TOP_ROW, '');
  const end = rest.search(END_OF_ROWS);
  const encoded = Buffer.from(end < 0 ? rest : rest.slice(0, end), 'latin1');
  const lines = plainText([encoded]).toString('latin1').split('\n');
  const cursorRow = Number([...rest.matchAll(CURSOR_ROW)].at(-1)?.[1] ?? 1);
  for (let row = rows; row >= cursorRow && lines.at(-1) === ''; row--) lines.pop();
  return lines;
}

/** The lines from number `to` on, each ended by a line feed. The alternate screen's come last. */
export function storedScreenText({ screen, size }: Pick<SavedTerminal, 'screen' | 'size'>): Buffer {
  const paint = screen.toString('latin1');
  const entry = ENTER_ALTERNATE.exec(paint);
  const screens = entry
    ? [paint.slice(0, entry.index), paint.slice(entry.index + entry[0].length)]
    : [paint];
  const lines = screens.flatMap((each) => linesOf(each, size.rows));
  return Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1');
}
