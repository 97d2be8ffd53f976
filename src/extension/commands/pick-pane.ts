import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { describeExit } from '../../protocol/signals';
import { plain } from '../notices';
import { labelOf } from '../tabs/label';
import { currentWorkspace } from '../tabs/notes';
import type { Tabs } from '../tabs/tabs';

/** Lets the user choose among all panes, this workspace's first. */
export async function pickPane(tabs: Tabs, placeHolder: string): Promise<PaneInfo | undefined> {
  const panes = await (await tabs.backend.client()).list();
  if (panes.length === 0) {
    void vscode.window.showInformationMessage('There are no panes. Run "Everpane: New Terminal".');
    return undefined;
  }
  const here = (pane: PaneInfo): number => Number(pane.workspace === currentWorkspace());
  const items = panes
    .sort((a, b) => here(b) - here(a))
    .map((pane) => ({
      pane,
      label: plain(labelOf(pane)),
      description: describeState(pane, tabs),
      detail: plain(pane.cwd),
    }));
  const options = { placeHolder, matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(items, options))?.pane;
}

function describeState(pane: PaneInfo, tabs: Tabs): string {
  if (pane.state === 'exited') return describeExit(pane);
  if (pane.state === 'lost') return 'lost';
  if (tabs.forPane(pane.id)) return 'open here';
  return pane.clients > 0 ? 'open elsewhere' : 'detached';
}
