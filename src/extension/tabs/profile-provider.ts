import * as vscode from 'vscode';
import { DisposableStore } from '../disposables';
import { log, logError } from '../notices';
import { PROFILE } from '../settings';
import { startingDirectory } from '../shell/directory';
import type { Arranger } from './layout/arranger';
import { groupOf } from './layout/layout';
import type { StartupTerminal } from './restore/startup-terminal';
import { ShellTab, directoryForSplit } from './shell-tab';
import { isSplit } from './split-detection';
import type { Tab, TabServices } from './tab';
import { editorCaughtUp, untilEditor } from './wait';

/** The terminal profile "Everpane". The editor makes its terminals, wherever it likes. */
export class ProfileProvider extends DisposableStore implements vscode.TerminalProfileProvider {
  /** The last tab that was provided, if the panel was empty then. */
  private first: Tab | undefined;

  constructor(
    private readonly services: TabServices,
    private readonly arranger: Arranger,
    private readonly startupTerminal: StartupTerminal,
    private readonly ready: Promise<unknown>,
  ) {
    super();
    this.own(vscode.window.registerTerminalProfileProvider(PROFILE.id, this));
    this.own(vscode.window.onDidOpenTerminal((terminal) => this.opened(terminal)));
  }

  async provideTerminalProfile(): Promise<vscode.TerminalProfile> {
    const { arranger, startupTerminal } = this;
    const cameAtStartUp = startupTerminal.mayCome;
    await this.ready;
    if (cameAtStartUp && startupTerminal.takeRequest()) {
      await this.untilRefusalIsHarmless();
      throw refusal();
    }
    // New Terminal can open the panel before the terminal is there, and the empty panel then asks for
    // a second one (terminalActions.ts, `focusActiveTerminal`).
    const { first } = this;
    this.first = undefined;
    if (first && !first.isDrawn && this.services.tabs.has(first)) throw refusal();
    return new Promise((resolve, reject) => {
      arranger.asPerson(() => this.makeTab(resolve)).catch(reject);
    });
  }

  /**
   * When its request is refused, the editor focuses the panel's last terminal (terminalService.ts,
   * `createTerminal`). That changes nothing while the panel is empty, or as a key is typed into that
   * terminal. The focus alone does not tell: commands pass it through there.
   */
  private untilRefusalIsHarmless(): Promise<void> {
    const { tracker } = this.arranger;
    const { tabs } = this.services;
    return new Promise((resolve) => {
      const check = (typedIn?: Tab): void => {
        // A terminal that was made hidden may have been shown since, and would then take the next keys.
        const mayBeLast = (terminal: vscode.Terminal): boolean =>
          !tabs.forTerminal(terminal) &&
          !tracker.isInEditorArea(terminal) &&
          (typedIn !== undefined || !isMadeHidden(terminal));
        if (tracker.layout.panel.flat().at(-1) !== typedIn) return;
        if (vscode.window.terminals.some(mayBeLast)) return;
        for (const listener of listeners) listener.dispose();
        resolve();
      };
      const listeners = [
        tabs.onDidType(check),
        tracker.onDidChange(() => check()),
        vscode.window.onDidCloseTerminal(() => check()),
      ];
      check();
    });
  }

  /** Gives the editor a new tab's profile, and returns once that tab is in its place. */
  private async makeTab(provide: (profile: vscode.TerminalProfile) => void): Promise<void> {
    const { tabs } = this.services;
    const { tracker } = this.arranger;
    const parent = tabs.active;
    const sizes = groupOf(tracker.layout, parent).flatMap(
      ({ link }) => link.screen?.sizes.reported ?? [],
    );
    let isPlaced = false;
    const tab: ShellTab = ShellTab.forNewShell(this.services, {
      cwd: () => {
        isPlaced = true;
        const size = tab.link.screen?.sizes.reported;
        const inPanel = !tracker.isInEditorArea(tab.terminal);
        return parent && size && inPanel && isSplit(size, sizes)
          ? this.placeSplit(tab, parent)
          : startingDirectory();
      },
    });
    log.info(`The editor asked for a terminal, and gets tab ${tab.key}.`);
    if (tracker.layout.panel.length === 0) this.first = tab;
    tabs.add(tab);
    provide(new vscode.TerminalProfile(tab.options));
    const isSettled = (): boolean => (isPlaced && tab.terminal !== undefined) || !tabs.has(tab);
    await untilEditor(tabs, 'open a new terminal', isSettled);
    await editorCaughtUp();
    this.first = undefined;
  }

  private opened(terminal: vscode.Terminal): void {
    const { tabs } = this.services;
    const tab = tabs.forTerminal(terminal);
    if (!tab || tab.terminal) return;
    tabs.setTerminal(tab, terminal);
    this.arranger.tracker.add(tab);
    // With the panel closed, the editor leaves the new terminal out of sight.
    terminal.show();
  }

  /**
   * In a remote window the editor splits its last terminal instead of the active one (terminalService.ts,
   * `createContributedTerminalProfile`). Unless those are the same, another terminal takes this one's place.
   */
  private async placeSplit(tab: Tab, parent: Tab): Promise<string> {
    const { services } = this;
    const { tracker } = this.arranger;
    const [last, beforeLast] = vscode.window.terminals
      .filter((terminal) => !isMadeHidden(terminal))
      .reverse();
    const isParentLast = tracker.layout.panel.flat().at(-2) === parent;
    if (isParentLast && last === tab.terminal && beforeLast === parent.terminal) {
      tracker.add(tab, parent);
      return directoryForSplit(services, parent);
    }
    const next = ShellTab.forSplit(services, parent);
    tab.link.handOver(next.link);
    services.tabs.close(tab);
    this.arranger.open(next, parent).catch(logError);
    throw new Error('The terminal was opened again in the right place.');
  }
}

function isMadeHidden({ creationOptions }: vscode.Terminal): boolean {
  return !('pty' in creationOptions) && creationOptions.hideFromUser === true;
}

/** The editor shows an error for any other way of refusing. */
function refusal(): Error {
  return new Error('');
}
