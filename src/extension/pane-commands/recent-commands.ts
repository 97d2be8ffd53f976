import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { JournalCommand, Pane, PaneInfo } from '../../client';
import { layered } from '../../host/environment';
import { SYSTEM } from '../../host/system';
import { findShell, shellName } from '../../shells/table';
import type { PassOn } from '../commands/overrides';
import { registerCommand } from '../commands/register';
import { DisposableStore } from '../disposables';
import { plain } from '../notices';
import { shortPath } from '../pane-summary';
import type { PaneTabs } from '../services';

/** A list grows slow to open past a few thousand rows. */
const MOST_FROM_HISTORY = 5000;

const EDIT: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('edit'),
  tooltip: 'Type it, but do not run it',
};

const EDIT_KEY = SYSTEM.editorSettingsKey === 'osx' ? 'Option+Enter' : 'Alt+Enter';

interface CommandItem extends vscode.QuickPickItem {
  command?: string;
}

/**
 * Stands in for Run Recent Command. VS Code reads a shell's history file only for a terminal whose
 * `shellType` it knows, and terminalInstance.ts never sets that for a Pseudoterminal.
 */
export class RecentCommands extends DisposableStore {
  /** There while a list is open. */
  private editActiveItem: (() => void) | undefined;

  constructor(private readonly tabs: PaneTabs) {
    super();
    // A list does not tell an extension which keys were held, so the manifest binds Alt+Enter to this.
    this.own(registerCommand('_everpane.editRecentCommand', () => this.editActiveItem?.()));
  }

  async offer(terminal: vscode.Terminal, pane: Pane, passOn: PassOn): Promise<unknown> {
    // An editor without this command takes Alt+Enter for Enter before any keybinding sees it.
    if (!(await vscode.commands.getCommands(true)).includes('quickInput.accept')) return passOn();
    const [info, journal] = await Promise.all([pane.info(), pane.commands()]);
    const shell = shellOf(info);
    const earlier = await readHistory(shell);
    const listed = new Set<string>();
    const section = (label: string, items: CommandItem[]): CommandItem[] => {
      const fresh = items
        .reverse()
        .filter(({ command }) => command && !listed.has(command) && listed.add(command))
        .slice(0, MOST_FROM_HISTORY);
      return fresh.length > 0
        ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...fresh]
        : [];
    };
    const choice = await this.pick([
      ...section(
        'current session',
        journal.map((entry) => itemFor(entry.commandLine ?? '', entry)),
      ),
      ...section(
        `${shellName(shell)} history`,
        earlier.map((line) => itemFor(line)),
      ),
    ]);
    if (!choice) return;
    terminal.show();
    const { command, run } = choice;
    // Shell integration first clears whatever has been typed at the prompt.
    if (run && terminal.shellIntegration)
      return void terminal.shellIntegration.executeCommand(command);
    if (run || !command.includes('\n')) return terminal.sendText(command, run);
    if (!this.tabs.bracketsPastes(terminal))
      throw new Error(
        'Nothing was typed, because this shell would run each line of the command at once.',
      );
    return terminal.sendText(`\x1b[200~${command}\x1b[201~`, false);
  }

  private pick(items: CommandItem[]): Promise<{ command: string; run: boolean } | undefined> {
    const list = vscode.window.createQuickPick<CommandItem>();
    list.items = items;
    list.placeholder =
      items.length > 0
        ? `Select a command to run, or press ${EDIT_KEY} to edit it`
        : 'No command has been run yet';
    return new Promise((resolve) => {
      const choose = (item: CommandItem | undefined, run: boolean): void => {
        resolve(item?.command ? { command: item.command, run } : undefined);
        if (this.editActiveItem === edit) this.bindEditKey(undefined);
        list.dispose();
      };
      const edit = (): void => choose(list.activeItems[0], false);
      list.onDidAccept(() => choose(list.selectedItems[0], true));
      list.onDidTriggerItemButton(({ item }) => choose(item, false));
      list.onDidHide(() => choose(undefined, false));
      this.bindEditKey(edit);
      list.show();
    });
  }

  private bindEditKey(edit: (() => void) | undefined): void {
    this.editActiveItem = edit;
    void vscode.commands.executeCommand('setContext', 'everpane.inRecentCommands', Boolean(edit));
  }
}

/** The shell that reads what is typed in a pane, which may be one that its first shell has started. */
export function shellOf({ foreground, program }: PaneInfo): string {
  return foreground && findShell(foreground) ? foreground : program;
}

async function readHistory(shell: string): Promise<string[]> {
  const history = findShell(shell)?.history;
  // A shell that has never been left has no file yet.
  const file = history?.file(layered(process.env), homedir());
  const content = file && (await readFile(file).catch(() => undefined));
  return history && content ? history.parse(content) : [];
}

function itemFor(line: string, run?: JournalCommand): CommandItem {
  const command = line.trim();
  const facts = [run?.cwd && shortPath(run.cwd), run?.exitCode && `exitCode: ${run.exitCode}`];
  return {
    command,
    label: plain(command.replaceAll('\n', '\u23ce')),
    description: plain(facts.filter(Boolean).join(' ')),
    buttons: [EDIT],
  };
}
