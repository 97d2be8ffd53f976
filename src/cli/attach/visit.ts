import type { AttachmentItem, Pane } from '../../client';
import type { Links } from '../../protocol/pane';
import { DetachKey } from './detach-key';
import { Display } from './display';
import { terminalSize } from './raw-terminal';

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;

export interface VisitOptions {
  view: boolean;
  detachKey: string;
  scrollback: number;
}

export type Departure =
  | { type: 'detach' }
  | { type: 'signal'; signal: string }
  | Extract<AttachmentItem, { type: 'end' }>;

export interface Visit {
  departure: Departure;
  /** Why some of what was typed did not reach the program, if that happened. */
  lostInput?: string;
  /** The terminal has stopped reading, so nothing more can be said on it. */
  stalled: boolean;
}

/** A forwarded ssh-agent dies with its connection, so a pane follows that of whoever drives it. */
export function agentLink(): Links {
  const { SSH_AUTH_SOCK, EVERPANE_PANE } = process.env;
  // Inside a pane it is that pane's link, which a new pane inherits by itself.
  return SSH_AUTH_SOCK && !EVERPANE_PANE ? { SSH_AUTH_SOCK } : {};
}

/** Shows a pane on this process's terminal, until the user leaves or the pane ends. */
export async function visit(pane: Pane, options: VisitOptions): Promise<Visit> {
  const drives = !options.view;
  const attachment = await pane.attach({
    size: terminalSize(),
    lines: options.scrollback,
    links: agentLink(),
    looking: true,
    mayType: drives,
    mayLease: drives,
    claim: drives,
  });
  const result: Visit = { departure: { type: 'detach' }, stalled: false };
  let present = true;
  let wake = (): void => {};
  const leave = (departure: Departure): void => {
    if (present) result.departure = departure;
    present = false;
    attachment.detach();
    wake();
  };
  const onSignal = (signal: string): void => leave({ type: 'signal', signal });
  for (const signal of SIGNALS) process.on(signal, onSignal);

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
      if (item.type === 'inputFailed') result.lostInput = item.message;
      const behind = display.show(item);
      // Leaving must not wait for a terminal that has stalled.
      if (behind) await new Promise<void>((resolve) => void behind.then((wake = resolve)));
    }
  } finally {
    result.stalled = !(await display.close());
    keys.dispose();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
  return result;
}
