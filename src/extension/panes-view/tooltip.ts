import * as vscode from 'vscode';
import { lastLines } from '../../agents/menus';
import type { PaneInfo } from '../../client';
import { printable } from '../../common/text';
import { shortPath, summarize } from '../pane-summary';
import type { PaneTabs } from '../services';
import { FOLDERLESS } from '../workspace-id';

/** A row's tooltip: the last lines of the pane's screen, and then all that the row has no room for. */
export function tooltipFor(pane: PaneInfo, screen: string, tabs: PaneTabs): vscode.MarkdownString {
  const { label, state, wish } = summarize(pane, tabs);
  const elsewhere = !tabs.isInWorkspace(pane) && pane.workspace !== FOLDERLESS && pane.workspace;
  const facts = [
    `${label}: ${state}`,
    wish,
    pane.commandLine && `Command: ${pane.commandLine}`,
    `Directory: ${shortPath(pane.cwd)}`,
    elsewhere &&
      `Workspace: ${URL.canParse(elsewhere) ? vscode.Uri.parse(elsewhere).path : elsewhere}`,
    `Started: ${new Date(pane.createdAt).toLocaleString(vscode.env.language)}`,
    `Id: ${pane.id}`,
  ].flatMap((line) => (line ? printable(line) : []));
  const blocks = [lastLines(screen).map(printable), facts].filter((lines) => lines.length > 0);
  return new vscode.MarkdownString(blocks.map(codeBlock).join('\n\n---\n\n'));
}

/** Outside a code block the editor would make links of a program's text, however it is escaped. */
function codeBlock(lines: string[]): string {
  const text = lines.join('\n');
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}text\n${text}\n${fence}`;
}
