import * as vscode from 'vscode';
import { Owner, Timer } from '../disposables';
import type { Tab } from './tab';

/** Moving a terminal is several events, between which the picture is wrong. */
const SETTLE_MS = 200;

/** Reads where the tabs are, as far as the editor lets on, into each tab's `place`. */
export class Layout extends Owner {
  private readonly timer = this.own(new Timer(() => this.read()));
  /** The column of every terminal in the editor area, built-in ones too. */
  private columns = new Map<vscode.Terminal, vscode.ViewColumn>();
  /** While the panel has not been on screen, its active terminal is not yet the user's choice. */
  awaitedFront: Tab | undefined;

  constructor(private readonly tabs: ReadonlySet<Tab>) {
    super();
    const { tabGroups, onDidChangeActiveTerminal } = vscode.window;
    this.on(
      [tabGroups.onDidChangeTabs, tabGroups.onDidChangeTabGroups, onDidChangeActiveTerminal],
      () => this.timer.start(SETTLE_MS),
    );
  }

  /** An order that puts a new tab last. */
  nextOrder(): number {
    return Math.max(Date.now(), ...[...this.tabs].map(({ place }) => (place.order ?? 0) + 1));
  }

  /** The tabs that share the panel with this one, itself included, from the left. */
  groupOf(tab: Tab): Tab[] {
    const { group } = tab.place;
    return [...this.tabs]
      .filter((other) => other === tab || (group !== undefined && other.place.group === group))
      .sort((a, b) => (a.place.order ?? 0) - (b.place.order ?? 0));
  }

  /** Records that a tab is a split of another, and so lies just after it. */
  placeBeside(tab: Tab, parent: Tab): void {
    if (parent.place.column !== undefined) return;
    const order = parent.place.order ?? 0;
    const later = [...this.tabs]
      .map(({ place }) => place.order ?? 0)
      .filter((other) => other > order);
    parent.place.group ??= parent.nonce.slice(0, 8);
    tab.place.group = parent.place.group;
    tab.place.order = (order + Math.min(order + 1, ...later)) / 2;
    parent.sync();
  }

  private read(): void {
    const inFront = this.matchEditorTabs();
    const active = vscode.window.activeTerminal;
    const panelFront = active && !this.columns.has(active) && !this.awaitedFront;
    for (const tab of this.tabs) {
      const { terminal, place } = tab;
      if (!terminal) continue;
      const column = this.columns.get(terminal);
      if ((column === undefined) !== (place.column === undefined))
        tab.place = { order: this.nextOrder() };
      tab.place.column = column;
      if (column !== undefined) tab.place.front = inFront.has(terminal);
      else if (panelFront) tab.place.front = terminal === active;
      tab.sync();
    }
  }

  /** An editor tab tells only its label. Gives the terminals that are visible there. */
  private matchEditorTabs(): Set<vscode.Terminal> {
    const before = this.columns;
    for (const { terminal, place } of this.tabs)
      if (terminal && place.column !== undefined) before.set(terminal, place.column);
    this.columns = new Map();
    const inFront = new Set<vscode.Terminal>();
    const { activeTerminal, terminals, tabGroups } = vscode.window;
    const editorTabs = tabGroups.all
      .flatMap((group) => group.tabs)
      .filter((tab) => tab.input instanceof vscode.TabInputTerminal);
    for (const { label, group, isActive } of editorTabs) {
      // Among namesakes, the active terminal is the one that has just moved, in or out.
      const likelihood = (terminal: vscode.Terminal): number => {
        if (terminal === activeTerminal) return isActive && group.isActive ? 3 : 1;
        if (!before.has(terminal)) return 0;
        return before.get(terminal) === group.viewColumn ? 4 : 2;
      };
      const [match] = terminals
        .filter((terminal) => terminal.name === label && !this.columns.has(terminal))
        .sort((a, b) => likelihood(b) - likelihood(a));
      if (!match) continue;
      this.columns.set(match, group.viewColumn);
      if (isActive) inFront.add(match);
    }
    return inFront;
  }
}
