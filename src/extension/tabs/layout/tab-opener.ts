import * as vscode from 'vscode';
import { DisposableStore } from '../../disposables';
import type { ShellTab } from '../shell-tab';
import type { Tab, TabSet } from '../tab';
import { untilEditor } from '../wait';
import type { LayoutTracker } from './layout-tracker';

type Location = vscode.ExtensionTerminalOptions['location'];

/**
 * The editor's own location for "beside the active terminal". The API has no way to ask for that:
 * `parentTerminal` is ignored once the parent has opened (mainThreadTerminalService.ts,
 * `_deserializeParentTerminal`), and a profile's split joins the last group when the window is remote
 * (terminalService.ts, `createContributedTerminalProfile`). The extension host passes on, as JSON, any
 * location that is not an object. An editor that refused this one would open the terminal unsplit.
 */
const BESIDE_ACTIVE = Object.assign(() => {}, {
  toJSON: () => ({ splitActiveTerminal: true }),
}) as unknown as Location;

/** Has the editor make tabs' terminals, each in its place. None is given the focus. */
export class TabOpener extends DisposableStore {
  /** The terminals that the editor has announced. */
  private readonly opened = new WeakSet<vscode.Terminal>();

  constructor(
    private readonly tabs: TabSet,
    private readonly tracker: LayoutTracker,
  ) {
    super();
    this.own(vscode.window.onDidOpenTerminal((terminal) => this.opened.add(terminal)));
  }

  /** In a column of the editor area, or else wherever the user's settings put new terminals. */
  open(tab: ShellTab, viewColumn?: vscode.ViewColumn): void {
    this.create(tab, viewColumn && { viewColumn });
  }

  /** As a new last group of the panel, split from the left. */
  openGroup(group: ShellTab[]): void {
    let previous: Tab | undefined;
    for (const tab of group) {
      const parentTerminal = previous?.terminal;
      this.create(
        tab,
        parentTerminal ? { parentTerminal } : vscode.TerminalLocation.Panel,
        previous,
      );
      previous = tab;
    }
  }

  /** In front of whatever the column shows. Gives whether the tab is there. */
  openInColumn(tab: ShellTab, viewColumn: vscode.ViewColumn): Promise<boolean> {
    const { tabs, tracker } = this;
    const terminal = this.create(tab, { viewColumn, preserveFocus: true });
    tracker.expectInEditorArea(terminal);
    const isThere = (): boolean => tracker.isInEditorArea(terminal) || !tabs.has(tab);
    return untilEditor(tabs, 'open a tab in the editor area', isThere);
  }

  /**
   * As a split of another tab, which has to be brought forward for that and may take the focus. If
   * it does not come forward, the new tab goes last, and this gives false.
   */
  async openBeside(tab: ShellTab, parent: Tab): Promise<boolean> {
    const { tabs, tracker } = this;
    const previous = tabs.active === parent ? undefined : tabs.active;
    const inEditorArea = tracker.isInEditorArea(parent.terminal);
    // A terminal that is in the editor area, or has come from there, stays the active one until
    // another takes the focus (terminalService.ts, `activeInstance`).
    const needsFocus =
      previous?.hasFocus || inEditorArea || tracker.isInEditorArea(vscode.window.activeTerminal);
    const isForward = (): boolean => tabs.active === parent && !previous?.hasFocus;
    if (needsFocus || !isForward()) parent.terminal?.show(!needsFocus);
    if (needsFocus && !(await untilEditor(tabs, 'show the tab to split', isForward))) {
      this.openGroup([tab]);
      return false;
    }
    if (inEditorArea) return this.openInColumn(tab, vscode.ViewColumn.Beside);
    this.create(tab, BESIDE_ACTIVE, parent);
    return this.untilOpen([tab]);
  }

  untilOpen(tabs: Tab[]): Promise<boolean> {
    const isSettled = (tab: Tab): boolean =>
      !this.tabs.has(tab) || !tab.terminal || tab.kind === 'task' || this.opened.has(tab.terminal);
    return untilEditor(this.tabs, 'open a terminal', () => tabs.every(isSettled));
  }

  private create(tab: ShellTab, location: Location, beside?: Tab): vscode.Terminal {
    tab.terminal = vscode.window.createTerminal({ ...tab.options, location });
    this.tabs.add(tab);
    this.tracker.add(tab, beside);
    return tab.terminal;
  }
}
