import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { plain } from '../notices';
import { inOrder, summarize } from '../pane-summary';
import type { PaneTabs, Services } from '../services';

/** Lets the user choose among all panes, shown as the Panes view shows them. */
export async function pickPane(
  { backend, tabs }: Services,
  placeHolder: string,
  isOffered?: (pane: PaneInfo) => boolean,
): Promise<PaneInfo | undefined> {
  const panes = (await (await backend.client()).list()).filter(isOffered ?? Boolean);
  if (panes.length === 0) {
    void vscode.window.showInformationMessage(
      isOffered
        ? 'No pane is running a program.'
        : 'There are no panes. Run "Everpane: New Terminal".',
    );
    return undefined;
  }
  const options = { placeHolder, matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(paneItems(panes, tabs), options))?.pane;
}

export function paneItems(
  panes: PaneInfo[],
  tabs: PaneTabs,
): (vscode.QuickPickItem & { pane: PaneInfo })[] {
  return inOrder(panes, tabs).map((pane) => {
    const { label, brief, directory, wish, icon } = summarize(pane, tabs);
    const detail = [directory, wish].filter(Boolean).join(' · ');
    return {
      pane,
      iconPath: icon,
      label: plain(label),
      description: plain(brief),
      detail: plain(detail),
    };
  });
}
