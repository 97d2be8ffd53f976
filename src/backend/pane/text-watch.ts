import type { CancellationToken } from 'vscode-jsonrpc/node';
import type { HistoryLimits } from '../../protocol/terminal';
import { countLines } from '../store/records';
import type { Pane } from './pane';
import { waitOn } from './waiting';

/** One page of text takes a few milliseconds to make, so other panes hardly notice. */
export const PAGE_BYTES = 1024 * 1024;

/** The screen is sent whole, so not after every read. */
const SCREEN_MS = 20;

export interface TextSink {
  send(data: Buffer): void;
  /** While this holds, lines wait in the history. */
  congested(): boolean;
}

/**
 * One read can hold more lines than the history does, and a watch would never see the first of
 * them. Each piece fills half of it at most, which leaves room for the lines on the screen.
 */
export function* piecesFor({ lines }: HistoryLimits, chunk: Buffer): Generator<Buffer> {
  const most = Math.ceil(lines / 2) || Infinity;
  for (let rest = chunk; rest.length > 0;) {
    const counted = countLines(rest, most);
    const end = counted.lines < most ? rest.length : counted.end;
    yield rest.subarray(0, end);
    rest = rest.subarray(end);
  }
}

/** Sends each line as it settles, and the screen as it changes, until the pane has finished. */
export async function watchText(
  pane: Pane,
  from: 'history' | 'screen',
  sink: TextSink,
  token: CancellationToken,
): Promise<null> {
  const { terminal } = pane;
  let next = from === 'history' ? 0 : terminal.textRange().screen;
  let timer: NodeJS.Timeout | undefined;
  let caughtUp = (): void => {};

  /** Sends a page of settled lines, and says whether that was the last. */
  const sendSettled = (): boolean => {
    const { screen } = terminal.textRange();
    // A resize can pull settled lines back to the screen.
    next = Math.min(next, screen);
    if (sink.congested()) return false;
    if (next < screen) {
      const page = terminal.text(next, screen, PAGE_BYTES);
      sink.send(page.data);
      next = page.next;
    }
    return next >= screen;
  };
  const sendAll = (): void => {
    const done = sendSettled();
    timer = done ? undefined : setTimeout(sendAll, sink.congested() ? SCREEN_MS : 0);
    if (!done) return;
    const { screen, end } = terminal.textRange();
    sink.send(terminal.text(screen, end, Infinity).data);
    caughtUp();
  };
  const parsed = (): void => {
    sendSettled();
    timer ??= setTimeout(sendAll, SCREEN_MS);
  };

  return waitOn<null>(
    pane,
    token,
    (settle) => {
      caughtUp = () => settle.resolve(null);
      timer ??= setTimeout(sendAll, 0);
    },
    () => {
      pane.on('parsed', parsed);
      sendAll();
      return () => {
        clearTimeout(timer);
        pane.off('parsed', parsed);
      };
    },
  );
}
