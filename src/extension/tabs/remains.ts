import * as vscode from 'vscode';
import { Owner } from '../disposables';
import type { Tabs } from './tabs';

const KEY = 'tabNames';

/** More names than one window has tabs. The oldest are forgotten. */
const REMEMBERED_NAMES = 500;

/** What the editor reports as the process of a Pseudoterminal. */
const NO_PROCESS = -1;

/** Closes a terminal that this host did not make, if it was an extension's and so has no life left. */
export async function closeIfDead(terminal: vscode.Terminal): Promise<void> {
  if ((await terminal.processId) === NO_PROCESS) terminal.dispose();
}

/**
 * The dead tabs that an extension host leaves when it ends. All that the next one can tell about a
 * tab is the name that it was made with, so those names are kept, to spare other extensions' tabs.
 */
export class Remains extends Owner {
  private readonly suspects: vscode.Terminal[];

  constructor(
    tabs: Tabs,
    private readonly state: vscode.Memento,
  ) {
    super();
    const names = this.names();
    this.suspects = vscode.window.terminals.filter(
      ({ creationOptions: options }) => !('pty' in options) && names.includes(options.name ?? ''),
    );
    this.own(tabs.onDidChange((tab) => this.remember(tab.options.name)));
  }

  clear(): void {
    for (const terminal of this.suspects.splice(0)) void closeIfDead(terminal);
  }

  private names(): string[] {
    return this.state.get<string[]>(KEY, []);
  }

  private remember(name: string): void {
    const names = this.names();
    if (!names.includes(name))
      void this.state.update(KEY, [...names, name].slice(-REMEMBERED_NAMES));
  }
}
