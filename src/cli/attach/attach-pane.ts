import type { Client, ErrorCode, Pane } from '../../client';
import { describeExit, shellStatus } from '../../host/processes/signals';
import { codeOf } from '../../protocol/errors';
import { agentLink } from '../agent-link';
import { note } from '../output';
import { resolveDot } from '../with-client';
import { withoutLoops } from './loop-guard';
import { terminalSize } from './raw-terminal';
import { type EndReason, type ShowOptions, showPane } from './show-pane';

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
