import { constants } from 'node:os';
import * as vscode from 'vscode';
import { LIMITS, type PaneInfo } from '../../client';
import { printable } from '../../protocol/text';
import { plain } from '../notices';
import { labelOf } from '../tabs/label';

/** A dialog lists this many panes, and counts the rest. */
const LISTED_PANES = 12;

const COMMON_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGKILL', 'SIGHUP'];

const COLORS = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'];

const ICONS =
  `terminal server database globe browser cloud remote rocket package tools gear beaker bug
  play watch eye pulse flame zap hubot sparkle comment book output git-branch github shield key
  lock home star heart flag pin coffee terminal-bash terminal-powershell terminal-cmd`.split(/\s+/);

/** Null gives the pane back to its program's title. */
export async function askName(pane: PaneInfo): Promise<string | null | undefined> {
  const name = await vscode.window.showInputBox({
    prompt: 'A name for this pane. Leave it empty to follow the program.',
    value: pane.name ?? '',
    placeHolder: labelOf(pane),
    validateInput: ({ length }) =>
      length > LIMITS.nameLength
        ? `A name can have at most ${LIMITS.nameLength} characters.`
        : null,
  });
  return name === undefined ? undefined : name.trim() || null;
}

export async function askSignal(): Promise<string | undefined> {
  const others = process.platform === 'win32' ? [] : Object.keys(constants.signals).sort();
  return vscode.window.showQuickPick([...new Set([...COMMON_SIGNALS, ...others])], {
    placeHolder: "A signal for the pane's foreground job",
  });
}

export function askIcon(): Promise<string | null | undefined> {
  return askValue(
    'An icon for this pane',
    ICONS.map((id) => ({ label: `$(${id}) ${id}`, id })),
  );
}

export function askColor(): Promise<string | null | undefined> {
  return askValue(
    'A colour for this pane',
    COLORS.map((label) => ({ label, id: `terminal.ansi${label}` })),
  );
}

async function askValue(
  placeHolder: string,
  choices: { label: string; id: string | null }[],
): Promise<string | null | undefined> {
  const items = [...choices, { label: 'Reset to default', id: null }];
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.id;
}

/** Asks before programs are ended, and names them. */
export async function confirmEnding(
  question: string,
  action: string,
  panes: PaneInfo[],
): Promise<boolean> {
  const lines = panes.slice(0, LISTED_PANES).map((pane) => {
    const job = pane.commandLine ?? pane.foreground ?? pane.program;
    return printable(`${pane.name === null ? '' : `${pane.name}: `}${job} in ${pane.cwd}`);
  });
  if (panes.length > LISTED_PANES) lines.push(`and ${panes.length - LISTED_PANES} more`);
  const detail = lines.length > 0 ? ['This ends:', ...lines].join('\n') : 'No pane is running.';
  return (
    (await vscode.window.showWarningMessage(plain(question), { modal: true, detail }, action)) ===
    action
  );
}
