import * as vscode from 'vscode';
import { targetPanes } from '../commands/pane-arguments';
import { pickPane } from '../commands/pick-pane';
import { registerCommands } from '../commands/register';
import { STATUS_MESSAGE_MS } from '../notices';
import { inOrder } from '../pane-summary';
import type { Services } from '../services';
import { AttentionNotifier } from './notifier';

/** Tells the user of panes that need attention, and leads them there. */
export function registerAttention(services: Services, state: vscode.Memento): vscode.Disposable {
  const { backend, tabs } = services;
  return vscode.Disposable.from(
    new AttentionNotifier(services, state),
    registerCommands({
      async nextAttention() {
        const marked = (await (await backend.client()).list())
          .filter((pane) => pane.attention)
          .sort((a, b) => a.attention!.at - b.attention!.at);
        const [next] = inOrder(marked, tabs);
        if (next) await tabs.show(next.id);
        else vscode.window.setStatusBarMessage('No pane needs attention.', STATUS_MESSAGE_MS);
      },
      async dismissAttention(...args) {
        const panes = await targetPanes(services, args, () =>
          pickPane(services, 'The pane to mark as seen'),
        );
        for (const { id } of panes) await (await backend.pane(id)).dismissAttention();
      },
    }),
  );
}
