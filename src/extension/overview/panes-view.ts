import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { printable } from '../../protocol/text';
import { Owner, Timer } from '../disposables';
import { FOLDERLESS } from '../tabs/notes';
import type { Tabs } from '../tabs/tabs';
import { inOrder, isHere, summarize } from './summary';

export const PANES_VIEW = 'everpane.panes';

/** Restoring a window changes every pane at once. */
const REFRESH_MS = 100;

/** Ages are in minutes. Only they need a clock, and only while the view is on screen. */
const AGE_MS = 60_000;

/** What a command gets as its argument. A pane keeps the same one, by which the editor knows it. */
interface Row {
  readonly paneId: string;
  item?: vscode.TreeItem;
}

/** The tree of all panes, with a badge for those that need attention. */
export class PanesView extends Owner implements vscode.TreeDataProvider<Row> {
  private readonly changed = this.own(new vscode.EventEmitter<Row[] | undefined>());
  private readonly soon = this.own(new Timer(() => this.refresh()));
  private readonly clock = this.own(new Timer(() => this.refresh()));
  private readonly view: vscode.TreeView<Row>;
  private rows = new Map<string, Row>();

  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly tabs: Tabs) {
    super();
    this.view = this.own(
      vscode.window.createTreeView(PANES_VIEW, { treeDataProvider: this, canSelectMany: true }),
    );
    const { backend } = tabs;
    this.on(
      [
        backend.onDidChange,
        backend.onDidChangeConnection,
        tabs.onDidChange,
        this.view.onDidChangeVisibility,
      ],
      () => this.soon.ensure(REFRESH_MS),
    );
  }

  getChildren(parent?: Row): Row[] {
    return parent ? [] : [...this.rows.values()];
  }

  getTreeItem({ item }: Row): vscode.TreeItem {
    return item ?? {};
  }

  private refresh(): void {
    const { backend } = this.tabs;
    const panes = inOrder(backend.panes.values());
    const value = panes.filter((pane) => pane.attention).length;
    const tooltip = value === 1 ? '1 pane needs attention' : `${value} panes need attention`;
    this.view.badge = value > 0 ? { value, tooltip } : undefined;
    const stale = !backend.current && panes.length > 0;
    this.view.message = stale
      ? 'No backend is connected. This is how the panes last were.'
      : backend.problem;
    if (this.view.visible) this.clock.start(AGE_MS);
    this.draw(panes);
  }

  /** While a row is being drawn again, a click on it is lost and its tooltip closes. So few are. */
  private draw(panes: PaneInfo[]): void {
    const before = this.rows;
    const changed: Row[] = [];
    this.rows = new Map();
    for (const pane of panes) {
      const row = before.get(pane.id) ?? { paneId: pane.id };
      const item = this.itemFor(pane);
      if (!isDeepStrictEqual(item, row.item)) changed.push(row);
      row.item = item;
      this.rows.set(pane.id, row);
    }
    if (!isDeepStrictEqual([...before.keys()], [...this.rows.keys()])) this.changed.fire(undefined);
    else if (changed.length > 0) this.changed.fire(changed);
  }

  private itemFor(pane: PaneInfo): vscode.TreeItem {
    const { label, brief, directory, icon, state } = summarize(pane, this.tabs);
    const flags = [pane.state, pane.attention && 'attention', this.tabs.forPane(pane.id) && 'open'];
    return {
      id: pane.id,
      label,
      description: `${brief} · ${directory}`,
      iconPath: icon,
      tooltip: tooltipFor(pane, `${label}: ${state}`),
      contextValue: flags.filter(Boolean).join(' '),
      command: { command: 'everpane.attach', title: 'Attach', arguments: [pane.id] },
    };
  }
}

function tooltipFor(pane: PaneInfo, heading: string): string {
  const elsewhere = !isHere(pane) && pane.workspace !== FOLDERLESS && pane.workspace;
  return [
    heading,
    pane.attention?.message,
    pane.commandLine && `Command: ${pane.commandLine}`,
    `Directory: ${pane.cwd}`,
    elsewhere &&
      `Workspace: ${URL.canParse(elsewhere) ? vscode.Uri.parse(elsewhere).path : elsewhere}`,
    `Started: ${new Date(pane.createdAt).toLocaleString(vscode.env.language)}`,
    `Id: ${pane.id}`,
  ]
    .flatMap((line) => (line ? printable(line) : []))
    .join('\n');
}
