import * as vscode from 'vscode';
import type { PaneInfo } from '../../../client';
import { DisposableStore } from '../../disposables';
import { logError } from '../../notices';
import { FOLDERLESS, currentWorkspace } from '../../workspace-id';
import { placeKey, placeOf } from '../pane-meta';
import type { TabServices } from '../services';

const KEY = 'workspace';

/** Holds the tabs while a window passes from one workspace to the next. */
const IN_TRANSIT = 'everpane:in-transit';

/**
 * Adding a folder to a window, or saving its workspace, makes it another workspace, which gets the
 * tabs too. The desktop editor stops this host first, and gives the next one its state. In a browser
 * the state is lost. There this host sees the change, though not the new URI, just before it ends.
 */
export class WorkspaceHandover extends DisposableStore {
  constructor(
    private readonly services: TabServices,
    private readonly state: vscode.Memento,
  ) {
    super();
    const { backend, workspace } = services;
    // With the same folders there is no event, but the page closes its terminals as it goes.
    this.on(
      [vscode.workspace.onDidChangeWorkspaceFolders, vscode.window.onDidCloseTerminal],
      () => {
        if (currentWorkspace() === workspace) return;
        this.dispose();
        this.copyPlaces([...backend.panes.values()], workspace, IN_TRANSIT).catch(logError);
      },
    );
  }

  /** Gives the panes as they are once this workspace has those of the one that the window had before. */
  async inherit(panes: PaneInfo[]): Promise<PaneInfo[]> {
    const { workspace } = this.services;
    const before = this.state.get(KEY, workspace);
    void this.state.update(KEY, workspace);
    if (!vscode.workspace.workspaceFile) return panes;
    return this.copyPlaces(panes, before === workspace ? IN_TRANSIT : before, workspace);
  }

  private copyPlaces(panes: PaneInfo[], from: string, to: string): Promise<PaneInfo[]> {
    const { backend, tabs } = this.services;
    return Promise.all(
      panes.map(async (pane) => {
        const place = placeOf(pane, from);
        const isAnotherWindows = from === FOLDERLESS && pane.clients > 0 && !tabs.forPane(pane.id);
        if (!place || place.detached || isAnotherWindows) return pane;
        const meta = { [placeKey(IN_TRANSIT)]: null, [placeKey(to)]: place };
        return (await backend.pane(pane.id)).update({ meta });
      }),
    );
  }
}
