/** Takes a terminal apart into a save, and puts one together again. */
import type { Size } from '../../../protocol/terminal';
import { setWrapped } from '../screen/xterm/cells';
import { blankClientState, type ClientState } from '../snapshot/client-state';
import { replayAroundHistory } from '../snapshot/replay';
import type { RestorableTerminal, TerminalSave } from '../types';
import { decodeDurable, encodeDurable } from './durable-state';
import { decodeLive, encodeLive, loadLive, type TerminalParts } from './live-state';
import { loadLines, loadUnfinishedLine } from './load-history';

export function saveTerminal(
  parts: TerminalParts,
  { size, state, since }: { size: Size; state: ClientState; since: number },
): Omit<TerminalSave, 'point'> {
  const settled = parts.screen.settled();
  const { history } = settled.scrollback;
  const { firstHeld: first, line: to, lineStart, floor } = history;
  const from = Math.max(first, Math.min(since, to));

  const { before, grid, after } = replayAroundHistory({
    ...settled,
    images: [],
    from: blankClientState(settled.xterm),
    to: state,
    offset: lineStart,
    row: 0,
    erase: 'nothing',
  });
  const head = history.slice(lineStart);
  const continued = history.unfinished && settled.xterm.normal.lines.get(0).isWrapped;
  const lineEnd = Buffer.from(history.unfinished && !continued ? '\r\n' : '');
  const start = before.length;
  const unfinished = { start, end: head.reduce((end, part) => end + part.length, start) };
  const { journal } = parts.shell.commands;
  return {
    size,
    first,
    from,
    to,
    history: history.slice(history.offsetOf(from), lineStart),
    screen: Buffer.concat([before, ...head, lineEnd, grid, after]),
    durable: encodeDurable({
      floor,
      journal: { nextIndex: journal.nextIndex, entries: journal.list(first) },
      unfinished: continued ? unfinished : null,
      rowsStart: start,
    }),
    live: encodeLive(parts, unfinished),
    images: parts.images.placed,
  };
}

/** Expects a new terminal, which may have had older lines loaded. */
export function restoreTerminal(parts: TerminalParts, saved: RestorableTerminal): void {
  const { gate, screen, shell } = parts;
  const { xterm, scrollback } = screen.settled();
  const { history } = scrollback;
  const durable = decodeDurable(saved.durable);
  const live = decodeLive(saved.live);
  const unfinished = live?.unfinished ?? durable.unfinished;
  const writeAll = (data: Buffer): void => {
    while (data.length) data = data.subarray(gate.write(data));
  };

  xterm.resize(saved.size);
  const home = { x: 0, y: 0 };
  xterm.setRows(
    Array.from({ length: xterm.rows }, () => xterm.blankRow(false)),
    home,
    home,
  );
  loadLines(history, saved.from, saved.history, live !== undefined);
  history.floor = durable.floor;
  // The line may have begun at another width, so printing it again could shift the screen's rows.
  if (unfinished)
    loadUnfinishedLine(history, saved.screen.subarray(unfinished.start, unfinished.end));
  if (live) loadLive(parts, live);
  else {
    const rowsStart = unfinished?.start ?? durable.rowsStart ?? 0;
    writeAll(saved.screen.subarray(0, rowsStart));
    // The history has these marks already. On a row, they would begin their command a second time.
    for (const mark of screen.settled().scrollback.marks.remove(() => true))
      mark.offset = history.end;
    if (unfinished) setWrapped(xterm.normal.lines.get(0), true);
    writeAll(saved.screen.subarray(unfinished?.end ?? rowsStart));
    gate.reset();
  }
  // Loading the first row has just said that it begins a line, which it may not.
  screen.settled().scrollback.history.floor = durable.floor;
  shell.commands.journal.load(durable.journal);
  parts.images.placed = saved.images ?? [];
}
