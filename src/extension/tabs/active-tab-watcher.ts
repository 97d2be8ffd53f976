import * as vscode from 'vscode';
import { DisposableStore } from '../disposables';
import { logError } from '../notices';
import { groupOf } from './layout/layout';
import type { LayoutTracker } from './layout/layout-tracker';
import type { TabServices } from './services';
import type { Tab } from './tab';

/** When a person turns to a tab, gives its pane this window's size and clears its attention mark. */
export class ActiveTabWatcher extends DisposableStore {
  private ignoring = 0;

  constructor(
    private readonly services: TabServices,
    private readonly tracker: LayoutTracker,
  ) {
    super();
    const { tabs } = services;
    this.on([vscode.window.onDidChangeActiveTerminal], () => {
      if (this.ignoring === 0 && tabs.active) this.turnTo(tabs.active);
    });
    // A running pane's attachment tells the backend when it is looked at. A finished one has none.
    this.own(
      tabs.onDidChange(
        (tab) => tab.hasFocus && tab.pane?.state !== 'running' && this.clearMark(tab),
      ),
    );
  }

  /** For as long as the work lasts, terminals become active that nobody chose. */
  async ignoreDuring<Result>(work: Promise<Result>): Promise<Result> {
    this.ignoring++;
    try {
      return await work;
    } finally {
      this.ignoring--;
    }
  }

  turnTo(tab: Tab): void {
    for (const { link } of new Set([tab, ...groupOf(this.tracker.layout, tab)])) link.claim();
    this.clearMark(tab);
  }

  private clearMark({ pane }: Tab): void {
    if (pane?.attention && vscode.window.state.focused)
      this.services.backend.current?.pane(pane.id).dismissAttention().catch(logError);
  }
}
