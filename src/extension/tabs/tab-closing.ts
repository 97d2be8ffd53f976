import * as vscode from 'vscode';
import { plain } from '../notices';
import type { PaneTabs } from '../pane-tabs';
import { everpaneSettings, terminalSettings } from '../settings';
import type { TabServices } from './services';

/**
 * What closing a tab by hand does to its pane. The tab has gone by now: `confirmOnKill` never asks for
 * a Pseudoterminal, which has no child processes (terminalService.ts, `safeDisposeTerminal`).
 */
export async function afterUserClosed(
  { backend }: TabServices,
  tabs: PaneTabs,
  paneId: string,
  area: 'panel' | 'editor',
): Promise<void> {
  if (everpaneSettings().get('onTabClose') === 'detach') return tabs.detach(paneId);
  const close = async (): Promise<void> => (await backend.pane(paneId)).close({ reopenable: true });
  const pane = await (await backend.pane(paneId)).info();
  const confirm = terminalSettings().get<string>('confirmOnKill', '');
  if (!pane.busy || ![area, 'always'].includes(confirm)) return close();

  await tabs.detach(paneId);
  const job = pane.commandLine ?? pane.foreground ?? tabs.labelOf(pane);
  const choice = await vscode.window.showWarningMessage(
    plain(`"${job}" is still running in the pane whose tab you closed.`),
    'Terminate',
    'Reopen',
    'Keep Running',
  );
  if (choice === 'Terminate') await close();
  if (choice === 'Reopen') await tabs.show(paneId);
}
