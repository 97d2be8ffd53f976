import * as vscode from 'vscode';
import { registerCommand } from '../commands/register';
import { DisposableStore } from '../disposables';
import type { PaneTabs } from '../pane-tabs';
import { isDefaultProfile } from '../settings';

interface Override {
  /** While this holds, the editor's command comes here. */
  when(tabs: PaneTabs): boolean;
  /** Gives the id of the Everpane command to run with these arguments, or nothing for the editor's own. */
  route(argument: unknown, tabs: PaneTabs): string | undefined;
}

const inShell = (tabs: PaneTabs): boolean => tabs.kindOf(vscode.window.activeTerminal) === 'shell';

/** A keybinding or an extension may ask for a certain profile or place, which only the editor can give. */
function unlessProfileOrPlaceGiven(command: string): Override['route'] {
  const keys = ['config', 'profileName', 'location', 'altKey'];
  return (argument) =>
    typeof argument === 'object' && argument && keys.some((key) => key in argument)
      ? undefined
      : command;
}

const commandNavigation: Override = {
  when: (tabs) => tabs.kindOf(vscode.window.activeTerminal) !== undefined,
  route: (_, tabs) => void tabs.beforeCommandNavigation(),
};

const newInEditorArea: Override = {
  when: isDefaultProfile,
  route: unlessProfileOrPlaceGiven('_everpane.newTerminalInEditor'),
};

/** The editor's commands that go wrong for an extension's terminal (VS Code's `terminalActions.ts`). */
const OVERRIDES: Record<string, Override> = {
  // It clears the editor's copy and tells us nothing, so the text would be back after a reload.
  'workbench.action.terminal.clear': { when: inShell, route: () => 'everpane.clear' },
  // These two do not tell a profile's provider which terminal is being split.
  'workbench.action.terminal.split': {
    when: inShell,
    route: unlessProfileOrPlaceGiven('everpane.split'),
  },
  'workbench.action.terminal.splitActiveTab': {
    when: (tabs) => vscode.window.terminals.some((terminal) => tabs.kindOf(terminal)),
    route: (argument, tabs) =>
      tabs.kindOf([argument].flat()[0] as vscode.Terminal | undefined) === 'shell'
        ? 'everpane.split'
        : undefined,
  },
  // These three do not tell a profile's provider the directory. At start-up, coming through here
  // also tells a person's request from the one that the editor makes for an empty panel.
  'workbench.action.terminal.new': {
    when: (tabs) =>
      isDefaultProfile() &&
      (tabs.isStartingUp || (vscode.workspace.workspaceFolders?.length ?? 0) > 1),
    route: unlessProfileOrPlaceGiven('everpane.newTerminal'),
  },
  'workbench.action.terminal.newWithCwd': {
    when: isDefaultProfile,
    route: () => 'everpane.newTerminal',
  },
  openInIntegratedTerminal: {
    when: isDefaultProfile,
    route: (uri) =>
      uri instanceof vscode.Uri && uri.scheme === 'file' ? 'everpane.openInFolder' : undefined,
  },
  // In a remote window these fail for a contributed profile: they focus a terminal that they never got.
  'workbench.action.createTerminalEditor': newInEditorArea,
  'workbench.action.createTerminalEditorSameGroup': newInEditorArea,
  'workbench.action.createTerminalEditorSide': {
    when: isDefaultProfile,
    route: () => '_everpane.newTerminalBesideEditor',
  },
  // It reads a shell's history file only for a terminal whose shell the editor knows.
  'workbench.action.terminal.runRecentCommand': {
    when: inShell,
    route: () => '_everpane.runRecentCommand',
  },
  // Any answer from the terminal, even to our own query, puts these back at the last command.
  'workbench.action.terminal.scrollToPreviousCommand': commandNavigation,
  'workbench.action.terminal.scrollToNextCommand': commandNavigation,
  'workbench.action.terminal.selectToPreviousCommand': commandNavigation,
  'workbench.action.terminal.selectToNextCommand': commandNavigation,
};

/**
 * Registers our own handler for those commands while they concern Everpane, so that their menu items
 * and keys do what they say. The editor goes back to its own as soon as ours is disposed of.
 */
export class EditorCommandOverrides extends DisposableStore {
  private readonly registered = new Map<string, vscode.Disposable>();

  constructor(private readonly tabs: PaneTabs) {
    super();
    const { window, workspace } = vscode;
    this.on(
      [
        tabs.onDidChange,
        window.onDidChangeActiveTerminal,
        workspace.onDidChangeConfiguration,
        workspace.onDidChangeWorkspaceFolders,
      ],
      () => this.update(),
    );
    this.own({ dispose: () => [...this.registered.keys()].forEach((id) => this.unregister(id)) });
    this.update();
  }

  private update(): void {
    for (const [id, override] of Object.entries(OVERRIDES)) {
      if (!override.when(this.tabs)) this.unregister(id);
      else if (!this.registered.has(id)) this.register(id, override);
    }
  }

  private register(id: string, override: Override): void {
    const run = (...args: unknown[]): unknown => {
      const ours = override.route(args[0], this.tabs);
      if (ours) return vscode.commands.executeCommand(ours, ...args);
      this.unregister(id);
      return Promise.resolve(
        vscode.commands.executeCommand(id, ...args.filter(canPassToEditor)),
      ).finally(() => this.update());
    };
    try {
      this.registered.set(id, registerCommand(id, run));
    } catch {
      // Another extension has taken this command over, and keeps it.
    }
  }

  private unregister(id: string): void {
    this.registered.get(id)?.dispose();
    this.registered.delete(id);
  }
}

/** A `Terminal` cannot be sent back to the editor, whose command then takes the selected tabs. */
function canPassToEditor(argument: unknown): boolean {
  const [first] = [argument].flat();
  return !vscode.window.terminals.includes(first as vscode.Terminal);
}
