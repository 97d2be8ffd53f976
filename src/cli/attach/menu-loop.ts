import type { Client, Pane } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import { note } from '../output';
import { attachPane, exitOnSignal, findOrStart } from './attach-pane';
import { paneShowingThis } from './loop-guard';
import { type MenuState, showMenu, waitForKey } from './menu';
import { forwardAttention } from './notifications';
import type { ShowOptions } from './show-pane';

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
