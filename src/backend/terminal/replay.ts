import { changePalette, type Palette } from './answers';
import { inChunks, marksIn, moveTo } from './encoded';
import type { Mark } from './marks';
import { eraseRows, flow, paintState, wrapTopRow } from './paint';
import { restoreGaps } from './rows';
import { rowsOf, type Scrollback } from './scrollback';
import type { Command } from './shell';
import { initialState, type ScreenState } from './state';
import { Steering } from './steering';
import type { Row, Xterm } from './xterm';

/** All that a terminal has taken from the stream, apart from its rows. */
export interface Seen {
  screen: ScreenState;
  topRowWrapped: boolean;
  title: string;
  palette: Palette;
  properties: ReadonlyMap<string, string>;
  command: Command;
  /** The order of the last mark. */
  markCount: number;
}

export function seenNothing({ cols, rows }: Xterm): Seen {
  return {
    screen: initialState(cols, rows),
    topRowWrapped: false,
    title: '',
    palette: new Map(),
    properties: new Map(),
    command: { marks: [] },
    markCount: -1,
  };
}

export interface Replay {
  xterm: Xterm;
  scrollback: Scrollback;
  from: Seen;
  to: Seen;
  /** The first row to send: at this offset in the history or, past its end, at this index. */
  offset: number;
  row: number;
  /** What the client must lose first. A blank one has nothing to lose. */
  erase: 'nothing' | 'rows' | 'scrollback';
}

/**
 * The history from `offset` on, with only the marks that the client has missed. If it has missed
 * more than are remembered, it gets the newest, and those of its command and the current one.
 */
function missedHistory({ scrollback: { history, marks }, from, to, offset }: Replay): Buffer[] {
  const parts = history.slice(offset);
  if (from.markCount <= 0) return parts;
  const missed = [...marks.frozen, ...from.command.marks, ...to.command.marks].filter(
    (mark) => mark.order > from.markCount,
  );
  const offsets = new Set(missed.map((mark) => mark.offset));
  return parts.map((part) => {
    const kept: Buffer[] = [];
    let at = 0;
    for (const { start, end } of marksIn(part)) {
      if (offsets.has(offset + start)) continue;
      kept.push(part.subarray(at, start));
      at = end;
    }
    offset += part.length;
    return at ? Buffer.concat([...kept, part.subarray(at)]) : part;
  });
}

/**
 * A client must hear how the command that it knows ended, and how the current one began, even if
 * those marks have lost their rows. They go before the history or with the screen, to stay in order.
 */
function strayMarks(
  plan: Replay,
  isSent: (mark: Mark) => boolean,
): Record<'early' | 'late', Mark[]> {
  const stray = { early: [] as Mark[], late: [] as Mark[] };
  for (const command of new Set([plan.from.command, plan.to.command])) {
    let early = true;
    for (const mark of command.marks) {
      if (mark.order <= plan.from.markCount) continue;
      const sent = isSent(mark);
      const erased = mark.offset === undefined && !mark.row;
      if (sent || (erased && command === plan.to.command)) early = false;
      if (!sent) stray[early ? 'early' : 'late'].push(mark);
    }
  }
  return stray;
}

/** Takes a terminal of the same size from one point in the stream to the present. */
export function replay(plan: Replay): Buffer[] {
  const { xterm, scrollback, from, to, offset, erase } = plan;
  const { history, marks } = scrollback;
  const { normal, cols } = xterm;
  const hasHistory = offset < history.end;
  const rowIndexes = new Map<Row | undefined, number>(rowsOf(normal).map((row, at) => [row, at]));
  marks.remove((mark) => !rowIndexes.has(mark.row));
  const indexOf = (mark: Mark): number => rowIndexes.get(mark.row) ?? -1;
  const missed = marks.live.filter((mark) => mark.order > from.markCount);
  const stray = strayMarks(
    plan,
    (mark) => (mark.offset ?? -1) >= offset || indexOf(mark) >= plan.row,
  );
  const changed = [...to.properties].filter(([key, text]) => from.properties.get(key) !== text);

  const steering = new Steering(from.screen.modes, from.screen.pen);
  const wrapped = hasHistory ? history.continuesAt(offset) : normal.lines.get(plan.row).isWrapped;
  const staysWrapped = wrapped && from.topRowWrapped && erase === 'rows';
  if (erase !== 'nothing') {
    steering.setModes({ synchronized: true });
    steering.readyToPaint();
    // A client can hold a link that is not in force, and that the next change of style would revive.
    steering.write('\x1b]8;;\x07');
    if (from.screen.onAlternate) steering.write('\x1b[?1047l');
    steering.write('\x1b[r');
    steering.write(erase === 'rows' ? eraseRows(xterm, staysWrapped) : '\x1b[H\x1b[J\x1b[3J');
  }
  if (wrapped && !staysWrapped) steering.write(wrapTopRow(xterm));
  steering.write(changePalette(from.palette, to.palette));
  if (from.title !== to.title) steering.write(`\x1b]2;${to.title}\x07`);
  steering.write(changed.map(([, text]) => text).join(''));
  steering.write(stray.early.map((mark) => mark.text).join(''));
  const before = Buffer.from(steering.take());

  // A line that began at another width may end anywhere in a row, and the screen must not shift.
  if (hasHistory && history.lineStart < history.end) {
    const aligned = Math.max(offset, history.lineStart) >= scrollback.seam;
    if (!aligned || !normal.lines.get(0).isWrapped) steering.write('\r\n');
  }
  steering.write(
    flow(normal, cols, plan.row, (row, out) =>
      missed
        .filter((mark) => mark.row === row)
        .map(({ x, text }) => ({ x, write: () => out.text(text) })),
    ),
  );
  steering.write(restoreGaps(normal, cols));
  const onScreen = missed.filter((mark) => indexOf(mark) >= normal.ybase);
  for (const mark of [...stray.late, ...onScreen].sort((a, b) => a.order - b.order)) {
    const y = indexOf(mark) - normal.ybase;
    steering.write((y < 0 ? moveTo(0, 0) : moveTo(mark.x, y)) + mark.text);
  }
  // The marks just sent may name older directories, and the newest may have lost its row.
  if (from.markCount < to.markCount) steering.write(to.properties.get('cwd') ?? '');
  paintState(steering, xterm, from.screen);

  const rows = missedHistory(plan);
  return [before, ...rows, Buffer.from(steering.take())].flatMap(inChunks);
}
