import * as vscode from 'vscode';
import { DisposableStore, until } from '../../disposables';
import { DeadTerminalCloser } from '../restore/dead-terminal-closer';
import type { ShellTab } from '../shell-tab';
import type { Tab, TabSet } from '../tab';
import { editorCaughtUp, untilEditor } from '../wait';
import type { FileActivity } from './file-activity';
import { groupOf } from './layout';
import type { LayoutTracker } from './layout-tracker';
import { type EditorColumn, type Step, planMoves } from './plan';
import { TabOpener } from './tab-opener';

/** The editor has a command to focus each of its first eight groups. */
const ORDINALS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** How long a terminal that has started may take to report the focus that it was given. */
const FOCUS_MS = 1500;

/** Makes the tab for a key, or nothing if its pane has gone since the plan was made. */
type TabMaker = (key: string) => ShellTab | undefined;

/** Carries out the steps of a plan in the editor. */
export class StepExecutor extends DisposableStore {
  readonly opener: TabOpener;
  readonly deadTerminals: DeadTerminalCloser;

  constructor(
    private readonly tabs: TabSet,
    private readonly tracker: LayoutTracker,
    private readonly files: FileActivity,
    state: vscode.Memento,
  ) {
    super();
    this.opener = this.own(new TabOpener(tabs, tracker));
    this.deadTerminals = this.own(new DeadTerminalCloser(tabs, state));
  }

  /** What a plan needs to know of the editor area as it is now. */
  readColumns(): EditorColumn[] {
    return vscode.window.tabGroups.all.map((group) => {
      const others = this.otherEditors(group);
      const front = others.findIndex((tab) => tab.isActive);
      return {
        column: group.viewColumn,
        others: others.length,
        front: front < 0 ? undefined : front,
        isActive: group.isActive,
      };
    });
  }

  /**
   * Gives false if the editor shows something else than the step was meant to leave: it did not do
   * as it was asked, or the person chose another terminal meanwhile.
   */
  async perform(step: Step, make: TabMaker): Promise<boolean> {
    const { tabs, opener } = this;
    switch (step.type) {
      case 'openInColumn':
        return this.replacing([step.tab], make, ([tab]) => opener.openInColumn(tab!, step.column));
      case 'openInPanel':
        return this.replacing(step.groups.flat(), make, (made) => {
          for (const { key, link } of made) if (step.standby.includes(key)) link.standby = {};
          for (const group of step.groups)
            opener.openGroup(made.filter(({ key }) => group.includes(key)));
          return Promise.resolve(true);
        });
      case 'split':
        return this.split(step.tab, tabs.forKey(step.beside), make);
      case 'close':
        return this.close(step.tabs.flatMap((key) => tabs.forKey(key) ?? []));
      case 'closeDeadTerminals':
        await opener.untilOpen([...tabs]);
        await this.deadTerminals.close();
        return true;
      case 'arrangeColumn':
        return this.arrangeColumn(step.column, step.order);
      case 'showInColumn':
        return this.showInColumn(step.column, step.editor);
      case 'activateColumn':
        await activateColumn(step.column);
        return true;
      case 'showInPanel':
        return this.showInPanel(tabs.forKey(step.tab));
      case 'activate':
        return this.activate(tabs.forKey(step.tab), step.focus);
    }
  }

  /** Returns once the editor has opened every tab, and has sent the events of all steps so far. */
  async finish(): Promise<void> {
    await this.opener.untilOpen([...this.tabs]);
    await editorCaughtUp();
  }

  /**
   * No API says whether the panel is open (mainThreadTerminalService.ts), but its front terminals
   * are drawn if it is.
   */
  async isPanelOpen(): Promise<boolean> {
    const inPanel = (): Tab[] => this.tracker.layout.panel.flat();
    await this.untilStarted(inPanel());
    const asked = new Set(inPanel().filter((tab) => !tab.isDrawn && tab.link.screen));
    for (const tab of asked) void tab.link.screen?.refresh(() => asked.delete(tab));
    const haveAnswered = (): boolean => inPanel().every((tab) => !asked.has(tab));
    await untilEditor(this.tabs, 'say whether its terminals are drawn', haveAnswered);
    const inFront = groupOf(this.tracker.layout, this.tabs.active);
    const isDrawn = (tab: Tab): boolean => tab.isDrawn;
    return inFront.length > 0 ? inFront.every(isDrawn) : inPanel().some(isDrawn);
  }

