import * as vscode from 'vscode';
import { contributes } from '../../package.json';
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

const NUMBERS = [
  'history.lines',
  'history.megabytes',
  'keepFinished.days',
  'keepFinished.count',
] as const;

type NumberKey = (typeof NUMBERS)[number];

/**
 * The editor only underlines a number that is out of range, and that must not cost anyone a terminal.
 * Too low a number often stands for "no limit", so it too counts as the most, which erases nothing.
 */
function inRange(key: NumberKey, value: unknown): number {
  const declared = contributes.configuration.properties[`everpane.${key}`];
  const number = Math.floor(Number(value ?? declared.default));
  return number >= declared.minimum && number <= declared.maximum ? number : declared.maximum;
}

/** A sentence for each number that is not taken as it was written. */
export function correctedSettings(): string[] {
  return NUMBERS.flatMap((key) => {
    const given = everpaneSettings().get(key);
    const taken = inRange(key, given);
    if (given === taken) return [];
    return `The setting everpane.${key} cannot be ${JSON.stringify(given)}, so it counts as ${taken}.`;
  });
}

/** For the panes that this window makes. */
export function historyLimits(): HistoryLimits {
  const value = (key: NumberKey): number => inRange(key, everpaneSettings().get(key));
  return { lines: value('history.lines'), megabytes: value('history.megabytes') };
}

/** One backend serves every workspace, so it is given the user's values and no workspace's. */
export function backendSettings(): Settings {
  const given = (key: string): unknown => everpaneSettings().inspect(key)?.globalValue;
  const value = (key: NumberKey): number => inRange(key, given(key));
  return {
    history: { lines: value('history.lines'), megabytes: value('history.megabytes') },
    persist: (given('history.persist') ?? true) as boolean,
    keepFinished: { days: value('keepFinished.days'), count: value('keepFinished.count') },
  };
}
