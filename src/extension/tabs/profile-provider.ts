import * as vscode from 'vscode';
import { DisposableStore } from '../disposables';
import { logError } from '../notices';
import { PROFILE } from '../settings';
import { startingDirectory } from '../shell/directory';
import { groupOf } from './layout/layout';
import type { StartupTerminal } from './restore/startup-terminal';
import type { TabServices } from './services';
import { ShellTab } from './shell-tab';
import { directoryForSplit, openSplit } from './split';
import { isSplit } from './split-detection';
import type { Tab } from './tab';
import { editorCaughtUp, untilEditor } from './wait';
import type { WindowLayout } from './window-layout';

/**
 * In 1.104, New Terminal opens the panel even with no terminal to show there yet (terminalActions.ts,
 * `focusActiveTerminal`), and the empty panel asks for a second one. 1.114 no longer does.
 */
const ALWAYS_OPENS_PANEL = vscode.version.localeCompare('1.114', 'en', { numeric: true }) < 0;

/** The terminal profile "Everpane". The editor makes its terminals, wherever it likes. */
export class ProfileProvider extends DisposableStore implements vscode.TerminalProfileProvider {
  /** See `isRepeatedRequest`. */
  private mayBeAskedAgainFor: Tab | undefined;

  constructor(
    private readonly services: TabServices,
    private readonly layout: WindowLayout,
    private readonly startupTerminal: StartupTerminal,
    private readonly ready: Promise<unknown>,
  ) {
    super();
    this.own(vscode.window.registerTerminalProfileProvider(PROFILE.id, this));
    this.own(vscode.window.onDidOpenTerminal((terminal) => this.opened(terminal)));
  }

  async provideTerminalProfile(): Promise<vscode.TerminalProfile> {
    const { startupTerminal, services } = this;
    const { tabs } = services;
    const { tracker, watcher } = this.layout;
    const cameAtStartUp = startupTerminal.mayCome;
    await this.ready;
    if (cameAtStartUp && startupTerminal.takeRequest()) {
      await startupTerminal.untilRefusalIsHarmless();
      throw refusal();
    }
    if (this.isRepeatedRequest()) throw refusal();

    const parent = tabs.active;
    const sizes = groupOf(tracker.layout, parent).flatMap(
      ({ link }) => link.screen?.sizes.reported ?? [],
    );
    const tab: ShellTab = ShellTab.forNewShell(services, {
      cwd: () => {
        const size = tab.link.screen?.sizes.reported;
        const inPanel = !tracker.isInEditorArea(tab.terminal);
        return parent && size && inPanel && isSplit(size, sizes)
          ? this.placeSplit(tab, parent)
          : startingDirectory();
      },
    });
    const { activeTerminal } = vscode.window;
    if (activeTerminal ? activeTerminal.exitStatus : ALWAYS_OPENS_PANEL)
      this.mayBeAskedAgainFor = tab;
    tabs.add(tab);
    // On its way to the new terminal, the editor makes the panel's last one the active one.
    void watcher.ignoreDuring(untilEditor(tabs, () => tabs.active === tab).then(editorCaughtUp));
    return new vscode.TerminalProfile(tab.options);
  }

  /**
   * A terminal that has been in the editor area can stay the editor's active one after it is closed
   * (terminalService.ts, `_evaluateActiveInstance`). New Terminal then opens the panel to show that
   * one, finds the panel still empty, and asks for a second terminal.
   */
  private isRepeatedRequest(): boolean {
    const first = this.mayBeAskedAgainFor;
    this.mayBeAskedAgainFor = undefined;
    return first !== undefined && this.services.tabs.has(first) && !first.isDrawn;
  }

  private opened(terminal: vscode.Terminal): void {
    const { tabs } = this.services;
    const tab = tabs.forTerminal(terminal);
    if (!tab || tab.terminal) return;
    tabs.setTerminal(tab, terminal);
    this.layout.tracker.add(tab);
    // With the panel closed, the editor leaves the new terminal out of sight.
    terminal.show();
  }

  /**
   * In a remote window the editor splits its last terminal instead of the active one (terminalService.ts,
   * `createContributedTerminalProfile`). Unless those are the same, another terminal takes this one's place.
   */
  private async placeSplit(tab: Tab, parent: Tab): Promise<string> {
    const { services } = this;
    const { tracker, opener } = this.layout;
    const [last, beforeLast] = vscode.window.terminals.toReversed();
    const isParentLast = tracker.layout.panel.flat().at(-2) === parent;
    if (isParentLast && last === tab.terminal && beforeLast === parent.terminal) {
      tracker.add(tab, parent);
      return directoryForSplit(services, parent);
    }
    const typedAhead = tab.link.takePendingInput();
    tab.link.close();
    services.tabs.close(tab);
    await untilEditor(services.tabs, () => tab.terminal?.exitStatus);
    openSplit(services, opener, parent, typedAhead).catch(logError);
    throw new Error('The terminal was opened again in the right place.');
  }
}

/** The editor shows an error for any other way of refusing. */
function refusal(): Error {
  return new Error('');
}