  private otherEditors(group: vscode.TabGroup | undefined): vscode.Tab[] {
    const { tracker, deadTerminals } = this;
    return group?.tabs.filter((tab) => !tracker.tabAt(tab) && !deadTerminals.isSuspect(tab)) ?? [];
  }

  /** Opens new tabs, and then closes the old ones with those keys. */
  private async replacing(
    keys: string[],
    make: TabMaker,
    open: (made: ShellTab[]) => Promise<boolean>,
  ): Promise<boolean> {
    const made = keys.flatMap((key) => make(key) ?? []);
    if (made.length === 0) return true;
    const old = made.flatMap(({ key, link }) => {
      const tab = this.tabs.forKey(key);
      tab?.link.handOver(link);
      return tab ?? [];
    });
    const isOpen = await open(made);
    // Without a wait here, the active tab is shown before the editor draws any other.
    if (old.length === 0) return isOpen;
    await this.opener.untilOpen(made);
    return (await this.close(old)) && isOpen;
  }

  private async split(key: string, parent: Tab | undefined, make: TabMaker): Promise<boolean> {
    if (!parent) return false;
    const { focused } = this.tracker.layout;
    const mayTakeFocus = this.tracker.isInEditorArea(vscode.window.activeTerminal) && !focused;
    const isDone = await this.replacing([key], make, ([tab]) => {
      // Until the old terminal has gone, the new one has only a share of its room.
      tab!.link.standby = {};
      return this.opener.openBeside(tab!, parent);
    });
    if (mayTakeFocus && vscode.window.activeTextEditor)
      await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
    return isDone;
  }

  /** Closing a split's active terminal gives its neighbour the focus, so that one goes last. */
  private close(closing: Tab[]): Promise<boolean> {
    const { tabs } = this;
    const { front } = this.tracker.layout;
    for (const tab of closing.toSorted((a, b) => Number(a === front) - Number(b === front)))
      tabs.close(tab);
    const isClosed = ({ terminal }: Tab): unknown => terminal?.exitStatus;
    return untilEditor(tabs, 'close a terminal', () => closing.every(isClosed));
  }

  /** The editor can only move the active tab of the active group. It stops once the person turns to a file. */
  private async arrangeColumn(column: number, order: (string | null)[]): Promise<boolean> {
    const { tabs, tracker, files } = this;
    const current = groupAt(column)?.tabs.map((tab) => tracker.tabAt(tab)?.key ?? null);
    for (const [key, index] of planMoves(current ?? [], order)) {
      const isCurrent = (): boolean => {
        const { activeTab } = vscode.window.tabGroups.activeTabGroup;
        return activeTab !== undefined && tracker.tabAt(activeTab)?.key === key;
      };
      tabs.forKey(key)?.terminal?.show();
      if (!(await untilEditor(tabs, 'show the tab to move', () => isCurrent() || files.isEditing)))
        return false;
      if (files.isEditing) break;
      const move = { to: 'position', by: 'tab', value: index + 1 };
      await vscode.commands.executeCommand('moveActiveEditor', move);
      if (files.isEditing) break;
    }
    return true;
  }

  private async showInColumn(column: number, editor: string | number): Promise<boolean> {
    const find = (): vscode.Tab | undefined =>
      typeof editor === 'number'
        ? this.otherEditors(groupAt(column))[editor]
        : groupAt(column)?.tabs.find((tab) => this.tracker.tabAt(tab)?.key === editor);
    const wanted = find();
    if (!wanted || wanted.isActive) return true;
    const terminal = this.tracker.tabAt(wanted)?.terminal;
    if (terminal) {
      terminal.show(true);
    } else {
      const index = wanted.group.tabs.indexOf(wanted);
      await activateColumn(column);
      if (this.files.isEditing) return true;
      await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', index);
    }
    return untilEditor(
      this.tabs,
      'show a tab',
      () => (find()?.isActive ?? true) || this.files.isEditing,
    );
  }

