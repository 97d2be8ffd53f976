import * as vscode from 'vscode';
import type { PaneInfo, Size } from '../../client';
import { shellStatus } from '../../protocol/signals';
import { Owner } from '../disposables';
import { logError, showError } from '../notices';
import { everpaneSettings, historyLimits } from '../settings';
import type { Launcher } from '../shell/launcher';
import { currentWorkspace, isTaskToResume, placeKey } from '../tabs/notes';
import type { Tabs } from '../tabs/tabs';
import { PaneTerminal, ptyOf } from '../terminal/pane-terminal';
import type { PaneEnd, Sequel } from '../terminal/source';
import { TASK_TYPE, keyOf, keyOfPane, programOf } from './definition';
import { resumeTask, terminalsOf } from './resume';

/** The status of a task that could not start, or whose pane was lost. */
const FAILED = 1;

/** One run of a task in this window. */
interface Run {
  task: vscode.Task;
  pty: PaneTerminal;
}

/** The task type `everpane`. A task has at most one running pane, which running it again attaches to. */
export class Tasks extends Owner implements vscode.TaskProvider {
  private readonly runs = new Set<Run>();
  /** Restart Task runs a task again the moment that it is terminated, which takes a little longer. */
  private terminating: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly tabs: Tabs,
    private readonly launcher: Launcher,
  ) {
    super();
    this.own(vscode.tasks.registerTaskProvider(TASK_TYPE, this));
    this.own(vscode.window.onDidCloseTerminal((terminal) => this.terminalClosed(terminal)));
    tabs.showElsewhere = (pane) => this.reveal(pane);
    tabs.elsewhere = () => this.terminals();
  }

  /** There are none but those in `tasks.json`. */
  provideTasks(): vscode.Task[] {
    return [];
  }

  resolveTask(task: vscode.Task): vscode.Task {
    const { definition, scope = vscode.TaskScope.Workspace, name } = task;
    const execution = new vscode.CustomExecution((resolved) => this.start(task, resolved));
    return new vscode.Task(definition, scope, name, TASK_TYPE, execution);
  }

  /** Brings back this workspace's running tasks, as tasks if it can, and else as plain tabs. */
  async restore(): Promise<void> {
    for (const pane of [...this.tabs.backend.panes.values()].filter(isTaskToResume)) {
      const resumed = await resumeTask(pane).catch(logError);
      if (resumed || this.runOf(pane) || this.tabs.forPane(pane.id)) continue;
      this.tabs.open(pane, { order: this.tabs.layout.nextOrder() }, { restored: true });
    }
  }

  private async start(task: vscode.Task, definition: vscode.TaskDefinition): Promise<PaneTerminal> {
    await this.terminating;
    // If there is no backend, starting the pane meets the same error, and shows it in the terminal.
    const running = await this.panesOf(task).then(
      (panes) => panes.find(({ state }) => state === 'running'),
      () => undefined,
    );
    if (running) await this.takeFromTab(running);
    const pty: PaneTerminal = new PaneTerminal(this.tabs.backend, {
      pane: running?.id ?? (async (size) => this.spawn(task, definition, await size())),
      // Problem matchers read a terminal that nobody has shown.
      attach: { complete: true, defer: false },
      links: this.launcher.environment,
      restored: running !== undefined,
      ifNotStarted: { type: 'close', exitCode: FAILED },
      ended: (end) => this.ended(pty, end),
    });
    const run = { task, pty };
    this.runs.add(run);
    pty.onDidClose(() => this.runs.delete(run));
    return pty;
  }

  /** A task's new pane takes the place of its last, as a task's terminal is reused. */
  private async spawn(
    task: vscode.Task,
    definition: vscode.TaskDefinition,
    size: Size,
  ): Promise<string> {
    const { env, ...program } = programOf(task, definition);
    const client = await this.tabs.backend.client();
    const options = await this.launcher.program(program.cwd, env);
    const earlier = await this.panesOf(task);
    // Another window may have started it meanwhile.
    const running = earlier.find(({ state }) => state === 'running');
    if (running) return running.id;
    const { id } = await client.spawn({
      ...options,
      ...program,
      env: { ...options.env, ...env },
      size,
      name: task.name,
      origin: 'task',
      workspace: currentWorkspace(),
      history: historyLimits(),
      meta: { task: keyOf(task) },
    });
    await Promise.allSettled(earlier.map((pane) => client.pane(pane.id).close()));
    return id;
  }

  private ended({ paneId, isShown }: PaneTerminal, end: PaneEnd): Promise<Sequel> {
    // A task's terminal takes no focus, yet someone who is there sees how it ends.
    if (paneId && end.reason === 'exited' && isShown && vscode.window.state.focused) {
      this.tabs.backend.current?.pane(paneId).dismissAttention().catch(logError);
    }
    const lost = end.reason === 'lost' || end.reason === 'missing';
    const message = lost ? 'The task was lost with the backend. Run it again.' : undefined;
    return Promise.resolve({ type: 'close', exitCode: shellStatus(end), message });
  }

  /** The editor does not say which terminal is a task's, but closes its Pseudoterminal just before. */
  private terminalClosed(terminal: vscode.Terminal): void {
    const run = ptyOf(terminal) ? undefined : [...this.runs].find(({ pty }) => pty.wasClosed);
    if (!run) return;
    this.runs.delete(run);
    const { User, Unknown } = vscode.TerminalExitReason;
    const reason = terminal.exitStatus?.reason;
    // Terminate Task gives no reason. A reload, a quit and another extension each give their own.
    if (reason !== User && reason !== Unknown) return;
    const keep = reason === User && everpaneSettings().get('onTabClose') === 'detach';
    const end = async (): Promise<void> => {
      const id = await run.pty.settledPaneId();
      if (id) await (keep ? this.tabs.detach(id) : (await this.tabs.backend.pane(id)).close());
    };
    this.terminating = Promise.all([this.terminating, end().catch(showError)]);
  }

  private async takeFromTab({ id }: PaneInfo): Promise<void> {
    if (this.tabs.forPane(id)) await this.tabs.detach(id);
    await (await this.tabs.backend.pane(id)).update({ meta: { [placeKey()]: {} } });
  }

  private reveal(pane: PaneInfo): boolean {
    const run = this.runOf(pane);
    const terminal = run && terminalsOf(run.task.name).at(-1);
    terminal?.show();
    return terminal !== undefined;
  }

  /** Only a name tells whose a terminal is, so namesakes are left out: a signal must not stray. */
  private terminals(): Map<vscode.Terminal, PaneTerminal> {
    const pairs = [...this.runs].flatMap(({ task, pty }) => {
      const [terminal, ...namesakes] = terminalsOf(task.name);
      return terminal && namesakes.length === 0 && !pty.wasClosed ? [[terminal, pty] as const] : [];
    });
    return new Map(pairs);
  }

  private runOf(pane: PaneInfo): Run | undefined {
    return [...this.runs].find(({ pty }) => pty.paneId === pane.id);
  }

  private async panesOf(task: vscode.Task): Promise<PaneInfo[]> {
    const panes = await (await this.tabs.backend.client()).list();
    return panes.filter((pane) => keyOfPane(pane) === keyOf(task));
  }
}
