import * as vscode from 'vscode';
import type { BackendEvent, PaneInfo } from '../../client';
import { codeOf } from '../../protocol/errors';
import { Owner, until } from '../disposables';
import { logError } from '../notices';
import { isDefaultProfile } from '../settings';
import type { WindowEnvironment } from '../shell/environment';
import {
  FOLDERLESS,
  type Place,
  currentWorkspace,
  isTaskToResume,
  notesOf,
  placeOf,
  wantsTab,
} from './notes';
import { Filler } from './filler';
import { Remains } from './remains';
import { Succession } from './succession';
import type { Tab } from './tab';
import type { Tabs } from './tabs';

/** A panel that comes on screen later than this was opened by the user, who wants the focus there. */
const STARTUP_MS = 3000;

/** Gives this workspace's panes their tabs: all at the start, and later those made elsewhere. */
export class Restorer extends Owner {
  private readonly lifetime = new AbortController();
  private readonly remains: Remains;
  private readonly filler: Filler;
  private readonly succession: Succession;
  /** Each pane is considered once, so that a tab which has been closed stays closed. */
  private readonly considered = new Set<string>();
  /** Open while the editor may still ask for a terminal because it found the panel empty. */
  private filling: AbortController | undefined;
  private started = false;
  private markRestored = (): void => {};

  /** Settles once the first tabs have been asked for. */
  readonly restored = new Promise<void>((resolve) => (this.markRestored = resolve));

  constructor(
    private readonly tabs: Tabs,
    private readonly environment: WindowEnvironment,
    state: vscode.Memento,
  ) {
    super();
    this.remains = this.own(new Remains(tabs, state));
    this.filler = this.own(new Filler(state));
    this.succession = this.own(new Succession(tabs, state));
    this.own({ dispose: () => this.lifetime.abort() });
    this.own(tabs.backend.onDidChange((event) => this.follow(event)));
  }

  /** Whether a request for a terminal is the editor's own, to fill the panel. It makes only one. */
  takeFillerRequest(): boolean {
    const expected = this.filling?.signal.aborted === false;
    this.filling?.abort();
    return expected;
  }

  private follow(event: BackendEvent): void {
    if (event.type === 'created') this.adopt([event.pane]);
    if (event.type !== 'sync') return;
    if (this.started) return this.adopt(event.panes);
    this.started = true;
    for (const { id } of event.panes) this.considered.add(id);
    this.restore(event.panes).catch(logError).finally(this.markRestored);
  }

  /** Panes that another window on this workspace made, or the CLI from inside one of ours. */
  private adopt(panes: PaneInfo[]): void {
    const own = [...this.tabs.all].map((tab) => tab.nonce);
    for (const pane of panes) {
      if (this.considered.has(pane.id)) continue;
      this.considered.add(pane.id);
      if (!wantsTab(pane) || own.includes(notesOf(pane).nonce ?? '')) continue;
      if (currentWorkspace() === FOLDERLESS && !this.tabs.forPane(pane.parent ?? '')) continue;
      this.place(pane, { order: this.tabs.layout.nextOrder(), ...placeOf(pane) });
    }
  }

  private async restore(found: PaneInfo[]): Promise<void> {
    const all = await this.succession.inherit(found);
    const panes = await this.unclaimed(all.filter((pane) => wantsTab(pane)));
    const covered = vscode.window.visibleTextEditors;
    const tabs = panes
      .map((pane) => ({ pane, place: { order: pane.createdAt, ...placeOf(pane) } }))
      .sort((a, b) => a.place.order - b.place.order)
      .map(({ pane, place }) => this.place(pane, place));
    const inPanel = tabs.filter((tab) => tab.place.column === undefined);
    if (inPanel.length > 0 || all.some(isTaskToResume)) this.expectFiller();
    const { layout } = this.tabs;
    const front = inPanel.find((tab) => tab.place.front);
    layout.awaitedFront = front;
    if (front) for (const tab of inPanel) tab.pty.passing = !layout.groupOf(front).includes(tab);
    this.removeFiller(front ?? inPanel[0]).catch(logError);
    this.finish(tabs, covered).catch((error: unknown) => {
      if (!this.lifetime.signal.aborted) logError(error);
    });
  }

