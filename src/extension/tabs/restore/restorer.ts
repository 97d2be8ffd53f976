import type * as vscode from 'vscode';
import type { PaneInfo } from '../../../client';
import { codeOf } from '../../../protocol/errors';
import { DisposableStore } from '../../disposables';
import { logError } from '../../notices';
import { FOLDERLESS } from '../../workspace-id';
import { type Layout, mapLayout, panelFrontOf } from '../layout/layout';
import type { LayoutTracker } from '../layout/layout-tracker';
import { readLayout } from '../layout/stored-layout';
import { WorkspaceHandover } from '../layout/workspace-handover';
import { isRestorable } from '../pane-meta';
import type { TabServices } from '../services';
import type { TabOpener } from '../tab-opener';
import { DeadTerminalCloser } from './dead-terminal-closer';
import { StepExecutor } from './executor';
import { planActive, planRestore } from './plan';
import { StartupTerminal } from './startup-terminal';

export interface Restored {
  /** Every pane, as it was when the plan was made. */
  panes: PaneInfo[];
  /** The stored layout, with the panes that return as tasks. */
  layout: Layout<string>;
}

/** Gives this workspace's panes their tabs, once, when the window first hears from the backend. */
export class Restorer extends DisposableStore {
  private readonly deadTerminals: DeadTerminalCloser;
  private readonly handover: WorkspaceHandover;

  readonly executor: StepExecutor;
  readonly startupTerminal: StartupTerminal;
  /** Settles when the plan has been carried out. While no backend can be reached, it waits. */
  readonly done: Promise<Restored>;

  constructor(
    private readonly services: TabServices,
    private readonly tracker: LayoutTracker,
    private readonly opener: TabOpener,
    state: vscode.Memento,
    private readonly returnsAsTask: (pane: PaneInfo) => boolean,
  ) {
    super();
    const { backend, tabs } = services;
    this.deadTerminals = this.own(new DeadTerminalCloser(tabs, state));
    this.handover = this.own(new WorkspaceHandover(services, state));
    this.startupTerminal = this.own(new StartupTerminal(tabs, tracker, state));
    this.executor = this.own(new StepExecutor(services, tracker, opener, this.deadTerminals));
    const firstSync = new Promise<PaneInfo[]>((resolve) => {
      this.own(backend.onDidChange((event) => event.type === 'sync' && resolve(event.panes)));
    });
    this.done = firstSync.then((panes) => this.restore(panes));
  }

  private async restore(found: PaneInfo[]): Promise<Restored> {
    const { workspace, launcher, tabs } = this.services;
    const { executor, startupTerminal } = this;
    const panes = await this.handover.inherit(found).catch((error: unknown) => {
      logError(error);
      return found;
    });
    const wanted = await this.notShownElsewhere(
      panes.filter((pane) => isRestorable(pane, workspace)),
    );
    const stored = readLayout(wanted, workspace);
    const layout = readLayout(
      wanted.filter((pane) => !this.returnsAsTask(pane)),
      workspace,
    );
    const hasDeadTerminals = this.deadTerminals.hasSuspects;
    const steps = planRestore(layout, { columns: executor.readColumns(), hasDeadTerminals });
    await executor.run(steps).catch(logError);
    await this.opener.untilOpen([...tabs]);

    // Finding this window's links runs a hidden terminal. The editor starts terminals one after
    // another, so when that one has ended, any that the editor wanted at start-up has been asked for.
    const discovery = wanted.length > 0 ? launcher.environment.discover() : Promise.resolve();
    startupTerminal.expect(stored.panel.length > 0, discovery);
    this.closeBuiltInStray(layout)
      .catch(logError)
      .finally(() => startupTerminal.endSearch());
    return { panes, layout: stored };
  }

  /** The editor's start-up terminal covers the panel's front tab, and would leave the first in its place. */
  private async closeBuiltInStray(restored: Layout<string>): Promise<void> {
    const { tabs } = this.services;
    const before = new Set(tabs);
    const stray = await this.startupTerminal.findBuiltIn();
    const current = mapLayout(this.tracker.layout, ({ link }) => link.paneId);
    if (!stray || current.panel.length === 0) return;
    const askedFor = [...tabs].findLast((tab) => !before.has(tab));
    if (askedFor) {
      this.startupTerminal.close(stray);
      return askedFor.terminal?.show();
    }
    const layout = panelFrontOf(current) ? current : restored;
    tabs.forPane(panelFrontOf(layout) ?? '')?.terminal?.show(true);
    this.startupTerminal.close(stray);
    await this.executor.run(planActive(layout).filter(({ type }) => type === 'activate'));
  }

  /** Windows without a folder share their panes out: each takes those that no other shows. */
  private async notShownElsewhere(panes: PaneInfo[]): Promise<PaneInfo[]> {
    const { backend, workspace } = this.services;
    if (workspace !== FOLDERLESS) return panes;
    const isFree = await Promise.all(
      panes.map(async ({ id }) => {
        try {
          const pane = await backend.pane(id);
          (await pane.attach({ exclusive: true, defer: true })).detach();
          return true;
        } catch (error) {
          return codeOf(error) !== 'PaneShown';
        }
      }),
    );
    return panes.filter((_, index) => isFree[index]);
  }
}
