import * as vscode from 'vscode';
import { Debounce } from '../../common/debounce';
import { DisposableStore } from '../disposables';
import { PANES_VIEW, isDetached } from '../pane-summary';
import type { Services } from '../services';

/** A new pane is detached for a moment before its tab opens, and the item must not flicker. */
const REFRESH_MS = 500;

/** The status bar's count of detached panes and those that need attention. It hides at zero. */
export class StatusItem extends DisposableStore {
  private readonly item = this.own(
    vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left),
  );
  private readonly pendingRefresh = this.own(new Debounce(REFRESH_MS, () => this.refresh()));

  constructor(private readonly services: Services) {
    super();
    this.item.name = 'Everpane';
    this.item.command = `${PANES_VIEW}.focus`;
    const { backend, tabs } = services;
    this.on([backend.onDidChange, backend.onDidChangeConnection, tabs.onDidChange], () =>
      this.pendingRefresh.schedule(),
    );
  }

  private refresh(): void {
    const { backend, tabs } = this.services;
    const panes = backend.current ? [...backend.panes.values()] : [];
    const detached = panes.filter((pane) => isDetached(pane, tabs)).length;
    const marked = panes.filter((pane) => pane.attention).length;
    const counts = [
      { count: detached, icon: 'terminal', words: 'running with no terminal open' },
      { count: marked, icon: 'bell-dot', words: 'needing attention' },
    ].filter(({ count }) => count > 0);
    const label = `Everpane: ${counts.map(({ count, words }) => `${count} ${words}`).join(', ')}`;
    this.item.text = counts.map(({ count, icon }) => `$(${icon}) ${count}`).join(' ');
    this.item.tooltip = label;
    this.item.accessibilityInformation = { label };
    if (counts.length > 0) this.item.show();
    else this.item.hide();
  }
}
