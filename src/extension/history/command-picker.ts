import * as vscode from 'vscode';
import type { JournalCommand } from '../../client';
import { clip } from '../../common/text';
import { plain } from '../notices';
import { roughDuration, shortPath } from '../pane-summary';
import type { Services } from '../services';

/** More than anyone scrolls through, and few enough for the list to stay quick. Typing searches all. */
const MOST_ROWS = 500;

const LABEL_CHARACTERS = 200;

const COPY: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('copy'),
  tooltip: 'Copy Output',
};

interface CommandItem extends vscode.QuickPickItem {
  command: JournalCommand;
}

export interface CommandChoice {
  command: JournalCommand;
  action: 'open' | 'copy';
}

/** Lists the commands that all panes have run, newest first, and narrows them as the user types. */
export async function pickCommand(
  services: Services,
  text: string,
): Promise<CommandChoice | undefined> {
  const commands = await (await services.backend.client()).commands();
  const all = commands.reverse().map((command) => itemFor(command, services));
  const picker = vscode.window.createQuickPick<CommandItem>();
  picker.placeholder =
    all.length > 0
      ? 'A command, a pane, a directory or "failed". Enter opens the output.'
      : 'No command has been recorded. That needs a shell with shell integration.';
  picker.value = text;
  picker.items = matching(all, text);
  return new Promise<CommandChoice | undefined>((resolve) => {
    const choose = (action: CommandChoice['action'], item?: CommandItem): void =>
      item && resolve({ command: item.command, action });
    picker.onDidChangeValue((value) => (picker.items = matching(all, value)));
    picker.onDidAccept(() => choose('open', picker.activeItems[0]));
    picker.onDidTriggerItemButton(({ item }) => choose('copy', item));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

function itemFor(command: JournalCommand, { backend, tabs }: Services): CommandItem {
  const pane = backend.panes.get(command.pane);
  const [icon, outcome] = outcomeOf(command, pane?.state === 'running');
  const facts = [
    pane ? tabs.labelOf(pane) : command.pane,
    outcome,
    `${roughDuration(Date.now() - command.startedAt)} ago`,
    command.cwd && shortPath(command.cwd),
  ];
  return {
    command,
    label: plain(clip(command.commandLine ?? '(unknown command)', LABEL_CHARACTERS)),
    description: plain(facts.filter(Boolean).join(' · ')),
    iconPath: new vscode.ThemeIcon(icon),
    buttons: [COPY],
    alwaysShow: true,
  };
}

function outcomeOf({ endedAt, exitCode }: JournalCommand, paneRuns: boolean): [string, string?] {
  if (exitCode === 0) return ['pass'];
  if (exitCode !== null) return ['error', `failed (${exitCode})`];
  return endedAt === null && paneRuns ? ['play-circle', 'running'] : ['circle-slash', 'no status'];
}

/** The newest items that have every word of the text. */
function matching(items: CommandItem[], text: string): CommandItem[] {
  const words = text.toLowerCase().split(/\s+/);
  return items
    .filter(({ command, description }) => {
      const searched = `${command.commandLine} ${description}`.toLowerCase();
      return words.every((word) => searched.includes(word));
    })
    .slice(0, MOST_ROWS);
}
