import * as vscode from 'vscode';
import { Debounce } from '../../../common/debounce';
import { DisposableStore } from '../../disposables';
import type { Tab } from '../tab';
import type { TabSet } from '../tab-set';
import { EditorTabMatcher } from './editor-tab-matcher';
import {
  type Layout,
  emptyLayout,
  mapLayout,
  tabsOf,
  withActive,
  withEditors,
  withOtherActive,
  withTab,
  withoutTab,
} from './layout';

/**
 * No event says where the focus went. A terminal also loses it with its whole window, and as the
 * window closes. Neither is the person leaving it, and both are known a moment later.
 */
const BLUR_MS = 200;

/** The editor closes a terminal's tab, and then the terminal. No event says that the two are one act. */
const CLOSING_MS = 1000;

/** Keeps the layout up to date from the editor's events. */
export class LayoutTracker extends DisposableStore {
  private readonly matcher = new EditorTabMatcher<vscode.Terminal>();
  private readonly lastInEditorArea = new WeakMap<Tab, number>();
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly blur = this.own(new Debounce(BLUR_MS, () => this.confirmBlur()));

  readonly onDidChange = this.changed.event;
  layout: Layout<Tab> = emptyLayout();

  constructor(private readonly tabs: TabSet) {
    super();
    const { window } = vscode;
    const { onDidChangeTabs, onDidChangeTabGroups } = window.tabGroups;
    this.on([onDidChangeTabs, onDidChangeTabGroups], () => this.readEditorArea());
    this.on([window.onDidChangeActiveTerminal], () => this.readActive());
    this.on([tabs.onDidChange, window.onDidChangeWindowState], () => this.readFocus());
    this.own(tabs.onDidRemove((tab) => this.set(withoutTab(this.layout, tab))));
    this.readEditorArea();
  }

  /** Records a new terminal, which the editor puts beside the one it splits, or else last. */
  add(tab: Tab, beside?: Tab): void {
    this.set(withTab(withoutTab(this.layout, tab), tab, beside));
    this.readEditorArea();
    if (tab.terminal && tab.terminal === vscode.window.activeTerminal) this.readActive();
  }

  /** Gives a tab the place of the one whose terminal it has taken over. */
  replace(previous: Tab, tab: Tab): void {
    this.set(mapLayout(this.layout, (one) => (one === previous ? tab : one)));
  }

  /** The next terminal to appear in the editor area is this one. */
  expectInEditorArea(terminal: vscode.Terminal): void {
    this.matcher.expect(terminal);
  }

  isInEditorArea(terminal: vscode.Terminal | undefined): boolean {
    return this.matcher.has(terminal);
  }

  /** Whether a tab that has just been closed was in the editor area. */
  wasInEditorArea(tab: Tab): boolean {
    return performance.now() - (this.lastInEditorArea.get(tab) ?? -Infinity) < CLOSING_MS;
  }

  /** The tab that one of the editor's own tabs stands for, if it is a terminal of ours. */
  tabAt(editorTab: vscode.Tab): Tab | undefined {
    return this.tabs.forTerminal(this.matcher.terminalOf(editorTab));
  }

  /** Records a tab as the panel's active one, while the editor cannot be told so yet. */
  assumeInFront(tab: Tab): void {
    const { active, focused } = this.layout;
    const layout = withActive(this.layout, tab);
    const staysActive = active && this.isInEditorArea(active.terminal);
    this.set(staysActive ? { ...withActive(layout, active), focused } : layout);
  }

  private set(layout: Layout<Tab>): void {
    for (const { tab } of this.layout.editors) this.lastInEditorArea.set(tab, performance.now());
    this.layout = layout;
    this.changed.fire();
  }

  private readEditorArea(activated?: vscode.Terminal): void {
    const { tabGroups, terminals } = vscode.window;
    const found = [...tabGroups.all]
      .sort((a, b) => a.viewColumn - b.viewColumn)
      .flatMap((group) => group.tabs.map((key, index) => ({ group, key, index })))
      .filter(({ key }) => key.input instanceof vscode.TabInputTerminal);
    const editors = found.map(({ group, key }) => {
      return { key, label: key.label, isCurrent: key.isActive && group.isActive };
    });
    this.matcher.update(editors, terminals);
    if (activated) this.matcher.activated(activated);

    const placed = tabsOf(this.layout);
    const slots = found.flatMap(({ group, key, index }) => {
      const tab = this.tabAt(key);
      if (!tab || !placed.includes(tab)) return [];
      return { tab, column: group.viewColumn, index, front: key.isActive };
    });
    this.set(withEditors(this.layout, slots));
  }

  private readActive(): void {
    const terminal = vscode.window.activeTerminal;
    this.readEditorArea(terminal);
    const tab = this.tabs.forTerminal(terminal);
    const inPanel = terminal !== undefined && !this.isInEditorArea(terminal);
    this.set(tab ? withActive(this.layout, tab) : withOtherActive(this.layout, inPanel));
    this.readFocus();
  }

  private readFocus(): void {
    const { active, focused } = this.layout;
    if (active?.hasFocus) this.blur.cancel();
    if (active?.hasFocus && !focused) this.set({ ...this.layout, focused: true });
    else if (!active?.hasFocus && focused) this.blur.schedule();
  }

  private confirmBlur(): void {
    if (vscode.window.state.focused && !this.layout.active?.hasFocus)
      this.set({ ...this.layout, focused: false });
  }
}
