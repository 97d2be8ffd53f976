import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { mapLayout } from './layout/layout';
import { planActive, planEditorArea } from './restore/plan';
import type { TabServices } from './services';
import { ShellTab } from './shell-tab';
import type { Tab } from './tab';
import { untilEditor } from './wait';
import type { WindowLayout } from './window-layout';

/**
 * Gives a pane a new terminal in its old one's place, and leaves all else as it was. That is the only
 * way to change an icon or a colour: the editor's commands for them take no value (terminalActions.ts).
 */
export async function replaceTab(
  services: TabServices,
  { tracker, opener, executor }: WindowLayout,
  old: Tab,
  pane: PaneInfo,
): Promise<void> {
  const { tabs } = services;
  const layout = mapLayout(tracker.layout, ({ link }) => link.paneId);
  const columns = executor.readColumns();
  const otherActive = tabs.active ? undefined : vscode.window.activeTerminal;
  const column = tracker.layout.editors.find((slot) => slot.tab === old)?.column;
  executor.begin();

  const tab = ShellTab.forPane(services, pane, false);
  // Until the old terminal has gone, the new one has only a share of its room.
  tab.link.standby = {};
  old.link.close();
  if (column === undefined) await opener.openBeside(tab, old);
  else await opener.openInColumn(tab, column);
  tabs.close(old);
  await untilEditor(tabs, () => old.terminal?.exitStatus);

  await executor.run([...planEditorArea(layout, columns), ...planActive(layout)]);
  otherActive?.show(true);
  tab.link.claim();
}
