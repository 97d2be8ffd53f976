import * as vscode from 'vscode';
import { until } from '../disposables';
import { log } from '../notices';
import type { TabSet } from './tab';

/** No event says that the editor has failed to open or focus something. By now it has. */
export const GIVE_UP_MS = 5000;

/**
 * Waits until the editor has done what it was asked, which the condition tells. If the time runs
 * out, it logs that and gives false.
 */
export async function untilEditor(
  tabs: TabSet,
  what: string,
  condition: () => unknown,
  ms = GIVE_UP_MS,
): Promise<boolean> {
  const { window } = vscode;
  const events = [
    tabs.onDidChange,
    window.tabGroups.onDidChangeTabs,
    window.tabGroups.onDidChangeTabGroups,
    window.onDidChangeActiveTerminal,
    window.onDidChangeTextEditorSelection,
    window.onDidOpenTerminal,
    window.onDidCloseTerminal,
  ];
  try {
    await until(condition, events, AbortSignal.timeout(ms));
    return true;
  } catch {
    log.warn(`The editor did not ${what} within ${ms / 1000} s.`);
    return false;
  }
}

/** The editor works in order, so once it has run a command, it has sent the events of earlier calls. */
export async function editorCaughtUp(): Promise<void> {
  await Promise.allSettled([vscode.commands.executeCommand('noop')]);
}
