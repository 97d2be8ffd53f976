import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { Owner } from '../disposables';
import { logError } from '../notices';
import { FOLDERLESS, currentWorkspace, placeKey, placeOf } from './notes';
import type { Tabs } from './tabs';

const KEY = 'workspace';

/** Holds the tabs while a window passes from one workspace to the next. */
const IN_TRANSIT = 'everpane:in-transit';

/**
 * Adding a folder to a window, or saving its workspace, makes it another workspace, which gets the
 * tabs too. The desktop editor stops this host first, and gives the next one its state. In a browser
 * the state is lost. There this host sees the change, though not the new URI, just before it ends.
 */
export class Succession extends Owner {
  private readonly workspace = currentWorkspace();

  constructor(
    private readonly tabs: Tabs,
    private readonly state: vscode.Memento,
  ) {
    super();
    const { workspace, window } = vscode;
    // With the same folders there is no event, but the page closes its terminals as it goes.
    this.on([workspace.onDidChangeWorkspaceFolders, window.onDidCloseTerminal], () => {
      if (currentWorkspace() === this.workspace) return;
      this.dispose();
      this.carry([...tabs.backend.panes.values()], this.workspace, IN_TRANSIT).catch(logError);
    });
  }

  /** Gives the panes as they are once this workspace has those of the one that it was. */
  async inherit(panes: PaneInfo[]): Promise<PaneInfo[]> {
    const before = this.state.get(KEY, this.workspace);
    void this.state.update(KEY, this.workspace);
    if (!vscode.workspace.workspaceFile) return panes;
    return this.carry(panes, before === this.workspace ? IN_TRANSIT : before, this.workspace);
  }

  private carry(panes: PaneInfo[], from: string, to: string): Promise<PaneInfo[]> {
    return Promise.all(
      panes.map(async (pane) => {
        const place = placeOf(pane, from);
        const anotherWindows =
          from === FOLDERLESS && pane.clients > 0 && !this.tabs.forPane(pane.id);
        if (!place || place.detached || anotherWindows) return pane;
        const meta = { [placeKey(IN_TRANSIT)]: null, [placeKey(to)]: place };
        return (await this.tabs.backend.pane(pane.id)).update({ meta });
      }),
    );
  }
}
