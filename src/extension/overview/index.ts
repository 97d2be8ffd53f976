import * as vscode from 'vscode';
import { pickPane } from '../commands/pick-pane';
import { registerCommands } from '../commands/register';
import { targetPanes } from '../commands/target';
import type { Tabs } from '../tabs/tabs';
import { AttentionNotices } from './attention';
import { PanesView } from './panes-view';
import { StatusItem } from './status-item';

/** What every pane is doing: the view, the status bar item, and word of those that need attention. */
export function registerOverview(tabs: Tabs, state: vscode.Memento): vscode.Disposable {
  const attention = new AttentionNotices(tabs, state);
  return vscode.Disposable.from(
    attention,
    new PanesView(tabs),
    new StatusItem(tabs),
    registerCommands({
      nextAttention: () => attention.showNext(),
      async dismissAttention(...args) {
        const panes = await targetPanes(tabs, args, () =>
          pickPane(tabs, 'The pane to mark as seen'),
        );
        for (const { id } of panes) await (await tabs.backend.pane(id)).dismissAttention();
      },
    }),
  );
}
