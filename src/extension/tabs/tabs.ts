import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { codeOf } from '../../protocol/errors';
import type { BackendMirror } from '../backend-mirror';
import { DisposableStore, until } from '../disposables';
import { logError, plain, showError } from '../notices';
import type { PaneTabs } from '../services';
import { everpaneSettings, terminalSettings } from '../settings';
import type { Launcher } from '../shell/launcher';
import { EditorWindow } from '../terminal/editor-window';
import { FOLDERLESS, currentWorkspace } from '../workspace-id';
import { Arranger } from './layout/arranger';
import { PaneLabels } from './pane-labels';
import { isPlaced, isRestorable, placeKey, placeOf, taskKeyOf } from './pane-meta';
import { ProfileProvider } from './profile-provider';
import { StartupTerminal } from './restore/startup-terminal';
import { WorkspaceHandover } from './restore/workspace-handover';
import { ShellTab } from './shell-tab';
import { type TabServices, TabSet } from './tab';
import { TabNames } from './tab-names';
import { registerTildePathLinks } from './tilde-path-links';

/** If the backend takes longer than this to answer, a new terminal opens anyway, and says what is wrong. */
const BACKEND_WAIT_MS = 5000;

/** This window's tabs: it puts the parts of this folder together, and is what other features call. */
export class Tabs extends DisposableStore implements PaneTabs {
  readonly onDidChange: vscode.Event<unknown>;
  readonly services: TabServices;
  readonly arranger: Arranger;
  /** Gives the running tasks' panes, once the others have tabs. While no backend can be reached, it waits. */
  readonly restored: Promise<PaneInfo[]>;
  /** What a person asks for waits for this, so that it comes after the restored tabs. */
  readonly ready: Promise<unknown>;

  constructor(
    backend: BackendMirror,
    launcher: Launcher,
    /** The workspace's state. */
    state: vscode.Memento,
    /** Whether the editor will run this pane's task again, and so give it a terminal. */
    returnsAsTask: (pane: PaneInfo) => boolean,
  ) {
    super();
    const tabs = this.own(new TabSet());
    const services: TabServices = {
      backend,
      launcher,
      tabs,
      window: this.own(new EditorWindow(launcher.environment)),
      labels: new PaneLabels(),
      workspace: currentWorkspace(),
      reopened: new Set(),
    };
    this.services = services;
    this.onDidChange = tabs.onDidChange;
    this.own(backend.onDidChange((event) => services.labels.observe(event)));
    this.own(new TabNames(services));
    this.own(registerTildePathLinks(tabs));

    const arranger = (this.arranger = this.own(new Arranger(services, state)));
    const startupTerminal = this.own(new StartupTerminal(services, arranger, state));
    const handover = this.own(new WorkspaceHandover(services, state));
    const firstSync = new Promise<void>((resolve) => {
      this.own(backend.onDidChange((event) => event.type === 'sync' && resolve()));
    });
    this.restored = firstSync.then(async () => {
      await handover.inherit().catch(logError);
      const panes = await panesToRestore(services);
      await arranger.restore(panes, returnsAsTask).catch(logError);
      await startupTerminal.afterRestore(panes.length > 0, panes.some(returnsAsTask));
      return panes.filter(taskKeyOf);
    });
    const gaveUp = delay(BACKEND_WAIT_MS, undefined, { ref: false });
    this.ready = Promise.race([this.restored, gaveUp.then(() => backend.current && this.restored)]);
    // The editor's own request can only be told from a person's once it is known what is restored.
    const failed = until(() => backend.problem, [backend.onDidChangeConnection]);
    const isKnown = Promise.race([this.restored, failed]);
    this.own(new ProfileProvider(services, arranger, startupTerminal, isKnown));
    this.own(vscode.window.onDidCloseTerminal((terminal) => this.terminalClosed(terminal)));
  }

  hasTab(paneId: string): boolean {
    return this.services.tabs.forPane(paneId) !== undefined;
  }

  kindOf(terminal: vscode.Terminal | undefined): 'shell' | 'task' | undefined {
    return this.services.tabs.forTerminal(terminal)?.kind;
  }

  bracketsPastes(terminal: vscode.Terminal): boolean {
    return this.services.tabs.forTerminal(terminal)?.link.screen?.bracketsPastes ?? false;
  }

  async paneIdOf(terminal: vscode.Terminal | undefined): Promise<string | undefined> {
    return this.services.tabs.forTerminal(terminal)?.link.settledPaneId();
  }

  labelOf(pane: PaneInfo): string {
    return this.services.labels.labelOf(pane);
  }

  isInWorkspace(pane: PaneInfo): boolean {
    return placeOf(pane, this.services.workspace) !== undefined;
  }

