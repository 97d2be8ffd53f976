import * as vscode from 'vscode';
import { DisposableStore, until } from '../../disposables';
import { groupOf } from '../layout/layout';
import type { LayoutTracker } from '../layout/layout-tracker';
import type { TabServices } from '../services';
import { ShellTab } from '../shell-tab';
import type { Tab } from '../tab';
import type { TabOpener } from '../tab-opener';
import { editorCaughtUp, untilEditor } from '../wait';
import type { DeadTerminalCloser } from './dead-terminal-closer';
import { type EditorColumn, type Step, planMoves } from './plan';

/** The editor has a command to focus each of its first eight groups. */
const ORDINALS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** Carries out the steps of a plan in the editor. */
export class StepExecutor extends DisposableStore {
  private readonly lifetime = new AbortController();
  /** The person has typed or clicked in a file since `begin`, so the focus stays there. */
  private personActed = false;

  constructor(
    private readonly services: TabServices,
    private readonly tracker: LayoutTracker,
    private readonly opener: TabOpener,
    private readonly deadTerminals: DeadTerminalCloser,
  ) {
    super();
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    this.own({ dispose: () => this.lifetime.abort() });
    this.own(
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
        this.personActed ||= kind === Keyboard || kind === Mouse;
      }),
    );
  }

  /** What a plan needs to know of the editor area as it is now. */
  readColumns(): EditorColumn[] {
    const isOther = (tab: vscode.Tab): boolean =>
      !this.tracker.tabAt(tab) && !this.deadTerminals.isSuspect(tab);
    return vscode.window.tabGroups.all.map(({ viewColumn, tabs, isActive }) => {
      const others = tabs.filter(isOther);
      const front = others.findIndex((tab) => tab.isActive);
      return {
        column: viewColumn,
        others: others.length,
        front: front < 0 ? undefined : front,
        isActive,
      };
    });
  }

  async run(steps: Step[]): Promise<void> {
    for (const step of steps) await this.perform(step);
  }

  /** Forgets what the person did before now. */
  begin(): void {
    this.personActed = false;
  }

  private async perform(step: Step): Promise<void> {
    const { tabs } = this.services;
    switch (step.type) {
      case 'openInColumn':
        for (const tab of this.makeTabs([step.pane]))
          await this.opener.openInColumn(tab, step.column);
        return;
      case 'openInPanel':
        return this.openInPanel(step.groups, step.standby);
      case 'closeDeadTerminals':
        await this.opener.untilOpen(this.tracker.layout.panel.flat());
        return this.deadTerminals.close();
      case 'arrangeColumn':
        return this.arrangeColumn(step.column, step.order);
      case 'showInColumn':
        return this.showInColumn(step.column, step.index);
      case 'activateColumn':
        return this.personActed ? undefined : this.activateColumn(step.column);
      case 'showInPanel':
        return this.showInPanel(tabs.forPane(step.pane));
      case 'activate':
        return this.activate(tabs.forPane(step.pane), step.focus && !this.personActed);
    }
  }

  /** Leaves out a pane that has been closed, or has got a tab, since the plan was made. */
  private makeTabs(paneIds: string[]): ShellTab[] {
    const { backend, tabs } = this.services;
    return paneIds.flatMap((id) => {
      const pane = backend.panes.get(id);
      return pane && !tabs.forPane(id) ? ShellTab.forPane(this.services, pane, true) : [];
    });
  }

  /** It does not wait, so that the active tab is shown before the editor draws any other. */
  private openInPanel(groups: string[][], standby: string[]): void {
    const made = groups.map((group) => this.makeTabs(group));
    for (const { link } of made.flat()) if (standby.includes(link.paneId!)) link.standby = {};
    for (const group of made) this.opener.openGroup(group);
  }

  /** The editor can only move the active tab of the active group. */
  private async arrangeColumn(column: number, order: (string | null)[]): Promise<void> {
    const { tabs } = this.services;
    const current = groupAt(column)?.tabs.map(
      (tab) => this.tracker.tabAt(tab)?.link.paneId ?? null,
    );
    for (const [pane, index] of planMoves(current ?? [], order)) {
      const tab = tabs.forPane(pane);
      if (!tab || this.personActed) continue;
      tab.terminal?.show();
      const isCurrent = (): boolean => {
        const { activeTab } = vscode.window.tabGroups.activeTabGroup;
        return activeTab !== undefined && this.tracker.tabAt(activeTab) === tab;
      };
      await untilEditor(tabs, isCurrent);
      const move = { to: 'position', by: 'tab', value: index + 1 };
      if (isCurrent()) await vscode.commands.executeCommand('moveActiveEditor', move);
    }
  }

  private async showInColumn(column: number, index: number): Promise<void> {
    const wanted = (): vscode.Tab | undefined => groupAt(column)?.tabs[index];
    const editorTab = wanted();
    if (!editorTab || editorTab.isActive) return;
    const terminal = this.tracker.tabAt(editorTab)?.terminal;
    if (terminal) {
      terminal.show(true);
    } else {
      await this.activateColumn(column);
      await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', index);
    }
    await untilEditor(this.services.tabs, () => wanted()?.isActive ?? true);
  }

  private async activateColumn(column: number): Promise<void> {
    const ordinal = ORDINALS[column - 1];
    if (ordinal && groupAt(column)?.isActive === false)
      await vscode.commands.executeCommand(`workbench.action.focus${ordinal}EditorGroup`);
  }

  private async activate(tab: Tab | undefined, focus: boolean): Promise<void> {
    const { tabs } = this.services;
    if (!tab?.terminal) return;
    // Each split becomes its group's active terminal as it opens.
    const group = groupOf(this.tracker.layout, tab);
    if (group.length > 1) await this.opener.untilOpen(group);
    tab.terminal.show(!focus);
    await editorCaughtUp();
    const hasFocus = (): boolean => tab.hasFocus || !vscode.window.state.focused;
    if (focus) await untilEditor(tabs, () => (tabs.active === tab && hasFocus()) || !tabs.has(tab));
  }

  /**
   * No command makes a terminal the panel's active one without opening the panel, and no API says
   * whether that is open (mainThreadTerminalService.ts, `$show`). A drawn terminal proves that it is.
   */
  private async showInPanel(front: Tab | undefined): Promise<void> {
    const { tabs } = this.services;
    if (!front) return;
    const inPanel = (): Tab[] => this.tracker.layout.panel.flat();
    await untilEditor(tabs, () => inPanel().every(({ link }) => link.state.kind !== 'opening'));
    await Promise.all(inPanel().map(async ({ link }) => link.screen?.refresh()));
    if (!inPanel().some((tab) => tab.isDrawn)) return this.showWhenPanelOpens(front);
    front.terminal?.show(true);
    await editorCaughtUp();
    this.tracker.assumeInFront(front);
  }

  /** Meanwhile the editor takes the panel's first terminal for its active one. */
  private showWhenPanelOpens(front: Tab): void {
    const { tabs } = this.services;
    const { tracker } = this;
    const firstGroup = tracker.layout.panel[0] ?? [];
    tracker.assumeInFront(front);
    if (groupOf(tracker.layout, front).length === 1 && firstGroup.includes(front)) return;
    for (const { link } of firstGroup)
      if (link !== front.link) link.standby = { keysTo: front.link };
    const isDecided = (): boolean =>
      !tabs.has(front) || tracker.layout.panel.flat().some((tab) => tab.isDrawn);
    until(isDecided, [tabs.onDidChange], this.lifetime.signal).then(
      () => {
        // A tab that the person asked for has been claimed, and is on standby no longer.
        const isUnchosen = firstGroup.some(({ isDrawn, link }) => isDrawn && link.standby);
        const hadFocus = firstGroup.some((tab) => tab.hasFocus);
        if (isUnchosen && tabs.has(front)) front.terminal?.show(!hadFocus);
        else for (const { link } of firstGroup) if (link.standby) link.standby = {};
      },
      () => {},
    );
  }
}

function groupAt(column: number): vscode.TabGroup | undefined {
  return vscode.window.tabGroups.all.find(({ viewColumn }) => Number(viewColumn) === column);
}
