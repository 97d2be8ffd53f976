import type * as vscode from 'vscode';
import type { PaneInfo } from '../client';
import type { BackendMirror } from './backend-mirror';

/** All that a feature knows of the rest of the extension. */
export interface Services {
  backend: BackendMirror;
  tabs: PaneTabs;
}

/** The terminals that show panes in this window. It is all that other features know of them. */
export interface PaneTabs {
  /** Fires when any of the answers below may have changed. */
  readonly onDidChange: vscode.Event<unknown>;

  /** Whether a terminal of this window, a task's included, shows the pane. */
  hasTab(paneId: string): boolean;
  /** What a terminal is to Everpane, if anything. */
  kindOf(terminal: vscode.Terminal | undefined): 'shell' | 'task' | undefined;
  /** Whether the terminal's program has asked for pastes to be marked, so that a pasted line break is not Enter. */
  bracketsPastes(terminal: vscode.Terminal): boolean;
  /** The pane in a terminal. For a new terminal it waits until the pane has been made. */
  paneIdOf(terminal: vscode.Terminal | undefined): Promise<string | undefined>;
  /** What the pane's tab is called, or would be. */
  labelOf(pane: PaneInfo): string;
  /** Whether the pane was made in this workspace, or is attached to it. */
  isInWorkspace(pane: PaneInfo): boolean;

  /**
   * Opens a new shell, in that column of the editor area if one is given, and gives it the focus.
   * It returns once that is the active terminal.
   */
  create(cwd: string, name?: string, column?: vscode.ViewColumn): Promise<void>;
  /** The same, beside a pane's tab. */
  split(paneId: string): Promise<void>;
  /** Brings a pane's tab forward, and opens one first if this window has none. */
  show(paneId: string, preserveFocus?: boolean): Promise<void>;
  /** Closes a pane's tab in every window on this workspace, and leaves the pane running. */
  detach(paneId: string): Promise<void>;
  /** Ends a pane of any workspace, so that `reopenClosed` in this one can bring it back. */
  close(paneId: string): Promise<void>;
  /** Brings back the pane that this workspace closed last, with its history and a new shell. */
  reopenClosed(): Promise<void>;
  /** To be called before the editor scrolls or selects to another command in the active terminal. */
  beforeCommandNavigation(): void;
}
