import * as vscode from 'vscode';
import { until } from '../disposables';
import type { TabSet } from './tab-set';

/** No event says that the editor has failed to open or focus something. By now it has. */
export const GIVE_UP_MS = 5000;

/** Waits until the editor has done what it was asked, which the condition tells. It never throws. */
export function untilEditor(
  tabs: TabSet,
  condition: () => unknown,
  ms = GIVE_UP_MS,
): Promise<void> {
  const { window } = vscode;
  const events = [
    tabs.onDidChange,
    window.tabGroups.onDidChangeTabs,
    window.tabGroups.onDidChangeTabGroups,
    window.onDidChangeActiveTerminal,
    window.onDidOpenTerminal,
    window.onDidCloseTerminal,
  ];
  return until(condition, events, AbortSignal.timeout(ms)).catch(() => {});
}

/** The editor works in order, so once it has run a command, it has sent the events of earlier calls. */
export async function editorCaughtUp(): Promise<void> {
  await Promise.allSettled([vscode.commands.executeCommand('noop')]);
}
