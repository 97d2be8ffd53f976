import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import * as vscode from 'vscode';
import type { PaneInfo } from '../client';
import { urgency } from '../client/pane-order';
import { UNIT_MS, progressText, shortDuration } from '../common/format';
import { clip, printable } from '../common/text';
import type { PaneTabs } from './pane-tabs';

/** The id of the Panes view in the manifest. */
export const PANES_VIEW = 'everpane.panes';

/** A pane in a few words, the same in the Panes view and in a picker. All of it is plain text. */
export interface Summary {
  label: string;
  state: string;
  /** The state, the progress, the running command, the title, and how long the pane has been quiet. */
  brief: string;
  directory: string;
  icon: vscode.ThemeIcon;
}

/** More of a command line or a title than a row or a picker has room for. */
const TEXT_CHARACTERS = 80;

/** The most urgent first, and among equals this workspace's. Otherwise they stay as they were given. */
export function inOrder(panes: Iterable<PaneInfo>, tabs: PaneTabs): PaneInfo[] {
  const isHere = (pane: PaneInfo): number => Number(tabs.isInWorkspace(pane));
  return [...panes].sort((a, b) => urgency(a) - urgency(b) || isHere(b) - isHere(a));
}

/** It runs, and no terminal anywhere has it. A tab that has never been shown may not be attached. */
export function isDetached(pane: PaneInfo, tabs: PaneTabs): boolean {
  return pane.state === 'running' && pane.clients === 0 && !tabs.hasTab(pane.id);
}

export function summarize(pane: PaneInfo, tabs: PaneTabs): Summary {
  const label = tabs.labelOf(pane);
  const state = [
    pane.attention && !pane.activity && 'needs attention',
    condition(pane),
    isDetached(pane, tabs) && 'detached',
  ]
    .filter(Boolean)
    .join(', ');
  const program = pane.foreground ?? basename(pane.program);
  const command = pane.busy || pane.state === 'lost' ? pane.commandLine : null;
  // Without a name the label is the title, unless that is stale or only repeats the prompt.
  const title = tabs.labelOf({ ...pane, name: null }) === printable(pane.title) && pane.title;
  const doing = [...new Set([command ?? program, title])]
    .filter((text): text is string => Boolean(text) && text !== label)
    .map((text) => clip(text, TEXT_CHARACTERS));
  const brief = [state, progressOf(pane), ...doing, timeOf(pane)].filter(Boolean).join(' · ');
  return {
    label,
    state,
    brief: printable(brief),
    directory: printable(shortPath(pane.cwd)),
    icon: iconOf(pane),
  };
}

function condition({ state, activity, busy, signal, exitCode }: PaneInfo): string {
  if (state === 'running') return activity ?? (busy ? 'busy' : 'idle');
  return state === 'exited' ? `exited (${signal ?? exitCode})` : state;
}

function progressOf({ state, progress }: PaneInfo): string {
  if (!progress || state !== 'running') return '';
  return progress.state === 'indeterminate' ? 'in progress' : progressText(progress);
}

function timeOf({ endedAt, lastOutputAt }: PaneInfo): string {
  if (endedAt !== null) return `${roughDuration(Date.now() - endedAt)} ago`;
  const quietMs = lastOutputAt ? Date.now() - lastOutputAt : 0;
  return quietMs < UNIT_MS.m ? '' : `quiet ${roughDuration(quietMs)}`;
}

function iconOf({ attention, activity, state, busy, exitCode }: PaneInfo): vscode.ThemeIcon {
  const icon = (id: string, color?: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
  if (state === 'running' && activity === 'waiting')
    return icon('question', 'list.warningForeground');
  if (attention) return icon('bell-dot', 'list.warningForeground');
  if (state === 'lost') return icon('debug-disconnect', 'disabledForeground');
  if (state === 'running') return busy ? icon('play-circle', 'charts.blue') : icon('terminal');
  return exitCode === 0 ? icon('pass', 'testing.iconPassed') : icon('error', 'testing.iconFailed');
}

/** Like `shortDuration`, but with no unit finer than a minute. */
export function roughDuration(milliseconds: number): string {
  return milliseconds >= UNIT_MS.m ? shortDuration(milliseconds) : '<1m';
}

/** With `~` for the home directory. */
export function shortPath(path: string): string {
  return `${path}${sep}`.startsWith(`${homedir()}${sep}`)
    ? `~${path.slice(homedir().length)}`
    : path;
}
