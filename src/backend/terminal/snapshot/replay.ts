import { inChunks, layOut, marksIn, moveTo } from '../history/encoded-rows';
import type { Mark } from '../history/marks';
import { restoreGaps } from '../history/row-encoder';
import type { SettledScreen } from '../history/screen-with-history';
import { changePalette } from '../answers/colors';
import { widthAt, type Row } from '../screen/xterm/cells';
import { rowsOf } from '../screen/xterm/xterm';
import type { PlacedImage } from '../images/image-tracker';
import { progressSequence } from '../shell-integration/reports';
import type { ClientState } from './client-state';
import { drawInPlace, withImages } from './draw-images';
import { encodeGrid, eraseRows, paintState, wrapTopRow } from './paint';
import { StateWriter } from './state-writer';

const LINE_END = Buffer.from('\r\n');

export interface Replay extends SettledScreen {
  images: readonly PlacedImage[];
  from: ClientState;
  to: ClientState;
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
function marksWithoutRows(
  plan: Replay,
  indexOf: (mark: Mark) => number,
): Record<'early' | 'late', Mark[]> {
  const rowless = { early: [] as Mark[], late: [] as Mark[] };
  for (const command of new Set([plan.from.command, plan.to.command])) {
    let early = true;
    for (const mark of command.marks) {
      if (mark.order <= plan.from.markCount) continue;
      const sent = (mark.offset ?? -1) >= plan.offset || indexOf(mark) >= plan.row;
      const erased = mark.offset === undefined && indexOf(mark) < 0;
      if (sent || (erased && command === plan.to.command)) early = false;
      if (!sent) rowless[early ? 'early' : 'late'].push(mark);
    }
  }
  return rowless;
}

/**
 * Sends a mark on the alternate screen, whose markers xterm disposes when it leaves. The editor then
 * knows of the command but has no row for it, as when that row has left its scrollback. On the
 * normal screen, its sticky scroll would take a row of output for the command's prompt.
 */
const onNoRow = (text: string): string => `\x1b[?1047h${text}\x1b[?1047l`;

/**
 * Whether the history's unfinished line, printed from `offset` on, ends just where a row does and
 * so wraps into xterm's first row. One that began at another width need not.
 */
function wrapsIntoGrid({ xterm, scrollback: { history }, offset }: Replay): boolean {
  const next = xterm.normal.lines.get(0);
  const { x } = layOut(history.slice(Math.max(offset, history.lineStart)), xterm.cols);
  return next.isWrapped && x + Math.max(1, widthAt(next, 0)) > xterm.cols;
}

/** Takes a terminal of the same size from one point in the stream to the present. */
export function replay(plan: Replay): Buffer[] {
  const { before, grid, after } = replayAroundHistory(plan, onNoRow);
  const { xterm, scrollback, offset, images } = plan;
  const { history } = scrollback;
  const hasHistory = offset < history.end;
  // Breaking the line is better than letting every row of the screen shift.
  const breaks = hasHistory && history.unfinished && !wrapsIntoGrid(plan);
  const firstLine = hasHistory ? history.lineAt(offset) : scrollback.lineOfRow(plan.row);
  const rows = [...missedHistory(plan), ...(breaks ? [LINE_END] : []), grid];
  return [before, ...withImages(rows, firstLine, images, xterm.rows), after].flatMap(inChunks);
}

/**
 * What a replay sends before the rows of the history, then xterm's rows, and what after those.
 * `wrapRowless` is for the current command's marks that have lost their rows. A save has them bare.
 */
export function replayAroundHistory(
  plan: Replay,
  wrapRowless = (text: string): string => text,
): Record<'before' | 'grid' | 'after', Buffer> {
  const { xterm, scrollback, from, to, offset, erase } = plan;
  const { history, marks } = scrollback;
  const { normal, cols } = xterm;
  const hasHistory = offset < history.end;
  const rowIndexes = new Map<Row | undefined, number>(rowsOf(normal).map((row, at) => [row, at]));
  const indexOf = (mark: Mark): number => rowIndexes.get(mark.row) ?? -1;
  const missed = marks.live.filter((mark) => mark.order > from.markCount);
  const rowless = marksWithoutRows(plan, indexOf);
  // The end of the client's last command keeps a row, since the editor begins the next prompt there.
  const rowlessText = (mark: Mark): string =>
    to.command.marks.includes(mark) ? wrapRowless(mark.text) : mark.text;
  const changed = [...to.properties].filter(([key, text]) => from.properties.get(key) !== text);

  const writer = new StateWriter(from.screen.modes, from.screen.pen);
  const wrapped = hasHistory ? history.continuesAt(offset) : normal.lines.get(plan.row).isWrapped;
  const staysWrapped = wrapped && from.topRowWrapped && erase === 'rows';
  if (erase !== 'nothing') {
    writer.setModes({ synchronized: true });
    writer.readyToPaint();
    // A client can hold a link that is not in force, and that the next change of style would revive.
    writer.write('\x1b]8;;\x07');
    if (from.screen.onAlternate) writer.write('\x1b[?1047l');
    writer.write('\x1b[r');
    writer.write(erase === 'rows' ? eraseRows(xterm, staysWrapped) : '\x1b[H\x1b[J\x1b[3J');
  }
  if (wrapped && !staysWrapped) writer.write(wrapTopRow(xterm));
  writer.write(changePalette(from.palette, to.palette));
  if (from.title !== to.title) writer.write(`\x1b]2;${to.title}\x07`);
  writer.write(changed.map(([, text]) => text).join(''));
  writer.write(rowless.early.map(rowlessText).join(''));
  const before = Buffer.from(writer.take());

  writer.write(
    encodeGrid(normal, cols, plan.row, (row, out) =>
      missed
        .filter((mark) => mark.row === row)
        .map(({ x, text }) => ({ x, write: () => out.text(text) })),
    ),
  );
  const grid = Buffer.from(writer.take());
  writer.write(restoreGaps(normal, cols));
  const onScreen = missed.filter((mark) => indexOf(mark) >= normal.ybase);
  for (const mark of [...rowless.late, ...onScreen].sort((a, b) => a.order - b.order)) {
    const y = indexOf(mark) - normal.ybase;
    writer.write(y < 0 ? moveTo(0, 0) + rowlessText(mark) : moveTo(mark.x, y) + mark.text);
  }
  // The marks just sent may name older directories, and the newest may have lost its row.
  if (from.markCount < to.markCount) writer.write(to.properties.get('cwd') ?? '');
  // The editor takes progress away at each mark that ends a command, so it comes after them all.
  if (to.progress || from.progress) writer.write(progressSequence(to.progress));
  paintState(writer, xterm, {
    seen: from.screen,
    state: to.screen,
    savedCursorKnown: (erase === 'nothing' || scrollback.reflows === 0) && plan.images.length === 0,
    alternateImages: drawInPlace(plan.images),
  });
  return { before, grid, after: Buffer.from(writer.take()) };
}
