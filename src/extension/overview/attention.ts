import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { Owner, Timer } from '../disposables';
import { logError, plain, showError } from '../notices';
import { everpaneSettings } from '../settings';
import { labelOf } from '../tabs/label';
import type { Tabs } from '../tabs/tabs';
import { PANES_VIEW } from './panes-view';
import { inOrder, isHere } from './summary';

/** Time for a tab that is being restored or shown to clear its own mark. */
const SETTLE_MS = 700;

/** The least time between two notifications. What happens in it is told in the next. */
const QUIET_MS = 15_000;

/** A notification names this many panes, and counts the rest. */
const NAMED_PANES = 3;

/** The marks that some window has told of, so that neither another nor a reload tells again. */
const TOLD = 'attentionTold';

function markOf({ id, attention }: PaneInfo): string {
  return `${id}@${attention?.at}`;
}

/** Tells the user of panes that need attention: one summary on return, then at a bounded rate. */
export class AttentionNotices extends Owner {
  private readonly timer = this.own(new Timer(() => this.tell()));
  private readonly since = Date.now();
  private quietUntil = 0;

  constructor(
    private readonly tabs: Tabs,
    private readonly state: vscode.Memento,
  ) {
    super();
    this.own(
      tabs.backend.onDidChange(
        ({ type }) => (type === 'attention' || type === 'sync') && this.plan(),
      ),
    );
    this.own(vscode.window.onDidChangeWindowState(({ focused }) => focused && this.plan()));
    this.own(vscode.window.onDidChangeActiveTerminal(() => this.dismissFinished()));
  }

  /** Shows the pane that has waited longest, this workspace's first. */
  async showNext(): Promise<void> {
    const panes = await (await this.tabs.backend.client()).list();
    const waiting = panes
      .filter((pane) => pane.attention)
      .sort((a, b) => a.attention!.at - b.attention!.at);
    const [next] = inOrder(waiting);
    if (next) await this.tabs.show(next.id);
    else vscode.window.setStatusBarMessage('No pane needs attention.', QUIET_MS / 3);
  }

  private plan(): void {
    this.timer.ensure(Math.max(SETTLE_MS, this.quietUntil - Date.now()));
  }

  /** A running pane's attachment tells the backend when it is looked at. A finished one has none. */
  private dismissFinished(): void {
    const pane = this.tabs.active?.pane;
    if (!pane?.attention || pane.state === 'running' || !vscode.window.state.focused) return;
    this.tabs.backend.current?.pane(pane.id).dismissAttention().catch(logError);
  }

  private tell(): void {
    const marked = [...this.tabs.backend.panes.values()].filter((pane) => pane.attention);
    const told = this.state.get<string[]>(TOLD, []);
    const wanted = everpaneSettings().get('attention.notify');
    const news = inOrder(marked).filter(
      (pane) =>
        !told.includes(markOf(pane)) &&
        (wanted || pane.attention!.at < this.since) &&
        // Another workspace's pane is its own window's business, if it has one.
        (isHere(pane) || (pane.clients === 0 && vscode.window.state.focused)),
    );
    if (news.length === 0) return;
    const kept = marked.filter((pane) => news.includes(pane) || told.includes(markOf(pane)));
    void this.state.update(TOLD, kept.map(markOf));
    this.quietUntil = Date.now() + QUIET_MS;
    this.notify(news).catch(showError);
  }

  private async notify(panes: PaneInfo[]): Promise<void> {
    const named = panes
      .slice(0, NAMED_PANES)
      .map((pane) => `${labelOf(pane)}: ${pane.attention?.message}`);
    if (panes.length > NAMED_PANES) named.push(`and ${panes.length - NAMED_PANES} more`);
    const away = panes.every((pane) => pane.attention!.at < this.since)
      ? 'While you were away. '
      : '';
    const count = panes.length > 1 ? `${panes.length} panes need attention. ` : '';
    if (
      !(await vscode.window.showInformationMessage(plain(away + count + named.join('; ')), 'Show'))
    )
      return;
    if (panes.length > 1) await vscode.commands.executeCommand(`${PANES_VIEW}.focus`);
    else await this.tabs.show(panes[0]!.id);
  }
}
