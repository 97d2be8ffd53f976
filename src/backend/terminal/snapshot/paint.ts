/** Paints the screens, and all that goes with them, on a terminal of the same size. */
import { isDeepStrictEqual } from 'node:util';
import { ByteWriter } from '../byte-writer';
import { moveTo } from '../history/encoded-rows';
import { encodeRow, restoreGaps, type Insert } from '../history/row-encoder';
import { PLAIN, initialState, type BufferState, type ScreenState } from '../screen/state';
import { looksTheSame } from '../screen/style';
import {
  charsAt,
  encodeCells,
  firstUncertainWidth,
  styleAt,
  textEnd,
  widthAt,
  wrappedLength,
  type Row,
} from '../screen/xterm/cells';
import { rowsOf, type Cell, type Grid, type Xterm } from '../screen/xterm/xterm';
import type { StateWriter } from './state-writer';

/** A grid's rows from `from` on, as they would be printed. */
export function encodeGrid(
  grid: Grid,
  cols: number,
  from: number,
  inserts?: (row: Row, out: ByteWriter) => Insert[],
): string {
  const out = new ByteWriter();
  const { lines } = grid;
  for (let index = from; index < lines.length; index++) {
    const row = lines.get(index);
    const next = index + 1 < lines.length ? lines.get(index + 1) : undefined;
    encodeRow(out, row, next, cols, index < grid.ybase ? inserts?.(row, out) : undefined);
  }
  return out.view().toString();
}

/**
 * Blanks the screen and goes to its top. Erasing the display would scroll the editor or cost it
 * the marks that it has, so each row is erased by itself. The top row can stay a continuation.
 */
export function eraseRows({ cols, rows }: Xterm, keepWrapped: boolean): string {
  const top = keepWrapped ? `\x1b[${cols}X` : '\x1b[2K';
  return `\x1b[H${top}${'\x1b[B\x1b[2K'.repeat(rows - 1)}\x1b[H`;
}

/** Makes the top row of a blank screen a continuation, by wrapping into the next and moving it up. */
export function wrapTopRow({ cols, rows }: Xterm): string {
  return rows > 1 ? `${moveTo(cols - 1, 0)}  \x1b[H\x1b[M\x1b[${cols}X` : '';
}

function setBufferState(writer: StateWriter, from: BufferState, to: BufferState): void {
  writer.setTabs(from.tabs, to.tabs);
  writer.setKeyboard(from.keyboard, to.keyboard);
}

export interface StatePaint {
  /** What the client has, and what it is to have. */
  seen: ScreenState;
  state: ScreenState;
  /** False if a resize or the drawing of an image may have moved the client's saved cursor. */
  savedCursorKnown: boolean;
  /** Draws the images of the alternate screen. */
  alternateImages: string;
}

/**
 * Follows the painting of the normal screen with the rest of the state. The client has been taken
 * off the alternate screen, and has no scroll region.
 */
export function paintState(
  writer: StateWriter,
  xterm: Xterm,
  { seen, state, savedCursorKnown, alternateImages }: StatePaint,
): void {
  const { cols, rows } = xterm;
  const { normal, alternate } = state;
  const initial = initialState(cols, rows).normal;
  const saveCursor = (from: BufferState, { saved }: BufferState): void => {
    if (![from.saved, saved].every((each) => isDeepStrictEqual(each, initial.saved)))
      writer.saveCursor(saved, '\x1b7');
  };
  setBufferState(writer, seen.normal, normal);
  if (savedCursorKnown) saveCursor(seen.normal, normal);
  else writer.saveCursor(normal.saved, '\x1b7');

  // The alternate screen keeps its saved cursor and its keyboard flags while it is not in use.
  const differs = (key: 'saved' | 'keyboard'): boolean =>
    !isDeepStrictEqual(seen.alternate[key], alternate[key]);
  if (state.onAlternate || differs('saved') || differs('keyboard')) {
    const usual = normal.top === 0 && normal.bottom === rows - 1 && state.onAlternate;
    // Other terminals bring the cursor back on leaving only if they were entered in the usual way.
    if (usual && normal.saved.x === normal.x && normal.saved.y === normal.y)
      writer.saveCursor(normal.saved, '\x1b[?1049h');
    else {
      writer.setRegion(normal, rows);
      writer.write(`${moveTo(normal.x, normal.y)}\x1b[?1047h`);
    }
    if (state.onAlternate) {
      const grid = xterm.active;
      writer.write(`\x1b[H\x1b[J${grid.lines.get(0).isWrapped ? wrapTopRow(xterm) : ''}`);
      writer.write(encodeGrid(grid, cols, 0) + restoreGaps(grid, cols) + alternateImages);
    }
    setBufferState(writer, { ...seen.alternate, tabs: initial.tabs }, alternate);
    saveCursor(seen.alternate, alternate);
    if (state.onAlternate) writer.setRegion(alternate, rows);
    else writer.write('\x1b[?1047l');
  } else writer.setRegion(normal, rows);
  placeCursor(writer, xterm, state);
}