  private place(pane: PaneInfo, place: Place): Tab {
    const { group, column } = place;
    const neighbour = [...this.tabs.all].findLast((tab) => group && tab.place.group === group);
    const location =
      column !== undefined
        ? { viewColumn: column, preserveFocus: true }
        : neighbour?.terminal
          ? { parentTerminal: neighbour.terminal }
          : vscode.TerminalLocation.Panel;
    return this.tabs.open(pane, place, { location, restored: true });
  }

  private async finish(tabs: Tab[], covered: readonly vscode.TextEditor[]): Promise<void> {
    const settled = (tab: Tab): boolean => tab.isOpen || !this.tabs.all.has(tab);
    await until(() => tabs.every(settled), [this.tabs.onDidChange], this.lifetime.signal);
    // Only now, since the editor closes a panel that loses its last terminal.
    this.remains.clear();
    this.arrangeEditorArea(tabs, covered);
    await this.activateInPanel();
  }

  /** The editor starts built-in terminals in turn, so one that runs to its end is behind the filler. */
  private expectFiller(): void {
    this.filling = new AbortController();
    void this.environment.discover().then(() => this.filling?.abort());
  }

  /** While Everpane is the default profile, the profile's provider declines to make it instead. */
  private async removeFiller(front: Tab | undefined): Promise<void> {
    if (!front || !this.filling || isDefaultProfile()) return;
    if (await this.filler.remove(this.filling.signal)) front.terminal?.show(true);
  }

  /** Opening a terminal in the editor area puts it in front of whatever was there. */
  private arrangeEditorArea(tabs: Tab[], covered: readonly vscode.TextEditor[]): void {
    for (const column of new Set(tabs.flatMap((tab) => tab.place.column ?? []))) {
      const front = tabs.find(({ place }) => place.column === column && place.front);
      const editor = covered.find(({ viewColumn }) => Number(viewColumn) === column);
      if (front) front.terminal?.show(true);
      else if (editor) void vscode.window.showTextDocument(editor.document, column, true);
    }
  }

  /** Making a terminal the active one also opens the panel, so it waits until that is open. */
  private async activateInPanel(): Promise<void> {
    const { layout, all } = this.tabs;
    const front = layout.awaitedFront;
    if (!front) return;
    const deadline = Date.now() + STARTUP_MS;
    const onScreen = (): boolean =>
      [...all].some((tab) => tab.place.column === undefined && tab.pty.isShown);
    await until(onScreen, [this.tabs.onDidChange], this.lifetime.signal);
    layout.awaitedFront = undefined;
    const early = Date.now() < deadline;
    // Beside other terminals, a tab that comes on screen later has been picked by the user.
    const picked =
      !early &&
      vscode.window.terminals.some(
        ({ creationOptions: options }) => !('hideFromUser' in options && options.hideFromUser),
      );
    if (picked || !all.has(front) || [...all].some((tab) => tab.wasAskedFor))
      this.tabs.claimActive();
    else if (this.tabs.active !== front) front.terminal?.show(early);
  }

  /** Windows without a folder share their panes out: each takes those that no other shows. */
  private async unclaimed(panes: PaneInfo[]): Promise<PaneInfo[]> {
    if (currentWorkspace() !== FOLDERLESS) return panes;
    const free = await Promise.all(
      panes.map(async ({ id }) => {
        try {
          const pane = await this.tabs.backend.pane(id);
          (await pane.attach({ exclusive: true, defer: true })).detach();
          return true;
        } catch (error) {
          return codeOf(error) !== 'PaneShown';
        }
      }),
    );
    return panes.filter((_, index) => free[index]);
  }
}
