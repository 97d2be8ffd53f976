import * as vscode from 'vscode';
import { Owner, Timer } from '../disposables';
import type { Tabs } from '../tabs/tabs';
import { PANES_VIEW } from './panes-view';
import { isUnseen } from './summary';

/** A pane is unseen for a moment before its tab opens, which is not worth a flicker. */
const REFRESH_MS = 500;

/** Counts what runs unseen and what needs attention. With nothing to count, it is not there. */
export class StatusItem extends Owner {
  private readonly item = this.own(
    vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left),
  );
  private readonly soon = this.own(new Timer(() => this.refresh()));

  constructor(private readonly tabs: Tabs) {
    super();
    this.item.name = 'Everpane';
    this.item.command = `${PANES_VIEW}.focus`;
    const { backend } = tabs;
    this.on([backend.onDidChange, backend.onDidChangeConnection, tabs.onDidChange], () =>
      this.soon.ensure(REFRESH_MS),
    );
  }

  private refresh(): void {
    const { backend } = this.tabs;
    const panes = backend.current ? [...backend.panes.values()] : [];
    const unseen = panes.filter((pane) => isUnseen(pane, this.tabs)).length;
    const marked = panes.filter((pane) => pane.attention).length;
    const counts = [
      { count: unseen, icon: 'terminal', words: 'running with no terminal open' },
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