  private async activate(tab: Tab | undefined, focus: boolean): Promise<boolean> {
    const { tabs } = this;
    if (!tab?.terminal) return true;
    // Each split becomes its group's active terminal as it opens.
    const group = groupOf(this.tracker.layout, tab);
    if (group.length > 1) await this.opener.untilOpen(group);
    // One that stands in for another is the editor's active terminal already, so no event will follow.
    if (group.length > 0 && tabs.active === tab) this.tracker.assumeInFront(tab);
    // A new tab in the editor area becomes the active terminal even while the panel's has the focus.
    // Only gaining the focus undoes that (terminalService.ts, `_evaluateActiveInstance`).
    if (focus && tab.hasFocus && tabs.active !== tab)
      await vscode.commands.executeCommand('workbench.action.focusStatusBar');
    tab.terminal.show(!focus);
    if (!focus) return true;
    await this.untilStarted([tab]);
    // Without the focus, the person has taken it elsewhere, and it stays there.
    const hasFocus = (): boolean => tab.hasFocus || !vscode.window.state.focused || !tabs.has(tab);
    await untilEditor(tabs, 'focus a terminal', hasFocus, FOCUS_MS);
    return true;
  }

  private untilStarted(tabs: Tab[]): Promise<boolean> {
    const isStarted = (tab: Tab): boolean =>
      tab.link.state.kind !== 'opening' || !this.tabs.has(tab);
    return untilEditor(this.tabs, 'start a terminal', () => tabs.every(isStarted));
  }

  /** No command makes a terminal the panel's active one without opening the panel. */
  private async showInPanel(front: Tab | undefined): Promise<boolean> {
    const { tabs, tracker } = this;
    if (!front) return true;
    await this.finish();
    const { activeTerminal } = vscode.window;
    const isOpen = await this.isPanelOpen();
    if (vscode.window.activeTerminal !== activeTerminal) return false;
    if (isOpen) {
      front.terminal?.show(!tracker.layout.panel.flat().some((tab) => tab.hasFocus));
      await editorCaughtUp();
    }
    tracker.assumeInFront(front);
    if (!isOpen && tabs.active !== front) this.showWhenPanelOpens(front);
    return true;
  }

  /** Until then other terminals stand in for the front one, which gets what is typed into them. */
  private showWhenPanelOpens(front: Tab): void {
    const { tabs, tracker } = this;
    const active = groupOf(tracker.layout, tabs.active);
    const group = active.length > 0 ? active : (tracker.layout.panel[0] ?? []);
    const standIns = group.filter((tab) => tab !== front);
    for (const { link } of standIns) link.standby = { keysTo: front.link };
    const isDecided = (): boolean =>
      tracker.layout.front !== front || standIns.some((tab) => tab.isDrawn);
    const decide = (): void => {
      if (tracker.layout.front === front) front.terminal?.show(!group.some((tab) => tab.hasFocus));
      else for (const { link } of standIns) if (link.standby) link.standby = {};
      for (const { link } of groupOf(tracker.layout, tracker.layout.front)) link.claim();
    };
    const events = [tabs.onDidChange, tracker.onDidChange];
    void until(isDecided, events).then(decide);
  }
}

function groupAt(column: number): vscode.TabGroup | undefined {
  return vscode.window.tabGroups.all.find(({ viewColumn }) => Number(viewColumn) === column);
}

async function activateColumn(column: number): Promise<void> {
  const ordinal = ORDINALS[column - 1];
  if (ordinal && groupAt(column)?.isActive === false)
    await vscode.commands.executeCommand(`workbench.action.focus${ordinal}EditorGroup`);
}
