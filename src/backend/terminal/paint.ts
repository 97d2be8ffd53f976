/** Paints the screens, and all that goes with them, on a terminal of the same size. */
import { isDeepStrictEqual } from 'node:util';
import { ByteWriter } from './byte-writer';
import { moveTo } from './encoded';
import { charsAt, encodeRow, restoreGaps, textEnd, widthAt, type Insert } from './rows';
import { PLAIN, initialState, type BufferState, type ScreenState } from './state';
import type { Steering } from './steering';
import { looksTheSame } from './style';
import { styleAt, type Grid, type Row, type Xterm } from './xterm';

/** A grid's rows from `from` on, as they would be printed. */
export function flow(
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

function setBufferState(steering: Steering, from: BufferState, to: BufferState): void {
  steering.setTabs(from.tabs, to.tabs);
  steering.setKeyboard(from.keyboard, to.keyboard);
}

/**
 * Follows the painting of the normal screen with the rest of the state. The client has been taken
 * off the alternate screen, and has no scroll region.
 */
export function paintState(steering: Steering, xterm: Xterm, seen: ScreenState): void {
  const { cols, rows, state } = xterm;
  const { normal, alternate } = state;
  const initial = initialState(cols, rows).normal;
  const saveCursor = (from: BufferState, { saved }: BufferState): void => {
    if (![from.saved, saved].every((each) => isDeepStrictEqual(each, initial.saved)))
      steering.saveCursor(saved, '\x1b7');
  };
  setBufferState(steering, seen.normal, normal);
  saveCursor(seen.normal, normal);

  // The alternate screen keeps its saved cursor and its keyboard flags while it is not in use.
  const lingers = (key: 'saved' | 'keyboard'): boolean =>
    !isDeepStrictEqual(seen.alternate[key], alternate[key]);
  if (state.onAlternate || lingers('saved') || lingers('keyboard')) {
    const usual = normal.top === 0 && normal.bottom === rows - 1 && state.onAlternate;
    // Other terminals bring the cursor back on leaving only if they were entered in the usual way.
    if (usual && normal.saved.x === normal.x && normal.saved.y === normal.y)
      steering.saveCursor(normal.saved, '\x1b[?1049h');
    else {
      steering.setRegion(normal, rows);
      steering.write(`${moveTo(normal.x, normal.y)}\x1b[?1047h`);
    }
    if (state.onAlternate) {
      const grid = xterm.active;
      steering.write(`\x1b[H\x1b[J${grid.lines.get(0).isWrapped ? wrapTopRow(xterm) : ''}`);
      steering.write(flow(grid, cols, 0) + restoreGaps(grid, cols));
    }
    setBufferState(steering, { ...seen.alternate, tabs: initial.tabs }, alternate);
    saveCursor(seen.alternate, alternate);
    if (state.onAlternate) steering.setRegion(alternate, rows);
    else steering.write('\x1b[?1047l');
  } else steering.setRegion(normal, rows);
  placeCursor(steering, xterm, state);
}

/** No sequence sets a pending wrap, or what a combining mark would join: only printing does. */
function placeCursor(steering: Steering, xterm: Xterm, state: ScreenState): void {
  const { modes, pen } = state;
  const { x, y, top } = state.onAlternate ? state.alternate : state.normal;
  const row = xterm.active.lines.get(xterm.active.ybase + y);
  const end = Math.min(x, xterm.cols);
  const start = end > 1 && widthAt(row, end - 2) === 2 ? end - 2 : end - 1;
  const chars = end > 0 ? charsAt(row, start) : '';
  const goTo = (column: number): void => steering.write(moveTo(column, modes.origin ? y - top : y));
  // With wrapping off, the character before the cursor need not be the last one printed: it can be
  // a wide one that the cursor has stopped inside, or one in an earlier style.
  const rejoin =
    state.justPrinted &&
    chars !== '' &&
    start + widthAt(row, start) <= end &&
    looksTheSame(styleAt(row, start), pen);

  steering.setModes({ origin: modes.origin });
  if (end === xterm.cols && !rejoin) {
    goTo(start);
    steering.setPen(styleAt(row, start));
    steering.write(chars || (textEnd(row, xterm.cols) ? ' ' : ' \x1b[1K'));
    // Any sequence ends the joining that this print began, and this one leaves the wrap pending.
    steering.setPen(PLAIN);
    steering.write('\x1b[m');
  } else goTo(rejoin ? start : x);
  steering.setModes(modes);
  steering.setPen(pen);
  if (rejoin) steering.write(modes.insert ? `\x1b[${end - start}P${chars}` : chars);
}
