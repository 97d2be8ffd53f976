import * as vscode from 'vscode';
import { contributes } from '../../package.json';
import type { HistoryLimits } from '../client';
import { SYSTEM } from '../host/system';

/** The contributed profile. The editor's settings name it by its title. */
export const PROFILE = {
  extensionIdentifier: 'everpane.everpane',
  id: 'everpane.terminal',
  title: 'Everpane',
};

/** The editor's suffix for a setting that differs by platform. */
const PLATFORM_KEY = SYSTEM.editorSettingsKey;

export const DEFAULT_PROFILE_SETTING = `defaultProfile.${PLATFORM_KEY}`;

export function terminalSettings(scope?: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('terminal.integrated', scope);
}

export function everpaneSettings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('everpane');
}

export function isDefaultProfile(): boolean {
  return terminalSettings().get(DEFAULT_PROFILE_SETTING) === PROFILE.title;
}

const DECLARED: Record<string, { default: unknown; minimum?: number; maximum?: number }> =
  contributes.configuration.properties;

/** The manifest's default for a key below `everpane.`. */
export function defaultOf(key: string): unknown {
  return DECLARED[`everpane.${key}`]?.default;
}

/**
 * What a number or a switch counts as, since the editor only underlines a wrong value. Too low a
 * number often stands for "no limit", so any that is out of range counts as the most, which erases
 * nothing. A switch that is neither true nor false counts as not set.
 */
export function usableValue(key: string, value: unknown): number | boolean | undefined {
  const { minimum = 0, maximum } = DECLARED[`everpane.${key}`]!;
  if (value === undefined || value === null) return undefined;
  if (maximum === undefined) return typeof value === 'boolean' ? value : undefined;
  const number = Math.floor(Number(value));
  return number >= minimum && number <= maximum ? number : maximum;
}

/** The limits that the user or the workspace has set for new panes. The backend has the others. */
export function historyLimits(): Partial<HistoryLimits> {
  const limit = (key: string): number | undefined => {
    const set = everpaneSettings().inspect(key);
    return usableValue(key, set?.workspaceValue ?? set?.globalValue) as number | undefined;
  };
  return { lines: limit('history.lines'), megabytes: limit('history.megabytes') };
}
