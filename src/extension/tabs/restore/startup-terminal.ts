import * as vscode from 'vscode';
import { processTable } from '../../../host/processes/table';
import { DisposableStore, until } from '../../disposables';
import { log, logError } from '../../notices';
import { isDefaultProfile, terminalSettings } from '../../settings';
import { startingDirectory } from '../../shell/directory';
import type { Arranger } from '../layout/arranger';
import { ShellTab } from '../shell-tab';
import type { TabServices } from '../tab';
import { untilEditor } from '../wait';

const KEY = 'hasOtherTerminals';

/** How long before its extension host a window may have started a shell. */
const HEAD_START_MS = 15_000;

/** The editor reads its profiles again at most every two seconds, and then has to ask its server. */
const PROFILE_KNOWN_MS = 10_000;

/**
 * Gets rid of the terminal that the editor asks for at start-up when it finds the panel open and
 * empty (terminalView.ts, `_initializeTerminal`), which would be a stray beside the restored tabs.
 */
export class StartupTerminal extends DisposableStore {
  private readonly period = new AbortController();
  private readonly hadOthers: boolean;
  private hasOthers = false;
  private isExpected = false;
  private isSearchOver = false;

  constructor(
    private readonly services: TabServices,
    private readonly arranger: Arranger,
    private readonly state: vscode.Memento,
  ) {
    super();
    const { window, TerminalExitReason } = vscode;
    this.hadOthers = state.get(KEY, true);
    if (state.get(KEY) === undefined) void state.update(KEY, false);
    this.on([window.onDidOpenTerminal, services.tabs.onDidChange], () => this.remember());
    this.own(
      window.onDidCloseTerminal(({ exitStatus }) => {
        if (exitStatus?.reason === TerminalExitReason.Shutdown) this.dispose();
        else this.remember();
      }),
    );
    this.remember();
  }

  get mayCome(): boolean {
    return !this.period.signal.aborted;
  }

  /** Works out whether the editor will have asked for a terminal that nobody wants. */
  async afterRestore(hasPanes: boolean, awaitsTasks: boolean): Promise<void> {
    const { tracker, executor } = this.arranger;
    // Finding this window's links runs a hidden terminal. The editor starts terminals one after
    // another, so when that one has ended, any that the editor wanted at start-up has been asked for.
    const discovery = hasPanes && this.services.launcher.environment.discover();
    const hasTabs = tracker.layout.panel.length > 0;
    // The panel can seem closed while one of a split is not drawn yet, or a built-in terminal covers it.
    const isOpen = async (): Promise<boolean> =>
      (await executor.isPanelOpen()) ||
      tracker.layout.panel.flat().some((tab) => tab.isDrawn) ||
      this.candidates().length > 0;
    this.isExpected =
      terminalSettings().get('hideOnStartup', 'never') === 'never' &&
      (hasTabs ? await isOpen() : awaitsTasks);
    if (this.isExpected) log.info('The editor may ask for a terminal for its empty panel.');
    void Promise.resolve(this.isExpected && discovery).then(() => this.period.abort());
    void this.replaceBuiltIn()
      .catch(logError)
      .then(() => {
        this.isSearchOver = true;
        this.remember();
      });
  }

  /** Whether a request that came to the profile during start-up is the editor's own. It makes one. */
  takeRequest(): boolean {
    if (!this.isExpected || !isDefaultProfile()) return false;
    this.isExpected = false;
    this.period.abort();
    return true;
  }

  /**
   * Closes a built-in terminal that is a stray, and gives a pane for one that the editor opened because
   * it did not know the default profile yet. Nothing marks either, so other explanations are ruled out.
   */
  private async replaceBuiltIn(): Promise<void> {
    const { services, arranger, hadOthers } = this;
    const isDefault = isDefaultProfile();
    if (!isDefault && (!this.isExpected || hadOthers)) return;
    const signal = isDefault ? AbortSignal.timeout(PROFILE_KNOWN_MS) : this.period.signal;
    const hasCome = (): boolean => this.candidates().length > 0;
    await until(hasCome, [vscode.window.onDidOpenTerminal], signal).catch(() => {});
    const [terminal, ...more] = this.candidates();
    // One that comes after a change of the default profile is the person's.
    if (!terminal || more.length > 0 || isDefault !== isDefaultProfile()) return;
    const isStray = this.isExpected;
    this.isExpected = false;
    // What is remembered can be stale, so a shell whose age cannot be told is left alone.
    const pid = await terminal.processId;
    const age = (pid === undefined ? undefined : await processTable.lookUp(pid))?.ageMs;
    if (age === undefined ? hadOthers : age > process.uptime() * 1000 + HEAD_START_MS) return;

    const isUnused = (): boolean =>
      age !== undefined && !hadOthers && !terminal.state.isInteractedWith;
    if (!isStray && isUnused())
      await arranger.open(ShellTab.forNewShell(services, { cwd: startingDirectory }));
    // The editor closes a panel that loses its last terminal, and a task's comes late.
    const hasTab = (): boolean => arranger.tracker.layout.panel.length > 0 || !isStray;
    if ((await untilEditor(services.tabs, 'restore a task', hasTab)) && isUnused()) {
      await arranger.closeStartupTerminal(terminal);
    } else if (isDefault && !terminal.exitStatus) {
      void vscode.window.showWarningMessage(
        'The editor opened a built-in terminal while it was starting. That one is not an Everpane ' +
          'pane, so its programs end with the editor.',
      );
    }
  }

  private builtInTerminals(): vscode.Terminal[] {
    return vscode.window.terminals.filter((terminal) => {
      const { creationOptions: options, exitStatus } = terminal;
      const isOurs = 'pty' in options || this.services.tabs.forTerminal(terminal);
      return !isOurs && !exitStatus && !(options as vscode.TerminalOptions).hideFromUser;
    });
  }

  /**
   * Those that the editor made with nothing in mind. It gives each of its own all of these keys
   * (extHostTerminalService.ts, `$acceptTerminalOpened`), while an extension's has those that it set.
   */
  private candidates(): vscode.Terminal[] {
    return this.builtInTerminals().filter(({ creationOptions }) => {
      const { name, shellPath, cwd, env } = creationOptions as vscode.TerminalOptions;
      const keys = ['shellPath', 'shellArgs', 'cwd', 'env', 'hideFromUser'];
      const isSpecific = name || (isDefaultProfile() && (shellPath ?? cwd ?? env));
      return keys.every((key) => key in creationOptions) && !isSpecific;
    });
  }

  /**
   * The start-up terminal is never counted, not even for a moment: the editor saves this state late,
   * so a reload could keep that count and drop its correction. Windows on one workspace share the
   * state, so only a change is written.
   */
  private remember(): void {
    const unproven = this.hadOthers || this.isSearchOver ? [] : this.candidates();
    const hasOthers = this.builtInTerminals().some((terminal) => !unproven.includes(terminal));
    if (hasOthers !== this.hasOthers) void this.state.update(KEY, hasOthers);
    this.hasOthers = hasOthers;
  }
}
