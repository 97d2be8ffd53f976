import * as vscode from 'vscode';
import { plain } from '../notices';
import { everpaneSettings, terminalSettings } from '../settings';
import { labelOf } from './label';
import type { Tab } from './tab';
import type { Tabs } from './tabs';

/** What closing a tab by hand does to its pane. The tab has gone by now, and cannot be held back. */
export async function afterUserClosed(tabs: Tabs, tab: Tab): Promise<void> {
  const id = await tab.pty.settledPaneId();
  if (!id) return;
  const handle = await tabs.backend.pane(id);
  const pane = await handle.info();
  if (pane.state !== 'running') return handle.close();
  if (everpaneSettings().get('onTabClose') === 'detach') return tabs.detach(id);

  const area = tab.place.column === undefined ? 'panel' : 'editor';
  const confirm = terminalSettings().get<string>('confirmOnKill', '');
  if (!pane.busy || ![area, 'always'].includes(confirm)) return handle.close();

  await tabs.detach(id);
  const job = pane.commandLine ?? pane.foreground ?? labelOf(pane);
  const choice = await vscode.window.showWarningMessage(
    plain(`"${job}" is still running in the pane whose tab you closed.`),
    'Terminate',
    'Reopen',
    'Keep Running',
  );
  if (choice === 'Terminate') await (await tabs.backend.pane(id)).close();
  if (choice === 'Reopen') await tabs.show(id);
}
