import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { DisposableStore } from '../disposables';
import type { Launcher } from '../shell/launcher';
import type { TabLink } from '../terminal/tab-link';
import type { LinkServices } from '../terminal/transitions';
import type { PaneLabels } from './pane-labels';
import type { TabMeta } from './pane-meta';

/** What the parts of this folder share. */
export interface TabServices extends LinkServices {
  launcher: Launcher;
  tabs: TabSet;
  labels: PaneLabels;
  /** The workspace that this extension host was started for. */
  workspace: string;
  /** The ids of panes that have just been reopened here. Each gets a new shell without asking. */
  reopened: Set<string>;
}

export function newTabKey(): string {
  return randomBytes(8).toString('base64url');
}

/** A pane's terminal in this window. Its state is that of its link. */
export class Tab {
  /** Undefined until the editor has made it, or for a task, until it has been recognized. */
  terminal: vscode.Terminal | undefined;

  constructor(
    /** A task's terminal is made, named and reused by the editor. */
    readonly kind: 'shell' | 'task',
    /** What layouts call it. */
    readonly key: string,
    readonly link: TabLink,
    /** What the terminal was made with. The editor cannot change it later. */
    readonly meta: TabMeta = {},
  ) {}

  get pane(): PaneInfo | undefined {
    return this.link.pane;
  }

  get hasFocus(): boolean {
    return this.link.screen?.hasFocus ?? false;
  }

  /** It has been on screen. */
  get isDrawn(): boolean {
    return this.link.screen?.isDrawn ?? false;
  }
}

/** This window's tabs. */
export class TabSet extends DisposableStore implements Iterable<Tab> {
  private readonly listeners = new Map<Tab, vscode.Disposable>();
  private readonly changed = this.own(new vscode.EventEmitter<Tab>());
  private readonly typed = this.own(new vscode.EventEmitter<Tab>());
  private readonly removed = this.own(new vscode.EventEmitter<Tab>());

  /** Fires when a tab has come or gone, has got its terminal, or its link has changed. */
  readonly onDidChange = this.changed.event;
  /** Fires when a tab that has the focus is typed in. */
  readonly onDidType = this.typed.event;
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

  /** While one tab is taking another's place, this and `forKey` give the new one. */
  forPane(id: string): Tab | undefined {
    return [...this].findLast((tab) => tab.link.paneId === id);
  }

  forKey(key: string | undefined): Tab | undefined {
    return [...this].findLast((tab) => tab.key === key);
  }

  forTerminal(terminal: vscode.Terminal | undefined): Tab | undefined {
    if (!terminal) return undefined;
    const { pty } = terminal.creationOptions as Partial<vscode.ExtensionTerminalOptions>;
    return [...this].find((tab) => tab.terminal === terminal || tab.link === pty);
  }

  add(tab: Tab): void {
    this.listeners.set(
      tab,
      vscode.Disposable.from(
        tab.link.onDidChange(() => this.changed.fire(tab)),
        tab.link.onDidType(() => tab.hasFocus && this.typed.fire(tab)),
      ),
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
