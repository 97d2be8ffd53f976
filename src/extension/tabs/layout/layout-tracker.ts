import * as vscode from 'vscode';
import { Debounce } from '../../../common/debounce';
import { DisposableStore } from '../../disposables';
import type { Tab, TabSet } from '../tab';
import { EditorTabMatcher } from './editor-tab-matcher';
import { type Layout, emptyLayout, filterLayout, mapLayout, tabsOf, withTab } from './layout';

/**
 * No event says where the focus went. A terminal also loses it with its whole window, and as the
 * window closes. Neither is the person leaving it, and both are known a moment later.
 */
const BLUR_MS = 200;

/** Works out from the editor's events where this window's tabs are. */
export class LayoutTracker extends DisposableStore {
  private readonly matcher = new EditorTabMatcher<vscode.Terminal>();
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly blur = this.own(new Debounce(BLUR_MS, () => this.confirmBlur()));
  /** Tabs that have been the active terminal, the latest first. */
  private recent: Tab[] = [];

  readonly onDidChange = this.changed.event;
  layout: Layout<Tab> = emptyLayout();

  constructor(private readonly tabs: TabSet) {
    super();
    const { window } = vscode;
    const { onDidChangeTabs, onDidChangeTabGroups } = window.tabGroups;
    this.on([onDidChangeTabs, onDidChangeTabGroups], () => this.readEditorArea());
    this.on([window.onDidChangeActiveTerminal], () => this.readActive());
    this.on([tabs.onDidChange, window.onDidChangeWindowState], () => this.readFocus());
    this.own(tabs.onDidRemove((tab) => this.set(this.without(tab))));
    this.readEditorArea();
  }

  /** Records a new terminal, which the editor puts beside the one it splits, or else last. */
  add(tab: Tab, beside?: Tab): void {
    this.set(withTab(this.without(tab), tab, beside));
    this.readEditorArea();
    if (tab.terminal && tab.terminal === vscode.window.activeTerminal) this.readActive();
  }

  /** Gives a tab the place of the one whose terminal it has taken over. */
  replace(previous: Tab, tab: Tab): void {
    const swap = (one: Tab): Tab => (one === previous ? tab : one);
    this.recent = this.recent.map(swap);
    this.set(mapLayout(this.layout, swap));
  }

  /** The next terminal to appear in the editor area is this one. */
  expectInEditorArea(terminal: vscode.Terminal): void {
    this.matcher.expect(terminal);
  }

  isInEditorArea(terminal: vscode.Terminal | undefined): boolean {
    return this.matcher.has(terminal);
  }

  /** The tab that one of the editor's own tabs stands for, if it is a terminal of ours. */
  tabAt(editorTab: vscode.Tab): Tab | undefined {
    return this.tabs.forTerminal(this.matcher.terminalOf(editorTab));
  }

  /** Records a tab as the panel's active one, where no event of the editor says so. */
  assumeInFront(tab: Tab): void {
    const { active } = this.layout;
    this.recent.unshift(tab);
    this.set({ ...this.layout, active: this.isInEditorArea(active?.terminal) ? active : tab });
  }

  private confirmBlur(): void {
    if (this.layout.focused && vscode.window.state.focused && !this.layout.active?.hasFocus)
      this.set({ ...this.layout, focused: false });
  }

  private without(tab: Tab): Layout<Tab> {
    return filterLayout(this.layout, (other) => other !== tab);
  }

  private set(layout: Layout<Tab>): void {
    this.recent = [...new Set(this.recent)].filter((tab) => this.tabs.has(tab));
    const front = this.recent.find((tab) => layout.panel.flat().includes(tab));
    this.layout = { ...layout, front };
    this.changed.fire();
  }

  private readEditorArea(activated?: vscode.Terminal): void {
    const { tabGroups, terminals, activeTerminal } = vscode.window;
    const found = [...tabGroups.all]
      .sort((a, b) => a.viewColumn - b.viewColumn)
      .flatMap((group) => group.tabs.map((key, index) => ({ group, key, index })))
      .filter(({ key }) => key.input instanceof vscode.TabInputTerminal);
    const editors = found.map(({ group, key }) => {
      return { key, label: key.label, isCurrent: key.isActive && group.isActive };
    });
    this.matcher.update(editors, terminals, activeTerminal);
    if (activated) this.matcher.activated(activated);

    const placed = tabsOf(this.layout);
    const slots = found.flatMap(({ group, key, index }) => {
      const tab = this.tabAt(key);
      if (!tab || !placed.includes(tab)) return [];
      return { tab, column: group.viewColumn, index, front: key.isActive };
    });
    // A tab that has left the editor area is the panel's last group.
    const panel = [...this.layout.panel, ...this.layout.editors.map(({ tab }) => [tab])]
      .map((group) => group.filter((tab) => !slots.some((slot) => slot.tab === tab)))
      .filter((group) => group.length > 0);
    this.set({ ...this.layout, panel, editors: slots });
  }

  private readActive(): void {
    const terminal = vscode.window.activeTerminal;
    this.readEditorArea(terminal);
    const active = this.tabs.forTerminal(terminal);
    if (active) this.recent.unshift(active);
    else if (terminal && !this.isInEditorArea(terminal)) this.recent = [];
    const focused = this.layout.focused && active === this.layout.active;
    this.set({ ...this.layout, active, focused });
    this.readFocus();
  }

  private readFocus(): void {
    const active = this.focusedTab() ?? this.layout.active;
    const isKnown = this.layout.focused && active === this.layout.active;
    if (active?.hasFocus) this.blur.cancel();
    if (active?.hasFocus && !isKnown) this.set({ ...this.layout, active, focused: true });
    else if (!active?.hasFocus && isKnown) this.blur.schedule();
  }

  /**
   * A terminal that is revealed in the panel, as a task's is, becomes the editor's active one while a
   * tab of the editor area keeps the focus. No event follows when the focus then moves between the two.
   */
  private focusedTab(): Tab | undefined {
    const { active, editors } = this.layout;
    if (this.isInEditorArea(vscode.window.activeTerminal)) return undefined;
    if (this.tabs.active?.hasFocus)
      return this.isInEditorArea(active?.terminal) ? this.tabs.active : undefined;
    return editors.find(({ tab }) => tab.hasFocus)?.tab;
  }
}
