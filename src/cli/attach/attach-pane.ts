import type { AttachmentItem, Client, ErrorCode, Pane } from '../../client';
import { describeExit, shellStatus } from '../../host/processes/signals';
import { codeOf } from '../../protocol/errors';
import { agentLink } from '../agent-link';
import { note } from '../output';
import { resolveDot } from '../with-client';
import { DetachKey } from './detach-key';
import { Display } from './display';
import { withoutLoops } from './loop-guard';
import { onEndingSignal, terminalSize } from './raw-terminal';

export interface ShowOptions {
  view: boolean;
  detachKey: string;
  scrollback: number;
}

type EndReason =
  | { type: 'detach' }
  | { type: 'signal'; signal: string }
  | Extract<AttachmentItem, { type: 'end' }>;

interface ShowResult {
  ending: EndReason;
  /** A message for the user, if some of what was typed did not reach the program. */
  lostInput?: string;
  /** The terminal has stopped reading, so nothing more can be said on it. */
  stalled: boolean;
}

export interface AttachOutcome {
  detached: boolean;
  /** What the command exits with, and tells the user. */
  status: number;
  message: string;
}

/** Shows a pane until the user detaches or the pane ends. On a signal it ends this process. */
export async function attachPane(
  client: Client,
  pane: Pane,
  options: ShowOptions,
): Promise<AttachOutcome> {
  const { ending, lostInput, stalled } = await withoutLoops(client, pane.id, () =>
    showPane(pane, options),
  );
  if (ending.type === 'signal') exitOnSignal(ending.signal);
  const outcome = describeEnding(ending, pane.id);
  if (stalled) process.exit(outcome.status);
  if (lostInput) note(lostInput);
  return outcome;
}

/** Shows a pane on this process's terminal, until the user leaves or the pane ends. */
async function showPane(pane: Pane, options: ShowOptions): Promise<ShowResult> {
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
    previews: true,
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

export function exitOnSignal(signal: string): never {
  process.exit(shellStatus({ exitCode: null, signal }));
}

/** The pane of this name with a program running in it: the user's shell, if there was none. */
export async function findOrStart(client: Client, name: string | undefined): Promise<Pane> {
  const here = { size: terminalSize(), ...agentLink() };
  if (name === undefined) return client.spawn(here);
  const reference = resolveDot(client, name);
  const found = await client.find(reference).catch(unless('PaneNotFound'));
  // Another terminal may be doing the same at this moment, and get there first.
  if (!found && reference === name) {
    const made = await client.spawn({ ...here, name, uniqueName: true }).catch(unless('NameTaken'));
    if (made) return made;
  }
  const pane = found ?? (await client.find(reference));
  if ((await pane.info()).state !== 'running') await pane.revive(here).catch(unless('PaneRunning'));
  return pane;
}

function unless(code: ErrorCode): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

function describeEnding(ending: Exclude<EndReason, { type: 'signal' }>, id: string): AttachOutcome {
  if (ending.type === 'detach')
    return { detached: true, status: 0, message: `Detached from pane ${id}.` };
  const message = {
    exited: `The program in pane ${id} ${describeExit(ending)}.`,
    closed: `Pane ${id} has been closed.`,
    lost: `Pane ${id} was lost when its backend stopped. "everpane revive ${id}" starts a shell in it.`,
    failed: `The backend could not go on showing pane ${id}. Attach again.`,
  }[ending.reason];
  return { detached: false, status: shellStatus(ending), message };
}
