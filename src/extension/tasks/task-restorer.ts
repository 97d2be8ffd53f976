import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { type Warnings, logError } from '../notices';
import { type Layout, mapLayout, panelFrontOf, tabsOf, withActive } from '../tabs/layout/layout';
import { taskKeyOf } from '../tabs/pane-meta';
import { isDead } from '../tabs/restore/dead-terminal-closer';
import { planActive } from '../tabs/restore/plan';
import type { Restored } from '../tabs/restore/restorer';
import { ShellTab } from '../tabs/shell-tab';
import type { Tabs } from '../tabs/tabs';
import { editorCaughtUp, untilEditor } from '../tabs/wait';
import { TASK_TYPE, declarationOf, keyOf } from './definition';
import { obstacleToResuming, runsOnOpen, terminalsOf } from './resume';

/** No event says that the editor has given up on a task. It may first wait for other extensions. */
const TASK_START_MS = 30_000;

/** Brings back this workspace's running tasks: as tasks if it can, and else as plain tabs. */
export class TaskRestorer {
  /** The tasks that are about to be run only so that they attach, by key. */
  private readonly resuming = new Set<string>();

  constructor(
    private readonly tabs: Tabs,
    private readonly warnings: Warnings,
  ) {
    tabs.restored.then((restored) => this.restore(restored)).catch(logError);
  }

  /** Whether the task's next run only attaches to a pane from before this window started. */
  async isResuming(task: vscode.Task): Promise<boolean> {
    await this.tabs.ready;
    return this.resuming.has(keyOf(task));
  }

  private restore({ panes, layout }: Restored): void {
    for (const pane of panes.filter(({ id }) => tabsOf(layout).includes(id))) {
      const key = taskKeyOf(pane);
      if (!key) continue;
      if (this.tabs.hasTab(pane.id)) {
        this.explain(pane, key, obstacleToResuming(key));
        continue;
      }
      this.resuming.add(key);
      this.resume(pane, key, layout)
        .catch(logError)
        .finally(() => this.resuming.delete(key));
    }
  }

  private async resume(pane: PaneInfo, key: string, stored: Layout<string>): Promise<void> {
    const { services, layout } = this.tabs;
    const declaration = declarationOf(key);
    const label = declaration?.label ?? '';
    // After an extension host has ended, its dead terminal makes the editor think that the task is active.
    let hadDeadTerminal = false;
    for (const terminal of terminalsOf(label)) {
      if (!(await isDead(terminal))) continue;
      hadDeadTerminal = true;
      terminal.dispose();
    }

    // A task whose `presentation` asks for it is revealed, whatever its provider says.
    let before = this.currentLayout();
    const listener = vscode.window.onDidOpenTerminal((terminal) => {
      if (terminalsOf(label).includes(terminal)) before = this.currentLayout();
    });
    const isAutomatic = declaration && runsOnOpen(declaration) && !hadDeadTerminal;
    const obstacle = isAutomatic ? undefined : await this.execute(key);
    const tab = (): unknown => services.tabs.forPane(pane.id)?.terminal;
    if (!obstacle) await untilEditor(services.tabs, tab, TASK_START_MS);
    listener.dispose();

    if (!services.tabs.forPane(pane.id) && services.backend.panes.has(pane.id)) {
      layout.opener.openGroup([ShellTab.forPane(services, pane, true)]);
      this.explain(pane, key, obstacle ?? 'the editor did not run it');
    }
    const wanted =
      panelFrontOf(stored) === pane.id && !before.focused
        ? { ...withActive(before, pane.id), focused: stored.active === pane.id && stored.focused }
        : before;
    const { reveal, focus } = declaration?.presentation ?? {};
    if (wanted === before && reveal !== 'always' && !focus) return;
    await editorCaughtUp();
    await layout.watcher.ignoreDuring(layout.executor.run(planActive(wanted)));
  }

  private currentLayout(): Layout<string> {
    return mapLayout(this.tabs.layout.tracker.layout, ({ link }) => link.paneId);
  }

  /** Has the editor run the task, or says why not. */
  private async execute(key: string): Promise<string | undefined> {
    const tasks = await vscode.tasks.fetchTasks({ type: TASK_TYPE });
    const task = tasks.find((candidate) => keyOf(candidate) === key);
    const obstacle = task ? obstacleToResuming(key) : 'the editor does not know the task';
    if (task && !obstacle) await vscode.tasks.executeTask(task);
    return obstacle;
  }

  private explain(pane: PaneInfo, key: string, obstacle: string | undefined): void {
    if (!obstacle) return;
    const message =
      `The task "${this.tabs.labelOf(pane)}" is still running, and is shown as a plain terminal, ` +
      `because ${obstacle}. Run the task to attach it again.`;
    this.warnings.once(`task ${key} ${obstacle}`, message);
  }
}
