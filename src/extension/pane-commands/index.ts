import * as vscode from 'vscode';
import { CommandOverrides } from '../commands/overrides';
import { registerCommands } from '../commands/register';
import type { Services } from '../services';
import type { Launcher } from '../shell/launcher';
import { paneCommands } from './commands';
import { ContextKeys } from './context-keys';
import { editorOverrides } from './editor-overrides';
import { RecentCommands } from './recent-commands';

/** The commands on panes and tabs, and what connects the editor's menus and keys to them. */
export function registerPaneCommands(services: Services, launcher: Launcher): vscode.Disposable {
  const { backend, tabs } = services;
  const recentCommands = new RecentCommands(tabs);
  return vscode.Disposable.from(
    registerCommands(paneCommands(services)),
    recentCommands,
    new CommandOverrides(editorOverrides(services, launcher, recentCommands), [
      backend.onDidChange,
      tabs.onDidChange,
      vscode.workspace.onDidChangeConfiguration,
    ]),
    new ContextKeys(tabs),
  );
}
