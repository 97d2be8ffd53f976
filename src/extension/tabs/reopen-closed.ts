import * as vscode from 'vscode';
import { groupOf } from './layout/layout';
import { planEditorArea } from './restore/plan';
import { type Place, placeOf } from './pane-meta';
import type { TabServices } from './services';
import { ShellTab } from './shell-tab';
import type { Tab } from './tab';
import type { WindowLayout } from './window-layout';

/**
 * Brings back this workspace's most recently closed pane, with a new shell, where its tab was. Gives
 * its id, or nothing if there is none.
 */
export async function reopenClosed(
  services: TabServices,
  { tracker, opener, executor }: WindowLayout,
): Promise<string | undefined> {
  const { backend, workspace } = services;
  const pane = await (await backend.client()).reopen({ workspace });
  if (!pane) {
    void vscode.window.showInformationMessage('No pane has been closed in the last ten minutes.');
    return undefined;
  }
  const place = placeOf(pane, workspace) ?? {};
  const tab = ShellTab.forReopenedPane(services, pane);
  const { column, index = Infinity } = place;
  if (column === undefined) {
    const neighbour = formerNeighbour(place);
    if (neighbour) await opener.openBeside(tab, neighbour);
    else opener.openGroup([tab]);
    // The neighbour may have been given the focus, and would get the keys until this tab has it.
    tab.terminal?.show();
    return pane.id;
  }

  const columns = executor.readColumns();
  const others = tracker.layout.editors.flatMap((slot) => {
    const id = slot.tab.link.paneId;
    if (!id || slot.column !== column) return [];
    return { tab: id, column, index: slot.index + Number(slot.index >= index), front: false };
  });
  const editors = [...others, { tab: pane.id, column, index, front: true }];
  editors.sort((a, b) => a.index - b.index);
  executor.begin();
  await opener.openInColumn(tab, column);
  await executor.run(planEditorArea({ editors }, columns));
  return pane.id;

  /** A split's group is named for its first pane, and the tabs after a closed one have moved up by one. */
  function formerNeighbour({ group, order = 0 }: Place): Tab | undefined {
    if (group === undefined) return undefined;
    const inPanel = tracker.layout.panel.flat();
    const members = groupOf(tracker.layout, services.tabs.forPane(group));
    if (members.length === 0) return inPanel[order];
    return members.find((member) => member === inPanel[order - 1]) ?? members.at(-1);
  }
}
