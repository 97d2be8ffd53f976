import type { Client, Pane } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import { note } from '../output';
import { type ShowOptions, attachPane, exitOnSignal, findOrStart } from './attach-pane';
import { paneShowingThis } from './loop-guard';
import { type MenuState, showMenu, waitForKey } from './menu';
import { printable } from '../../common/text';
import { writeToTerminal } from './raw-terminal';

const PREFIX = 'Everpane: ';

/**
 * Passes each pane's call for attention to this process's terminal, as a notification (OSC 9) and a
 * bell for terminals that have none. The pane that is attached is being looked at, and makes no call.
 */
function forwardAttention(client: Client, except: string | undefined): Promise<() => void> {
  let marks: Map<string, number | undefined> | undefined;
  return client.subscribe((event) => {
    const panes = event.type === 'sync' ? event.panes : 'pane' in event ? [event.pane] : [];
    const isFirstSync = !marks;
    marks ??= new Map();
    for (const { id, name, attention } of panes) {
      const isNew = attention && attention.at !== marks.get(id);
      if (event.type === 'closed') marks.delete(id);
      else marks.set(id, attention?.at);
      // A menu that runs inside a pane marks that pane in turn, and two such would never stop.
      if (!isNew || isFirstSync || id === except || attention.message.startsWith(PREFIX)) continue;
      writeToTerminal(
        `\x1b]9;${PREFIX}${printable(`${name ?? id}: ${attention.message}`)}\x07\x07`,
      );
    }
  });
}

/** Goes back and forth between the menu and the panes that the user picks there, until they quit. */
export async function attachWithMenu(
  client: Client,
  first: Pane | undefined,
  options: ShowOptions,
): Promise<void> {
  const here = await paneShowingThis(client);
  const state: MenuState = { selected: undefined, message: undefined };
  const attach = async (pane: Pane): Promise<void> => {
    state.selected = pane.id;
    const { detached, message } = await attachPane(client, pane, options);
    if (detached) return;
    note(`${message} Press a key.`);
    const signal = await waitForKey();
    if (signal) exitOnSignal(signal);
  };

  const stopForwarding = await forwardAttention(client, here);
  if (first) await attach(first);
  for (;;) {
    const choice = await showMenu(client, state, here);
    if (choice.type === 'signal') exitOnSignal(choice.signal);
    if (choice.type === 'quit') return stopForwarding();
    try {
      if (choice.type === 'attach') await attach(client.pane(choice.pane.id));
      else await attach(await findOrStart(client, 'pane' in choice ? choice.pane.id : undefined));
    } catch (error) {
      if (codeOf(error) === 'Disconnected') throw error;
      state.message = messageOf(error);
    }
  }
}
