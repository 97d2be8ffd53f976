import type * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import type { TabLink } from '../terminal/tab-link';
import type { TabMeta } from './pane-meta';

/** A pane's terminal in this window. Its state is that of its link. */
export class Tab {
  /** Undefined until the editor has made it, or for a task, until it has been recognized. */
  terminal: vscode.Terminal | undefined;

  constructor(
    /** A task's terminal is made, named and reused by the editor. */
    readonly kind: 'shell' | 'task',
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
