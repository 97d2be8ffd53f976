/** The output with which the backend itself changes a terminal. */
import { moveTo } from '../history/encoded-rows';
import { changePalette, type Palette } from '../answers/colors';
import { DEFAULT_MODES, initialState } from '../screen/state';
import { textEnd } from '../screen/xterm/cells';
import { rowsOf, type Xterm } from '../screen/xterm/xterm';
import { StateWriter } from './state-writer';

/** RIS, and then what xterm.js or other terminals leave out of it. */
export const FULL_RESET = Buffer.from(
  '\x1bc\x1b[3J\x1b[?25h\x1b[20l\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07',
);

/**
 * Does what the editor's Clear does: keeps the cursor's row, as the top one, and drops all others.
 * On the alternate screen that leaves the normal one and its scrollback alone.
 */
export function clearSequence(xterm: Xterm): string {
  const { modes, pen, onAlternate, normal, alternate } = xterm.state;
  const buffer = onAlternate ? alternate : normal;
  const writer = new StateWriter(modes, pen);
  writer.readyToPaint();
  writer.write('\x1b[r');
  if (buffer.y < xterm.rows - 1) writer.write(`${moveTo(0, buffer.y + 1)}\x1b[J`);
  if (buffer.y > 0) writer.write(`\x1b[H\x1b[${buffer.y}M`);
  if (!onAlternate) writer.write('\x1b[3J');
  writer.setRegion(buffer, xterm.rows);
  writer.setModes(modes);
  writer.setPen(pen);
  return writer.take() + moveTo(buffer.x, 0);
}

/** Undoes all that a program may have set, and prints `divider` under what it left. */
export function startOverSequence(xterm: Xterm, palette: Palette, divider: string): string {
  const { cols, rows, normal, state } = xterm;
  const initial = initialState(cols, rows).normal;
  const writer = new StateWriter(state.modes, state.pen);
  writer.readyToPaint();
  writer.setModes(DEFAULT_MODES);
  if (state.onAlternate) {
    writer.setKeyboard(state.alternate.keyboard, initial.keyboard);
    writer.write('\x1b[?1047l');
  }
  writer.setKeyboard(state.normal.keyboard, initial.keyboard);
  writer.setTabs(state.normal.tabs, initial.tabs);
  writer.write(`\x1b[r\x1b]2;\x07${changePalette(palette, new Map())}`);
  const last = rowsOf(normal, normal.ybase).findLastIndex((row) => textEnd(row, cols) > 0);
  writer.write(last < 0 ? moveTo(0, 0) : `${moveTo(0, last)}\r\n`);
  for (const line of divider.split('\n'))
    writer.write(`\x1b[2K\x1b[2m${line.replace(/[\0-\x1f\x7f-\x9f]/g, ' ')}\x1b[0m\r\n`);
  return writer.take();
}
