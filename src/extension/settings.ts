import * as vscode from 'vscode';
import type { HistoryLimits, Settings } from '../client';

/** The contributed profile. The editor's settings name it by its title. */
export const PROFILE = {
  extensionIdentifier: 'everpane.everpane',
  id: 'everpane.terminal',
  title: 'Everpane',
};

/** The editor's suffix for a setting that differs by platform. */
export const PLATFORM_KEY =
  process.platform === 'win32' ? 'windows' : process.platform === 'darwin' ? 'osx' : 'linux';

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

/** For the panes that this window makes. */
export function historyLimits(): Partial<HistoryLimits> {
  const settings = everpaneSettings();
  return { lines: settings.get('history.lines'), megabytes: settings.get('history.megabytes') };
}

/** One backend serves every workspace, so it is given the user's values and no workspace's. */
export function backendSettings(): Settings {
  const value = <T>(key: string): T => {
    const values = everpaneSettings().inspect<T>(key);
    return (values?.globalValue ?? values?.defaultValue) as T;
  };
  return {
    history: { lines: value('history.lines'), megabytes: value('history.megabytes') },
    persist: value('history.persist'),
    keepFinished: { days: value('keepFinished.days'), count: value('keepFinished.count') },
  };
}
