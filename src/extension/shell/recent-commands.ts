import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { layered } from '../../host/environment';
import { findShell, shellName } from '../../shells/table';
import { plain } from '../notices';

/** A list grows slow to open past a few thousand rows. */
const MOST_FROM_HISTORY = 5000;

const EDIT: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('edit'),
  tooltip: 'Type it, but do not run it',
};

interface CommandItem extends vscode.QuickPickItem {
  command?: string;
}

/**
 * Stands in for Run Recent Command. VS Code reads a shell's history file only for a terminal whose
 * `shellType` it knows, and terminalInstance.ts never sets that for a Pseudoterminal.
 * `recent` is the pane's own command lines, oldest first.
 */
export async function pickRecentCommand(
  terminal: vscode.Terminal,
  pane: PaneInfo,
  recent: string[],
): Promise<void> {
  const shell = pane.foreground && findShell(pane.foreground) ? pane.foreground : pane.program;
  const own = newestFirst(recent);
  const earlier = newestFirst(await readHistory(shell)).filter((line) => !own.includes(line));
  const choice = await pick([
    ...section('current session', own),
    ...section(`${shellName(shell)} history`, earlier.slice(0, MOST_FROM_HISTORY)),
  ]);
  if (!choice) return;
  terminal.show();
  // Shell integration first clears whatever has been typed at the prompt.
  if (choice.run && terminal.shellIntegration)
    terminal.shellIntegration.executeCommand(choice.command);
  // A line break would run what comes before it, unless it is pasted.
  else if (!choice.run && choice.command.includes('\n'))
    terminal.sendText(`\x1b[200~${choice.command}\x1b[201~`, false);
  else terminal.sendText(choice.command, choice.run);
}

async function readHistory(shell: string): Promise<string[]> {
  const history = findShell(shell)?.history;
  // A shell that has never been left has no file yet.
  const file = history?.file(layered(process.env), homedir());
  const content = file && (await readFile(file).catch(() => undefined));
  return history && content ? history.parse(content) : [];
}

function newestFirst(commands: string[]): string[] {
  return [...new Set(commands.map((command) => command.trim()).reverse())].filter(Boolean);
}

function section(title: string, commands: string[]): CommandItem[] {
  const items = commands.map((command) => ({
    label: plain(command.replaceAll('\n', '\u23ce')),
    command,
    buttons: [EDIT],
  }));
  return items.length > 0
    ? [{ label: title, kind: vscode.QuickPickItemKind.Separator }, ...items]
    : [];
}

function pick(items: CommandItem[]): Promise<{ command: string; run: boolean } | undefined> {
  const list = vscode.window.createQuickPick<CommandItem>();
  list.items = items;
  list.placeholder = items.length > 0 ? 'Select a command to run' : 'No command has been run yet';
  return new Promise((resolve) => {
    const choose = (item: CommandItem | undefined, run: boolean): void => {
      resolve(item?.command ? { command: item.command, run } : undefined);
      list.dispose();
    };
    list.onDidAccept(() => choose(list.selectedItems[0], true));
    list.onDidTriggerItemButton(({ item }) => choose(item, false));
    list.onDidHide(() => choose(undefined, false));
    list.show();
  });
}
