import type { BackendEvent, PaneInfo } from '../../client';
import { DisposableStore } from '../disposables';
import { logError } from '../notices';
import { FOLDERLESS } from '../workspace-id';
import { isPlaced, isRestorable, tabMetaOf, taskKeyOf } from './pane-meta';
import { replaceTab } from './replace-tab';
import type { TabServices } from './services';
import { ShellTab } from './shell-tab';
import type { Tab } from './tab';
import type { WindowLayout } from './window-layout';

/** Keeps the tabs in step with what other windows and the CLI do to this workspace's panes. */
export class PaneFollower extends DisposableStore {
  /** Only a change opens or closes a tab, so that one which has just been closed stays closed. */
  private readonly lastSeen = new Map<string, { isPlaced: boolean; wantsTab: boolean }>();
  private holds = 0;
  private isReplacing = false;

  /** There while tabs are being replaced, which ends by bringing back the terminal that was active. */
  replacing: Promise<void> | undefined;

  constructor(
    private readonly services: TabServices,
    private readonly layout: WindowLayout,
    alreadyRestored: PaneInfo[],
  ) {
    super();
    const { backend, tabs } = services;
    for (const pane of alreadyRestored) this.remember(pane);
    this.own(backend.onDidChange((event) => this.receive(event)));
    this.on([tabs.onDidChange], () => this.updateLooks());
    for (const { id } of alreadyRestored) if (!backend.panes.has(id)) this.forget(id);
    this.catchUp();
  }

  /** Follows nothing while this window gets a pane that it will give a tab itself. */
  async holdDuring<Result>(work: () => Promise<Result>): Promise<Result> {
    this.holds++;
    try {
      return await work();
    } finally {
      this.holds--;
      this.catchUp();
    }
  }

  private catchUp(): void {
    this.receive({ type: 'sync', panes: [...this.services.backend.panes.values()] });
  }

  private receive(event: BackendEvent): void {
    if (event.type === 'sync') for (const pane of event.panes) this.follow(pane);
    else if (event.type === 'closed') this.forget(event.pane.id);
    else if ('pane' in event) this.follow(event.pane);
    this.updateLooks();
  }

  private remember(pane: PaneInfo): void {
    const { workspace } = this.services;
    const wantsTab = isRestorable(pane, workspace) && !taskKeyOf(pane);
    this.lastSeen.set(pane.id, { isPlaced: isPlaced(pane, workspace), wantsTab });
  }

  private follow(pane: PaneInfo): void {
    if (this.holds > 0) return;
    const { tabs } = this.services;
    const before = this.lastSeen.get(pane.id);
    this.remember(pane);
    const now = this.lastSeen.get(pane.id)!;
    const tab = tabs.forPane(pane.id);
    if (tab && before?.isPlaced && !now.isPlaced) this.unsaved(() => tabs.close(tab));
    else if (now.wantsTab && !before?.wantsTab) this.adopt(pane, tab);
  }

  private adopt(pane: PaneInfo, existing: Tab | undefined): void {
    const { tabs, workspace } = this.services;
    // A finished task's terminal cannot show the shell that its pane has been revived with.
    if (existing?.link.state.kind === 'closed') tabs.delete(existing);
    else if (existing) return;
    // The event for a pane that this window has just made can come before the pane's id does.
    const { nonce } = tabMetaOf(pane);
    if (nonce && [...tabs].some(({ meta }) => meta.nonce === nonce)) return;
    if (workspace === FOLDERLESS && !tabs.forPane(pane.parent ?? '')) return;
    this.unsaved(() => this.layout.opener.openGroup([ShellTab.forPane(this.services, pane, true)]));
  }

  private forget(paneId: string): void {
    const { tabs } = this.services;
    const tab = tabs.forPane(paneId);
    this.lastSeen.delete(paneId);
    // A tab that is showing its pane closes by itself, with the exit status if there is one.
    if (!tab || ['live', 'ending'].includes(tab.link.state.kind)) return;
    if (tab.kind === 'shell') tabs.close(tab);
    else if (tab.link.state.kind === 'closed') tabs.delete(tab);
  }

  private unsaved(change: () => void): void {
    this.layout.saver.pause();
    change();
    this.layout.saver.resume();
  }

  /** Gives one tab at a time its pane's icon and colour. */
  private updateLooks(): void {
    const { tracker, saver, watcher } = this.layout;
    if (this.isReplacing) return;
    // Replacing a tab in the panel opens the panel, so it waits until the panel has been open.
    const inPanel = tracker.layout.panel.flat();
    const candidates = [
      ...tracker.layout.editors.map(({ tab }) => tab),
      ...(inPanel.some((tab) => tab.isDrawn) ? inPanel : []),
    ];
    const tab = candidates.find(hasOldLook);
    if (!tab?.pane) return;
    this.isReplacing = true;
    saver.pause();
    this.replacing = watcher
      .ignoreDuring(replaceTab(this.services, this.layout, tab, tab.pane))
      .catch(logError)
      .finally(() => {
        saver.resume();
        this.isReplacing = false;
        this.replacing = undefined;
        this.updateLooks();
        return this.replacing;
      });
  }
}

function hasOldLook({ kind, pane, meta, link }: Tab): boolean {
  if (kind !== 'shell' || !pane || !link.screen) return false;
  if (pane.meta.icon === meta.icon && pane.meta.color === meta.color) return false;
  const { icon, color } = tabMetaOf(pane);
  return icon !== meta.icon || color !== meta.color;
}