/**
 * On a terminal that gives some character another width, the rest of its line is in other columns
 * than ours, so printing at one of our columns would overwrite a letter. This reaches column `x` of
 * the cursor's row by printing the line again from the first such character, if it has one.
 */
function reprintUpTo({ active, cols }: Xterm, x: number): (Cell & { text: string }) | undefined {
  const { ybase, y, scrollTop, scrollBottom } = active;
  // Wrapping at the bottom of the scroll region would scroll it.
  const top = y > scrollBottom ? scrollBottom + 1 : y < scrollTop ? 0 : scrollTop;
  const rows = rowsOf(active, ybase + top, ybase + y + 1);
  const line = rows.slice(
    Math.max(
      0,
      rows.findLastIndex((row) => !row.isWrapped),
    ),
  );
  const out = new ByteWriter();
  let start: Cell | undefined;
  for (const [index, row] of line.entries()) {
    const next = line[index + 1];
    const end = next ? wrappedLength(row, next, cols) : x;
    const from = start ? 0 : firstUncertainWidth(row, end);
    if (from < end) start ??= { x: from, y: y - (line.length - 1) + index };
    encodeCells(out, row, from, end);
  }
  return start && { ...start, text: out.view().toString() };
}

/** No sequence sets a pending wrap, or what a combining mark would join: only printing does. */
function placeCursor(writer: StateWriter, xterm: Xterm, state: ScreenState): void {
  const { modes, pen } = state;
  const { x, y, top } = state.onAlternate ? state.alternate : state.normal;
  const row = xterm.active.lines.get(xterm.active.ybase + y);
  const end = Math.min(x, xterm.cols);
  const start = end > 1 && widthAt(row, end - 2) === 2 ? end - 2 : end - 1;
  const chars = end > 0 ? charsAt(row, start) : '';
  const goTo = (column: number): void => writer.write(moveTo(column, modes.origin ? y - top : y));
  // With wrapping off, the character before the cursor need not be the last one printed: it can be
  // a wide one that the cursor has stopped inside, or one in an earlier style.
  const rejoin =
    state.justPrinted &&
    chars !== '' &&
    start + widthAt(row, start) <= end &&
    looksTheSame(styleAt(row, start), pen);

  const wrapsAsUsual = modes.wrap && !modes.insert;
  const approach = (): void => {
    // A combining mark with a cell of its own would join the last character that is printed again.
    if (chars && widthAt(row, start) === 0) return goTo(start);
    const reprint = start > 0 || (wrapsAsUsual && chars) ? reprintUpTo(xterm, start) : undefined;
    if (!reprint) return goTo(start);
    writer.write(moveTo(reprint.x, modes.origin ? reprint.y - top : reprint.y) + reprint.text);
  };

  writer.setModes({ origin: modes.origin });
  if (end === xterm.cols && !chars && !state.onAlternate && textEnd(row, xterm.cols) > 0) {
    // The last cell must stay empty. The cursor keeps a pending wrap when it leaves the alternate
    // screen, which is also how xterm gets into this state.
    writer.write(`\x1b[?1047h${moveTo(start, y)} \x1b[?1047l`);
  } else if (end === xterm.cols && !rejoin) {
    approach();
    writer.setPen(styleAt(row, start));
    writer.write(chars || (textEnd(row, xterm.cols) ? ' ' : ' \x1b[1K'));
    // Any sequence ends the joining that this print began, and this one leaves the wrap pending.
    writer.setPen(PLAIN);
    writer.write('\x1b[m');
  } else if (rejoin) approach();
  else goTo(x);
  writer.setModes(modes);
  writer.setPen(pen);
  if (rejoin) writer.write(modes.insert ? `\x1b[${end - start}P${chars}` : chars);
}
