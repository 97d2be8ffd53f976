import * as vscode from 'vscode';
import { Owner } from '../disposables';
import { isDefaultProfile } from '../settings';
import type { Tabs } from '../tabs/tabs';
import { registerCommand } from './register';

interface StandIn {
  ours: string;
  when(tabs: Tabs): boolean;
  /** Whether ours can do what these arguments ask. If not, the editor's own command runs. */
  accepts?: (argument: unknown) => boolean;
}

const inOurTerminal = (tabs: Tabs): boolean => tabs.active !== undefined;

/** A keybinding or an extension may ask for a certain profile or place. */
function asksNothingSpecial(argument: unknown): boolean {
  const keys = ['config', 'profileName', 'location', 'altKey'];
  return typeof argument !== 'object' || !argument || !keys.some((key) => key in argument);
}

/** The editor's commands that tell a Pseudoterminal nothing, or drop the directory that they got. */
const STAND_INS: Record<string, StandIn> = {
  'workbench.action.terminal.clear': { ours: 'everpane.clear', when: inOurTerminal },
  'workbench.action.terminal.split': {
    ours: 'everpane.split',
    when: inOurTerminal,
    accepts: asksNothingSpecial,
  },
  'workbench.action.terminal.new': {
    ours: 'everpane.newTerminal',
    when: () => isDefaultProfile() && (vscode.workspace.workspaceFolders?.length ?? 0) > 1,
    accepts: asksNothingSpecial,
  },
  'workbench.action.terminal.newWithCwd': { ours: 'everpane.newTerminal', when: isDefaultProfile },
  openInIntegratedTerminal: {
    ours: 'everpane.openInFolder',
    when: isDefaultProfile,
    accepts: (argument) => argument instanceof vscode.Uri && argument.scheme === 'file',
  },
};

/**
 * Answers those commands while they concern Everpane, so that their menu items and keys do what
 * they say. The editor goes back to its own as soon as a registration is disposed of.
 */
export class StandIns extends Owner {
  private readonly registered = new Map<string, vscode.Disposable>();

  constructor(private readonly tabs: Tabs) {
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
    this.own({ dispose: () => [...this.registered.keys()].forEach((id) => this.withdraw(id)) });
    this.update();
  }

  private update(): void {
    for (const [id, standIn] of Object.entries(STAND_INS)) {
      if (!standIn.when(this.tabs)) this.withdraw(id);
      else if (!this.registered.has(id)) this.offer(id, standIn);
    }
  }

  private offer(id: string, { ours, accepts }: StandIn): void {
    const run = (...args: unknown[]): unknown => {
      if (accepts?.(args[0]) ?? true) return vscode.commands.executeCommand(ours, ...args);
      this.withdraw(id);
      return Promise.resolve(vscode.commands.executeCommand(id, ...args)).finally(() =>
        this.update(),
      );
    };
    try {
      this.registered.set(id, registerCommand(id, run));
    } catch {
      // Another extension has taken this command over, and keeps it.
    }
  }

  private withdraw(id: string): void {
    this.registered.get(id)?.dispose();
    this.registered.delete(id);
  }
}
