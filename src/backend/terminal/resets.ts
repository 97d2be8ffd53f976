/** The output with which the backend itself changes a terminal. */
import { changePalette, type Palette } from './answers';
import { moveTo } from './encoded';
import { textEnd } from './rows';
import { rowsOf } from './scrollback';
import { DEFAULT_MODES, initialState } from './state';
import { Steering } from './steering';
import type { Xterm } from './xterm';

/** Keeps the cursor's row, as the top one, and drops all others. For the normal screen only. */
export function clearSequence(xterm: Xterm): string {
  const { modes, pen, normal } = xterm.state;
  const steering = new Steering(modes, pen);
  steering.readyToPaint();
  steering.write('\x1b[r');
  if (normal.y < xterm.rows - 1) steering.write(`${moveTo(0, normal.y + 1)}\x1b[J`);
  if (normal.y > 0) steering.write(`\x1b[H\x1b[${normal.y}M`);
  steering.write('\x1b[3J');
  steering.setRegion(normal, xterm.rows);
  steering.setModes(modes);
  steering.setPen(pen);
  return steering.take() + moveTo(normal.x, 0);
}

/** Undoes all that a program may have set, and prints `divider` under what it left. */
export function startOverSequence(xterm: Xterm, palette: Palette, divider: string): string {
  const { cols, rows, normal, state } = xterm;
  const initial = initialState(cols, rows).normal;
  const steering = new Steering(state.modes, state.pen);
  steering.readyToPaint();
  steering.setModes(DEFAULT_MODES);
  if (state.onAlternate) {
    steering.setKeyboard(state.alternate.keyboard, initial.keyboard);
    steering.write('\x1b[?1047l');
  }
  steering.setKeyboard(state.normal.keyboard, initial.keyboard);
  steering.setTabs(state.normal.tabs, initial.tabs);
  steering.write(`\x1b[r\x1b]2;\x07${changePalette(palette, new Map())}`);
  const last = rowsOf(normal, normal.ybase).findLastIndex((row) => textEnd(row, cols) > 0);
  steering.write(last < 0 ? moveTo(0, 0) : `${moveTo(0, last)}\r\n`);
  for (const line of divider.split('\n'))
    steering.write(`\x1b[2K\x1b[2m${line.replace(/[\0-\x1f\x7f-\x9f]/g, ' ')}\x1b[0m\r\n`);
  return steering.take();
}