  async create(cwd: string, name?: string, column?: vscode.ViewColumn): Promise<void> {
    await this.ready;
    const tab = ShellTab.forNewShell(this.services, { cwd: () => cwd, name }, cwd);
    await this.arranger.open(tab, column);
  }

  async split(paneId: string): Promise<void> {
    await this.ready;
    if (!this.hasTab(paneId)) await this.show(paneId);
    const parent = this.services.tabs.forPane(paneId);
    if (parent) await this.arranger.open(ShellTab.forSplit(this.services, parent), parent);
  }

  async show(paneId: string, preserveFocus = false): Promise<void> {
    const { backend, launcher, workspace } = this.services;
    await this.ready;
    const handle = await backend.pane(paneId);
    if (!preserveFocus) await handle.dismissAttention();
    const pane = await handle.info();
    if (!isPlaced(pane, workspace)) await handle.update({ meta: { [placeKey(workspace)]: {} } });
    void launcher.environment.discover();
    await this.arranger.show(pane.id, !preserveFocus);
  }

  async detach(paneId: string): Promise<void> {
    const { backend, workspace } = this.services;
    const handle = await backend.pane(paneId);
    const place = (await handle.info()).workspace === workspace ? { detached: true } : null;
    await handle.update({ meta: { [placeKey(workspace)]: place } });
    await this.arranger.update();
  }

  async close(paneId: string): Promise<void> {
    const { backend, workspace } = this.services;
    await (await backend.pane(paneId)).close({ reopenable: true, closedIn: workspace });
  }

  async reopenClosed(): Promise<void> {
    const { backend, workspace, reopened } = this.services;
    const pane = await (await backend.client()).reopen({ workspace });
    if (pane) reopened.add(pane.id);
    if (pane) await this.show(pane.id);
    else
      void vscode.window.showInformationMessage('No pane has been closed in the last ten minutes.');
  }

  beforeCommandNavigation(): void {
    this.services.tabs.active?.link.screen?.pauseReports();
  }

  private terminalClosed(terminal: vscode.Terminal): void {
    const { User, Extension, Shutdown } = vscode.TerminalExitReason;
    const { tabs } = this.services;
    const tab = tabs.forTerminal(terminal);
    const reason = terminal.exitStatus?.reason;
    if (tab?.kind !== 'shell' || reason === Shutdown) return;
    const area = this.arranger.wasInEditorArea(tab) ? 'editor' : 'panel';
    tabs.delete(tab);
    // The editor does not close a Pseudoterminal that has closed itself.
    tab.link.close();
    const settle = async (): Promise<void> => {
      const id = await tab.link.settledPaneId();
      if (id && reason === User) await this.afterUserClosed(id, area);
      else if (id && reason === Extension) await this.detach(id);
    };
    settle().catch((error: unknown) => codeOf(error) === 'PaneNotFound' || showError(error));
  }

  /**
   * What closing a tab by hand does to its pane. The tab has gone by now: `confirmOnKill` never asks
   * for a Pseudoterminal, which has no child processes (terminalService.ts, `safeDisposeTerminal`).
   */
  private async afterUserClosed(paneId: string, area: 'panel' | 'editor'): Promise<void> {
    if (everpaneSettings().get('onTabClose') === 'detach') return this.detach(paneId);
    const pane = await (await this.services.backend.pane(paneId)).info();
    const confirm = terminalSettings().get<string>('confirmOnKill', '');
    if (!pane.busy || ![area, 'always'].includes(confirm)) return this.close(paneId);

    await this.detach(paneId);
    const job = pane.commandLine ?? pane.foreground ?? this.labelOf(pane);
    const choice = await vscode.window.showWarningMessage(
      plain(`"${job}" is still running in the pane whose tab you closed.`),
      'Terminate',
      'Reopen',
      'Keep Running',
    );
    if (choice === 'Terminate') await this.close(paneId);
    if (choice === 'Reopen') await this.show(paneId);
  }
}

/** Windows without a folder share their panes out: each takes those that no other shows. */
async function panesToRestore({ backend, workspace }: TabServices): Promise<PaneInfo[]> {
  const panes = [...backend.panes.values()].filter((pane) => isRestorable(pane, workspace));
  if (workspace !== FOLDERLESS) return panes;
  const isFree = async ({ id }: PaneInfo): Promise<boolean> => {
    try {
      (await (await backend.pane(id)).attach({ exclusive: true, defer: true })).detach();
      return true;
    } catch (error) {
      return codeOf(error) !== 'PaneShown';
    }
  };
  const verdicts = await Promise.all(panes.map(isFree));
  return panes.filter((_, index) => verdicts[index]);
}
