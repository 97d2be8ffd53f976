import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import * as vscode from 'vscode';
import type { PaneInfo } from '../client';
import { urgency } from '../client/pane-order';
import { UNIT_MS, progressText, shortDuration } from '../common/format';
import { clip, printable } from '../common/text';
import { agentText, statusWord, wishOf } from '../protocol/status';
import type { PaneTabs } from './services';

/** The id of the Panes view in the manifest. */
export const PANES_VIEW = 'everpane.panes';

/** A pane in a few words, the same in the Panes view and in a picker. All of it is plain text. */
export interface Summary {
  label: string;
  state: string;
  /** The state, the progress, the running command, the title, and how long the pane has been quiet. */
  brief: string;
  directory: string;
  /** The last part of the directory. */
  folder: string;
  /** What it wants of a person, if anything. */
  wish: string | undefined;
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
  const agent = pane.agent ?? pane.interrupted?.agent;
  const label = agent && !pane.name ? printable(agentText(agent)) : tabs.labelOf(pane);
  const state = [condition(pane), isDetached(pane, tabs) && 'detached'].filter(Boolean).join(', ');
  const program = pane.foreground ?? basename(pane.program);
  const command = pane.busy || pane.state === 'lost' ? pane.commandLine : null;
  // Without a name the label is the title, unless that is stale or only repeats the prompt.
  const title = tabs.labelOf({ ...pane, name: null }) === printable(pane.title) && pane.title;
  const doing = [...new Set(agent ? [agentText(agent)] : [command ?? program, title])]
    .filter((text): text is string => Boolean(text) && text !== label)
    .map((text) => clip(text, TEXT_CHARACTERS));
  const brief = [state, progressOf(pane), ...doing, timeOf(pane)].filter(Boolean).join(' · ');
  const wish = wishOf(pane);
  return {
    label,
    state,
    brief: printable(brief),
    directory: printable(shortPath(pane.cwd)),
    folder: printable(basename(shortPath(pane.cwd)) || pane.cwd),
    wish: wish && printable(wish),
    icon: iconOf(pane),
  };
}

function condition(pane: PaneInfo): string {
  const { state, busy, signal, exitCode } = pane;
  if (state === 'running') return statusWord(pane) ?? (busy ? 'busy' : 'idle');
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

function iconOf(pane: PaneInfo): vscode.ThemeIcon {
  const { attention, state, busy, exitCode } = pane;
  const status = statusWord(pane);
  const icon = (id: string, color?: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
  if (status === 'waiting') return icon('question', 'list.warningForeground');
  if (status === 'error') return icon('error', 'testing.iconFailed');
  if (status === 'done') return icon('pass', 'testing.iconPassed');
  if (attention) return icon('bell-dot', 'list.warningForeground');
  if (status) return status === 'working' ? icon('sync', 'charts.blue') : icon('comment');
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
