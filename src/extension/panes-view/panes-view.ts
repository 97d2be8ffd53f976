import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { Debounce } from '../../common/debounce';
import { clip } from '../../common/text';
import { registerCommand } from '../commands/register';
import { DisposableStore } from '../disposables';
import { logError } from '../notices';
import { PANES_VIEW, inOrder, summarize } from '../pane-summary';
import type { Services } from '../services';
import { takesAnswers } from './question';
import { tooltipFor } from './tooltip';

/**
 * The editor redraws a tree only after 200 ms without a change (`extHostTreeViews.ts`). With refreshes
 * closer than that, one program that animates its title would freeze the whole view.
 */
const REFRESH_MS = 300;

/** Output causes no event. So while the view is on screen, it asks this often when each pane last had any. */
const POLL_MS = 3000;

/** At the side bar's default width, this leaves room for the folder. */
const LABEL_CHARACTERS = 26;

/** What a command gets as its argument. A pane keeps the same one, by which the editor knows it. */
interface Row {
  readonly paneId: string;
  readonly click: vscode.Disposable;
  item?: vscode.TreeItem;
  wish?: WishRow;
  /** When the pane last had output, as of the last poll or tooltip. */
  lastOutputAt?: number | null;
  /** The editor keeps a tooltip until its row is refreshed, so one with old lines needs that. */
  tooltip?: 'current' | 'stale';
}

/** A second line, below a pane that wants something. The side bar is too narrow for it in the first. */
interface WishRow {
  readonly paneId: string;
  readonly item: vscode.TreeItem;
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
export class PanesView extends DisposableStore implements vscode.TreeDataProvider<Row | WishRow> {
  private readonly changed = this.own(new vscode.EventEmitter<Row[] | undefined>());
  private readonly pendingRefresh = this.own(new Debounce(REFRESH_MS, () => this.refresh()));
  private readonly nextPoll = this.own(
    new Debounce(POLL_MS, () => void this.poll().catch(logError)),
  );
  private readonly view: vscode.TreeView<Row | WishRow>;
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

  getChildren(parent?: Row): (Row | WishRow)[] {
    return parent ? [parent.wish ?? []].flat() : [...this.rows.values()];
  }

  getTreeItem({ item }: Row | WishRow): vscode.TreeItem {
    return item ?? {};
  }

  async resolveTreeItem(
    item: vscode.TreeItem,
    { paneId }: Row | WishRow,
  ): Promise<vscode.TreeItem> {
    const { backend, tabs } = this.services;
    const [pane, row] = [backend.panes.get(paneId), this.rows.get(paneId)];
    if (!pane || !row) return item;
    row.tooltip = 'current';
    const handle = backend.current?.pane(pane.id);
    // Output that the tooltip shows already must not make the next poll close it.
    row.lastOutputAt = (await handle?.info().catch(logError))?.lastOutputAt;
    const screen = await handle?.screen().catch(logError);
    return { ...item, tooltip: tooltipFor(pane, screen ?? '', tabs) };
  }

  private async poll(): Promise<void> {
    for (const { id, lastOutputAt } of (await this.services.backend.current?.list()) ?? []) {
      const row = this.rows.get(id);
      if (!row) continue;
      if (row.tooltip && lastOutputAt !== row.lastOutputAt) row.tooltip = 'stale';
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
    const [before, idsBefore] = [this.rows, this.itemIds];
    const changed: Row[] = [];
    this.rows = new Map();
    for (const pane of panes) {
      const row = before.get(pane.id) ?? this.createRow(pane);
      const lastOutputAt = Math.max(pane.lastOutputAt ?? 0, row.lastOutputAt ?? 0) || null;
      const drawn = this.itemsFor({ ...pane, lastOutputAt });
      if (
        row.tooltip === 'stale' ||
        !isDeepStrictEqual(drawn, { item: row.item, wish: row.wish })
      ) {
        changed.push(Object.assign(row, drawn));
        row.tooltip = undefined;
      }
      this.rows.set(pane.id, row);
    }
    for (const [id, { click }] of before) if (!this.rows.has(id)) click.dispose();
    if (!isDeepStrictEqual(idsBefore, this.itemIds)) this.changed.fire(undefined);
    else if (changed.length > 0) this.changed.fire(changed);
  }

  private get itemIds(): unknown[] {
    return [...this.rows.values()].map(({ item }) => item?.id);
  }

  private createRow({ id, lastOutputAt }: PaneInfo): Row {
    const show = (): Promise<void> => this.services.tabs.show(id);
    return { paneId: id, lastOutputAt, click: registerCommand(clickCommand(id), show) };
  }

  private itemsFor(pane: PaneInfo): Pick<Row, 'item' | 'wish'> {
    const { tabs } = this.services;
    const { label, brief, folder, wish, icon } = summarize(pane, tabs);
    // The manifest's `when` clauses look for these words.
    const flags = [
      pane.state,
      pane.attention && 'attention',
      pane.activity === 'waiting' && 'waiting',
      takesAnswers(pane) && 'answerable',
      tabs.hasTab(pane.id) && 'open',
    ];
    const common = {
      contextValue: flags.filter(Boolean).join(' '),
      command: { command: clickCommand(pane.id), title: 'Attach' },
    };
    const { None, Expanded } = vscode.TreeItemCollapsibleState;
    const item = {
      ...common,
      // The editor keeps a row collapsed by its id, so one that gains a second line needs another.
      id: wish ? `${pane.id}!` : pane.id,
      label: label.length > LABEL_CHARACTERS ? `${clip(label, LABEL_CHARACTERS - 1)}…` : label,
      description: `${folder} · ${brief}`,
      iconPath: icon,
      collapsibleState: wish ? Expanded : None,
    };
    const second = { ...common, id: `${pane.id}/wish`, label: wish };
    return { item, wish: wish ? { paneId: pane.id, item: second } : undefined };
  }
}
