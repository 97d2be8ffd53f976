import type { Size } from '../../../protocol/terminal';
import { ByteWriter } from '../byte-writer';
import { inChunks, moveTo } from '../history/encoded-rows';
import { DEFAULT_MODES, PLAIN, type ScreenState } from '../screen/state';
import { encodeCells, styleAt, tailStart } from '../screen/xterm/cells';
import type { Xterm } from '../screen/xterm/xterm';
import { StateWriter } from './state-writer';

/** Puts a terminal in any state into the default modes, short of those that the view always sets. */
const KNOWN_STATE =
  '\x1b[?2026h\x1b[?1;6;45;1000;1002;1003;1006;1016;2004l\x1b[?7;25h\x1b[4;20l\x1b>\x1b[0 q' +
  '\x1b(B\x0f\x1b[0m\x1b]8;;\x07';

/** Paints as much of the screen as fits, around the cursor, on a terminal in any state. */
export function croppedView(xterm: Xterm, state: ScreenState, size: Size): Buffer[] {
  const { active, cols, rows } = xterm;
  const x = Math.min(active.x, cols - 1);
  // The view moves sideways by half its width at a time, so that it holds still while one types.
  const stride = Math.ceil(size.cols / 2);
  const beyond = Math.ceil((x + 1 - size.cols) / stride) * stride;
  const left = Math.max(0, Math.min(beyond, cols - size.cols));
  const top = Math.max(0, active.y + 1 - size.rows);

  const out = new ByteWriter();
  out.text(`${KNOWN_STATE}\x1b[?1047${state.onAlternate ? 'h' : 'l'}\x1b[r`);
  for (let y = 0; y < size.rows; y++) {
    out.text(`${moveTo(0, y)}\x1b[2K`);
    if (top + y >= rows) continue;
    const row = active.lines.get(active.ybase + top + y);
    const end = styleAt(row, cols - 1).bg ? cols : tailStart(row, cols);
    encodeCells(out, row, left, Math.max(left, Math.min(end, left + size.cols)));
  }
  const { keyboard } = state.onAlternate ? state.alternate : state.normal;
  out.text(`${moveTo(x - left, active.y - top)}\x1b[=${keyboard.at(-1)}u`);

  // Only what the keyboard, the mouse and the cursor need. Turning focus reports on would send one,
  // and a program that repaints for it would never rest.
  const { cursorKeys, keypad, cursorVisible, cursorShape, bracketedPaste, mouse, mouseEncoding } =
    state.modes;
  if (!state.modes.focusReports) out.text('\x1b[?1004l');
  const writer = new StateWriter(DEFAULT_MODES, PLAIN);
  writer.setModes({ cursorKeys, keypad, cursorVisible, cursorShape, bracketedPaste });
  writer.setModes({ mouse, mouseEncoding });
  out.text(`${writer.take()}\x1b[?2026l`);
  return inChunks(out.view());
}
