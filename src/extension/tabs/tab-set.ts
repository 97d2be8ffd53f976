import * as vscode from 'vscode';
import { DisposableStore } from '../disposables';
import type { Tab } from './tab';

/** This window's tabs. */
export class TabSet extends DisposableStore implements Iterable<Tab> {
  private readonly listeners = new Map<Tab, vscode.Disposable>();
  private readonly changed = this.own(new vscode.EventEmitter<Tab>());
  private readonly removed = this.own(new vscode.EventEmitter<Tab>());

  /** Fires when a tab has come or gone, has got its terminal, or its link has changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidRemove = this.removed.event;

  [Symbol.iterator](): Iterator<Tab> {
    return this.listeners.keys();
  }

  get active(): Tab | undefined {
    return this.forTerminal(vscode.window.activeTerminal);
  }

  has(tab: Tab): boolean {
    return this.listeners.has(tab);
  }

  forPane(id: string): Tab | undefined {
    return [...this].find((tab) => tab.link.paneId === id);
  }

  forTerminal(terminal: vscode.Terminal | undefined): Tab | undefined {
    if (!terminal) return undefined;
    const { pty } = terminal.creationOptions as Partial<vscode.ExtensionTerminalOptions>;
    return [...this].find((tab) => tab.terminal === terminal || tab.link === pty);
  }

  add(tab: Tab): void {
    this.listeners.set(
      tab,
      tab.link.onDidChange(() => this.changed.fire(tab)),
    );
    this.changed.fire(tab);
  }

  setTerminal(tab: Tab, terminal: vscode.Terminal): void {
    tab.terminal = terminal;
    this.changed.fire(tab);
  }

  /** Forgets a tab, so that the closing of its terminal no longer concerns its pane. */
  delete(tab: Tab): void {
    this.listeners.get(tab)?.dispose();
    if (!this.listeners.delete(tab)) return;
    this.removed.fire(tab);
    this.changed.fire(tab);
  }

  /** Closes a tab's terminal, and leaves its pane as it is. */
  close(tab: Tab): void {
    this.delete(tab);
    tab.terminal?.dispose();
  }
}
