import * as vscode from 'vscode';
import { codeOf } from '../../protocol/errors';
import { registerCommand, registerCommands } from '../commands/register';
import type { Services } from '../services';
import { pickStartingDirectory } from '../shell/directory';
import { pickRecentCommand } from '../shell/recent-commands';
import { paneCommands } from './commands';
import { ContextKeys } from './context-keys';
import { EditorCommandOverrides } from './editor-overrides';

/** The commands on panes and tabs, and what connects the editor's menus and keys to them. */
export function registerPaneCommands(services: Services): vscode.Disposable {
  async function createIn(column: vscode.ViewColumn): Promise<void> {
    const directory = await pickStartingDirectory();
    if (directory) services.tabs.create(directory, undefined, column);
  }

  return vscode.Disposable.from(
    registerCommands(paneCommands(services)),
    // Only the overrides run these three.
    registerCommand('_everpane.runRecentCommand', () => runRecentCommand(services)),
    registerCommand('_everpane.newTerminalInEditor', () => createIn(vscode.ViewColumn.Active)),
    registerCommand('_everpane.newTerminalBesideEditor', () => createIn(vscode.ViewColumn.Beside)),
    new EditorCommandOverrides(services.tabs),
    new ContextKeys(services.tabs),
  );
}

async function runRecentCommand({ backend, tabs }: Services): Promise<void> {
  const terminal = vscode.window.activeTerminal;
  const id = await tabs.paneIdOf(terminal);
  if (!terminal || !id) return;
  const pane = await backend.pane(id);
  const journal = await pane.commands().catch((error: unknown) => {
    // A 0.1 backend keeps no journal, and the shell's history file has to do.
    if (codeOf(error) !== 'Unsupported') throw error;
    return [];
  });
  const recent = journal.flatMap(({ commandLine }) => commandLine ?? []);
  await pickRecentCommand(terminal, await pane.info(), recent);
}
