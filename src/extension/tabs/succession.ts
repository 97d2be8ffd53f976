import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { Owner } from '../disposables';
import { logError } from '../notices';
import { FOLDERLESS, currentWorkspace, placeKey, placeOf } from './notes';
import type { Tabs } from './tabs';

const KEY = 'workspace';

/**
 * Adding a folder to a window, or saving its workspace, makes it another workspace, which gets the
 * tabs too. The desktop editor stops this host first, and gives the next one its state. In a browser
 * the state is lost, but this host sees the new workspace just before the page is loaded again.
 */
export class Succession extends Owner {
  private workspace = currentWorkspace();

  constructor(
    private readonly tabs: Tabs,
    private readonly state: vscode.Memento,
  ) {
    super();
    const { workspace, window } = vscode;
    // With the same folders there is no event, but the page closes its terminals as it goes.
    this.on([workspace.onDidChangeWorkspaceFolders, window.onDidCloseTerminal], () => {
      const before = this.workspace;
      this.workspace = currentWorkspace();
      this.carryOver(before, [...tabs.backend.panes.values()]).catch(logError);
    });
  }

  /** Gives the panes as they are once this workspace has those of the one that it was. */
  inherit(panes: PaneInfo[]): Promise<PaneInfo[]> {
    const before = this.state.get(KEY, this.workspace);
    void this.state.update(KEY, this.workspace);
    return this.carryOver(before, panes);
  }

  private async carryOver(before: string, panes: PaneInfo[]): Promise<PaneInfo[]> {
    const client = this.tabs.backend.current;
    if (before === this.workspace || !client) return panes;
    return Promise.all(
      panes.map(async (pane) => {
        const place = placeOf(pane, before);
        const anotherWindows =
          before === FOLDERLESS && pane.clients > 0 && !this.tabs.forPane(pane.id);
        if (!place || place.detached || anotherWindows) return pane;
        return client.pane(pane.id).update({ meta: { [placeKey()]: place } });
      }),
    );
  }
}
