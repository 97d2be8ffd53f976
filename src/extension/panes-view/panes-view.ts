import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { Debounce } from '../../common/debounce';
import { registerCommand } from '../commands/register';
import { DisposableStore } from '../disposables';
import { logError } from '../notices';
import { PANES_VIEW, inOrder, summarize } from '../pane-summary';
import type { Services } from '../services';
import { tooltipFor } from './tooltip';

/**
 * The editor redraws a tree only after 200 ms without a change (`extHostTreeViews.ts`). With refreshes
 * closer than that, one program that animates its title would freeze the whole view.
 */
const REFRESH_MS = 300;

/** Output causes no event. So while the view is on screen, it asks this often when each pane last had any. */
const POLL_MS = 3000;

/** What a command gets as its argument. A pane keeps the same one, by which the editor knows it. */
interface Row {
  readonly paneId: string;
  readonly click: vscode.Disposable;
  item?: vscode.TreeItem;
  /** When the pane last had output, as of the last poll. */
  lastOutputAt?: number | null;
  /** The editor keeps a tooltip until its row is refreshed, so one with old lines needs that. */
  tooltip?: 'current' | 'stale';
}

/**
 * Each row has a command of its own, with no arguments. The editor forgets a command's arguments
 * whenever its row is refreshed, and a click at that moment fails with "Actual command not found"
 * (`CommandsConverter` in VS Code's `extHostCommands.ts`).
 */
function clickCommand(paneId: string): string {
  return `_everpane.attach.${paneId}`;
}

/** The tree of all panes, with a badge for those that need attention. */
export class PanesView extends DisposableStore implements vscode.TreeDataProvider<Row> {
  private readonly changed = this.own(new vscode.EventEmitter<Row[] | undefined>());
  private readonly pendingRefresh = this.own(new Debounce(REFRESH_MS, () => this.refresh()));
  private readonly nextPoll = this.own(
    new Debounce(POLL_MS, () => void this.poll().catch(logError)),
  );
  private readonly view: vscode.TreeView<Row>;
  private rows = new Map<string, Row>();

  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly services: Services) {
    super();
    this.view = this.own(
      vscode.window.createTreeView(PANES_VIEW, { treeDataProvider: this, canSelectMany: true }),
    );
    this.own({ dispose: () => this.rows.forEach(({ click }) => void click.dispose()) });
    const { backend, tabs } = services;
    this.on([backend.onDidChange, backend.onDidChangeConnection, tabs.onDidChange], () =>
      this.pendingRefresh.schedule(),
    );
    this.own(this.view.onDidChangeVisibility(({ visible }) => visible && this.nextPoll.restart(0)));
  }

  getChildren(parent?: Row): Row[] {
    return parent ? [] : [...this.rows.values()];
  }

  getTreeItem({ item }: Row): vscode.TreeItem {
    return item ?? {};
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row): Promise<vscode.TreeItem> {
    const { backend, tabs } = this.services;
    const pane = backend.panes.get(row.paneId);
    if (!pane) return item;
    row.tooltip = 'current';
    const screen = await backend.current?.pane(pane.id).screen().catch(logError);
    return { ...item, tooltip: tooltipFor(pane, screen ?? '', tabs) };
  }

  private async poll(): Promise<void> {
    for (const { id, lastOutputAt } of (await this.services.backend.current?.list()) ?? []) {
      const row = this.rows.get(id);
      if (!row) continue;
      // A 0.1 backend does not say, so there may always have been output.
      const hadOutput = lastOutputAt === undefined || lastOutputAt !== row.lastOutputAt;
      if (row.tooltip && hadOutput) row.tooltip = 'stale';
      row.lastOutputAt = lastOutputAt;
    }
    this.pendingRefresh.schedule();
  }

  private refresh(): void {
    const { backend, tabs } = this.services;
    const panes = inOrder(backend.panes.values(), tabs);
    const value = panes.filter((pane) => pane.attention).length;
    const tooltip = value === 1 ? '1 pane needs attention' : `${value} panes need attention`;
    this.view.badge = value > 0 ? { value, tooltip } : undefined;
    const stale = !backend.current && panes.length > 0;
    this.view.message = stale
      ? 'No backend is connected. This is how the panes last were.'
      : backend.problem;
    if (this.view.visible && panes.length > 0) this.nextPoll.schedule();
    this.updateRows(panes);
  }

  /** Refreshes only the rows that have changed, because refreshing a row closes its tooltip. */
  private updateRows(panes: PaneInfo[]): void {
    const before = this.rows;
    const changed: Row[] = [];
    this.rows = new Map();
    for (const pane of panes) {
      const row = before.get(pane.id) ?? this.createRow(pane);
      const lastOutputAt = Math.max(pane.lastOutputAt ?? 0, row.lastOutputAt ?? 0) || null;
      const item = this.itemFor({ ...pane, lastOutputAt });
      if (row.tooltip === 'stale' || !isDeepStrictEqual(item, row.item)) {
        changed.push(row);
        row.item = item;
        row.tooltip = undefined;
      }
      this.rows.set(pane.id, row);
    }
    for (const [id, { click }] of before) if (!this.rows.has(id)) click.dispose();
    if (!isDeepStrictEqual([...before.keys()], [...this.rows.keys()])) this.changed.fire(undefined);
    else if (changed.length > 0) this.changed.fire(changed);
  }

  private createRow({ id, lastOutputAt }: PaneInfo): Row {
    const show = (): Promise<void> => this.services.tabs.show(id);
    return { paneId: id, lastOutputAt, click: registerCommand(clickCommand(id), show) };
  }

  private itemFor(pane: PaneInfo): vscode.TreeItem {
    const { tabs } = this.services;
    const { label, brief, directory, icon } = summarize(pane, tabs);
    // The manifest's `when` clauses look for these words.
    const flags = [
      pane.state,
      pane.attention && 'attention',
      pane.activity === 'waiting' && 'waiting',
      tabs.hasTab(pane.id) && 'open',
    ];
    return {
      id: pane.id,
      label,
      description: `${brief} · ${directory}`,
      iconPath: icon,
      contextValue: flags.filter(Boolean).join(' '),
      command: { command: clickCommand(pane.id), title: 'Attach' },
    };
  }
}
