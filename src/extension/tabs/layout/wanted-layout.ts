import * as vscode from 'vscode';
import type { BackendEvent, PaneInfo } from '../../../client';
import { codeOf } from '../../../protocol/errors';
import { DisposableStore } from '../../disposables';
import { logError } from '../../notices';
import { FOLDERLESS } from '../../workspace-id';
import { isPlaced, isRestorable, tabKeyOf } from '../pane-meta';
import type { Tab, TabServices } from '../tab';
import {
  type Layout,
  emptyLayout,
  filterLayout,
  tabsOf,
  withArrangementOf,
  withTabAsIn,
} from './layout';
import {
  type PanesByKey,
  layoutFromPlaces,
  newestLayout,
  updatesToStore,
  withAllPanes,
} from './stored-layout';

/** Which panes this window is to show, and where. It shares that with the workspace's other windows. */
export class WantedLayout extends DisposableStore {
  /** Of the newest stored layout that `layout` has taken in. Undefined until `restore`. */
  private revision: number | undefined;
  /** Another window stored that layout. */
  private isFollowing = false;
  /** Tabs that were closed here, whose panes have not been closed or detached yet. */
  private readonly leaving = new Set<string>();
  /** Tabs that had no pane yet when the layout was stored. */
  private unstored: string[] = [];

  layout: Layout = emptyLayout();
  /** The ids of panes that are to get a tab, though they would not by themselves. */
  readonly requested = new Set<string>();
  /** The person has changed something here since the layout was stored. */
  isChanged = false;

  constructor(private readonly services: TabServices) {
    super();
    this.own(services.tabs.onDidRemove((tab) => this.tabRemoved(tab)));
    this.own(services.backend.onDidChange((event) => this.paneChanged(event)));
  }

  get isRestored(): boolean {
    return this.revision !== undefined;
  }

  /** The panes that belong in the layout. */
  panes(): PanesByKey {
    const { backend, tabs, workspace } = this.services;
    const panes = new Map<string, PaneInfo>();
    for (const pane of backend.panes.values()) {
      const tab = tabs.forPane(pane.id);
      const key = tab?.key ?? (panes.has(tabKeyOf(pane)) ? pane.id : tabKeyOf(pane));
      // Windows without a folder share their panes out.
      const isOurs = workspace !== FOLDERLESS || tabs.forPane(pane.parent ?? '');
      const belongs = tab
        ? isPlaced(pane, workspace)
        : this.isRestored && isOurs && isRestorable(pane, workspace) && !this.leaving.has(key);
      if (belongs || this.requested.has(pane.id)) panes.set(key, pane);
    }
    return panes;
  }

  /** Takes the stored layout whole. */
  restore(): void {
    const { workspace } = this.services;
    this.revision = 0;
    const panes = this.panes();
    const stored = newestLayout(panes, workspace);
    this.accept(stored ?? layoutFromPlaces(panes, workspace), panes);
    this.revision = stored?.revision ?? 0;
    this.isChanged = !stored;
  }

  /** Takes in what other windows and the CLI have done. */
  follow(): void {
    const { workspace } = this.services;
    const panes = this.panes();
    const stored = newestLayout(panes, workspace);
    const isNewer = stored !== undefined && stored.revision > (this.revision ?? Infinity);
    if (isNewer) {
      this.revision = stored.revision;
      this.isFollowing = true;
    }
    this.accept(isNewer ? withArrangementOf(this.layout, stored) : this.layout, panes);
  }

  /** Takes another layout, and keeps the places of the panes and the new tabs that it lacks. */
  accept(layout: Layout, panes = this.panes()): void {
    const { tabs, workspace } = this.services;
    const previous = this.layout;
    this.layout = withAllPanes(layout, panes, workspace, previous);
    for (const key of tabsOf(previous))
      if (tabs.forKey(key) && !tabsOf(this.layout).includes(key))
        this.layout = withTabAsIn(this.layout, key, previous);
  }

  /**
   * Stores the layout if the person has changed it, so that a crash loses none of it. With `isAsked`
   * they asked for the change, and may have left the window by now.
   */
  save({ isAsked } = { isAsked: false }): void {
    this.isChanged ||= isAsked;
    const { backend, tabs, workspace } = this.services;
    const client = backend.current;
    if (!client || this.revision === undefined) return;
    const panes = this.panes();
    if (!this.isChanged && !this.unstored.some((key) => panes.has(key))) return;
    this.isChanged = false;
    // What changes in a window that nobody is in follows from what was done in another, which may be
    // reloading and so have no attachments.
    const isShared = this.isFollowing || [...panes.values()].some(({ clients }) => clients > 1);
    if (isShared && !isAsked && !vscode.window.state.focused) return;
    this.isFollowing = false;
    this.layout = filterLayout(this.layout, (key) => panes.has(key) || !!tabs.forKey(key));
    this.unstored = tabsOf(this.layout).filter((key) => !panes.has(key));
    this.revision = Math.max(this.revision + 1, Date.now());
    const stored = { ...this.layout, revision: this.revision };
    for (const [id, meta] of updatesToStore(stored, panes, workspace)) {
      client
        .pane(id)
        .update({ meta })
        .catch((error: unknown) => codeOf(error) === 'PaneNotFound' || logError(error));
    }
  }

  private tabRemoved({ kind, key, pane, link }: Tab): void {
    const { tabs, workspace } = this.services;
    const staysPlaced = pane ? isPlaced(pane, workspace) : link.paneId === undefined;
    if (kind === 'shell' && staysPlaced && !tabs.forKey(key)) this.leaving.add(key);
  }

  private paneChanged(event: BackendEvent): void {
    if (!('pane' in event)) return;
    // A script's new pane gets its tab even if its program has exited by the time of the next plan.
    const { id, origin } = event.pane;
    const isNew = event.type === 'created' && origin === 'cli';
    if (isNew && [...this.panes().values()].some((pane) => pane.id === id)) this.requested.add(id);
    if (event.type !== 'closed' && isPlaced(event.pane, this.services.workspace)) return;
    this.leaving.delete(tabKeyOf(event.pane));
    this.requested.delete(id);
  }
}
