/** Chooses which rows a replay begins with. */
import type { SettledScreen } from '../history/screen-with-history';
import type { Position } from '../history/scrollback';
import type { ClientState } from './client-state';
import type { Replay } from './replay';

/** What a `ClientPosition` holds. */
export interface PositionDetails extends ClientState {
  top: Position;
  clears: number;
  reflows: number;
}

export type ReplayStart = Pick<Replay, 'offset' | 'row' | 'erase'>;

/** The start of a replay onto a blank terminal, with at most `lines` above the screen. */
export function snapshotStart({ xterm, scrollback }: SettledScreen, lines: number): ReplayStart {
  const { history } = scrollback;
  const { cols, normal } = xterm;
  const wanted = Math.min(lines, history.lineLimit);
  if (wanted <= 0) return { offset: history.end, row: normal.ybase, erase: 'nothing' };
  const live = scrollback.lineOfRow(normal.ybase) - history.line;
  return {
    offset: history.offsetOfLast(Math.max(0, wanted - live), cols),
    row: 0,
    erase: 'nothing',
  };
}

/** The start of a replay onto a terminal that has seen all up to `since`: see `TerminalModel.catchUp`. */
export function catchUpStart(
  screen: SettledScreen,
  since: PositionDetails,
  lines: number,
  complete: boolean,
): ReplayStart {
  const { history, clears, reflows, frozen } = screen.scrollback;
  const earliest = snapshotStart(screen, lines);
  const resized = since.reflows !== reflows;
  if (since.clears !== clears || (resized && !complete))
    return { ...earliest, erase: 'scrollback' };
  const { top } = since;
  let { offset = history.end } = top;
  let row = top.offset === undefined ? top.row - frozen : 0;
  if (resized) {
    const line = top.line ?? Infinity;
    offset = line > history.line ? history.end : history.offsetOf(line);
    row = line > history.line ? screen.xterm.normal.ybase : 0;
  }
  return {
    offset: Math.max(offset, earliest.offset),
    row: Math.max(row, earliest.row),
    erase: 'rows',
  };
}
