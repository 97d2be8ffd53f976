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

/** What a command gets as its argument. */
interface Node {
  paneId: string;
}

/** The tree of all panes, with a badge for those that need attention. */
export class PanesView extends Owner implements vscode.TreeDataProvider<Node> {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly soon = this.own(new Timer(() => this.refresh()));
  private readonly clock = this.own(new Timer(() => this.refresh()));
  private readonly view: vscode.TreeView<Node>;
  private items = new Map<string, vscode.TreeItem>();
  private drawn = '';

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

  getChildren(): Node[] {
    return [...this.items.keys()].map((paneId) => ({ paneId }));
  }

  getTreeItem({ paneId }: Node): vscode.TreeItem {
    return this.items.get(paneId) ?? {};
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

    const items = panes.map((pane) => this.itemFor(pane));
    // Drawing again would close a tooltip that someone is reading.
    const drawn = JSON.stringify(items);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.items = new Map(items.map((item) => [item.id!, item]));
    this.changed.fire();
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
