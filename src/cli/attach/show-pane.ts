import type { AttachmentItem, Pane } from '../../client';
import { agentLink } from '../agent-link';
import { DetachKey } from './detach-key';
import { Display } from './display';
import { onEndingSignal, terminalSize } from './raw-terminal';

export interface ShowOptions {
  view: boolean;
  detachKey: string;
  scrollback: number;
}

export type EndReason =
  | { type: 'detach' }
  | { type: 'signal'; signal: string }
  | Extract<AttachmentItem, { type: 'end' }>;

export interface ShowResult {
  ending: EndReason;
  /** A message for the user, if some of what was typed did not reach the program. */
  lostInput?: string;
  /** The terminal has stopped reading, so nothing more can be said on it. */
  stalled: boolean;
}

/** Shows a pane on this process's terminal, until the user leaves or the pane ends. */
export async function showPane(pane: Pane, options: ShowOptions): Promise<ShowResult> {
  const drives = !options.view;
  const attachment = await pane.attach({
    size: terminalSize(),
    lines: options.scrollback,
    links: agentLink().links,
    keepsScrollback: true,
    looking: true,
    mayType: drives,
    mayLease: drives,
    claim: drives,
    readsClipboard: drives,
  });
  const result: ShowResult = { ending: { type: 'detach' }, stalled: false };
  let present = true;
  let wake = (): void => {};
  const leave = (ending: EndReason): void => {
    if (present) result.ending = ending;
    present = false;
    attachment.detach();
    wake();
  };
  const onSignal = (signal: string): void => leave({ type: 'signal', signal });
  const stopHearingSignals = onEndingSignal(onSignal);

  const keys = new DetachKey(options.detachKey, {
    input: (data) => drives && attachment.write(data),
    detach: () => leave({ type: 'detach' }),
  });
  const display = new Display({
    input: (data) => keys.receive(data),
    update: (update) => attachment.update(update),
    hangUp: () => onSignal('SIGHUP'),
  });
  try {
    for await (const item of attachment) {
      if (item.type === 'end') leave(item);
      if (item.type === 'inputFailed')
        result.lostInput = `Some input was not delivered. ${item.message}`;
      const behind = display.show(item);
      // Leaving must not wait for a terminal that has stalled.
      if (behind) await new Promise<void>((resolve) => void behind.then((wake = resolve)));
    }
  } finally {
    if (attachment.hasUnsentInput)
      result.lostInput = 'The last input was not delivered, since no backend was connected.';
    result.stalled = !(await display.close());
    keys.dispose();
    stopHearingSignals();
  }
  return result;
}
