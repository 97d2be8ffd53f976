import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { printable } from '../../protocol/text';
import { labelOf } from '../tabs/label';
import { placeOf } from '../tabs/notes';
import type { Tabs } from '../tabs/tabs';

/** A pane in a few words, the same in the Panes view and in a picker. All of it is plain text. */
export interface Summary {
  label: string;
  state: string;
  /** The state, the foreground program and the age. */
  brief: string;
  directory: string;
  icon: vscode.ThemeIcon;
}

const UNITS = [
  ['d', 24 * 60],
  ['h', 60],
  ['m', 1],
] as const;

export function isHere(pane: PaneInfo): boolean {
  return placeOf(pane) !== undefined;
}

/** This workspace's panes first, and otherwise oldest first. */
export function inOrder(panes: Iterable<PaneInfo>): PaneInfo[] {
  return [...panes].sort((a, b) => Number(isHere(b)) - Number(isHere(a)));
}

/** It runs, and no terminal anywhere has it. A tab that has never been shown may not be attached. */
export function isUnseen(pane: PaneInfo, tabs: Tabs): boolean {
  return pane.state === 'running' && pane.clients === 0 && !tabs.forPane(pane.id);
}

export function summarize(pane: PaneInfo, tabs: Tabs): Summary {
  const label = labelOf(pane);
  const state = [
    pane.attention && 'needs attention',
    condition(pane),
    isUnseen(pane, tabs) && 'detached',
  ]
    .filter(Boolean)
    .join(', ');
  const program = pane.foreground ?? basename(pane.program);
  const brief = [state, program !== label && program, age(pane.createdAt)]
    .filter(Boolean)
    .join(' · ');
  return {
    label,
    state,
    brief: printable(brief),
    directory: printable(shorten(pane.cwd)),
    icon: iconOf(pane),
  };
}

function condition({ state, busy, signal, exitCode }: PaneInfo): string {
  if (state === 'running') return busy ? 'busy' : 'idle';
  return state === 'exited' ? `exited (${signal ?? exitCode})` : state;
}

function iconOf({ attention, state, busy, exitCode }: PaneInfo): vscode.ThemeIcon {
  const icon = (id: string, color?: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
  if (attention) return icon('bell-dot', 'list.warningForeground');
  if (state === 'lost') return icon('debug-disconnect', 'disabledForeground');
  if (state === 'running') return busy ? icon('play-circle', 'charts.blue') : icon('terminal');
  return exitCode === 0 ? icon('pass', 'testing.iconPassed') : icon('error', 'testing.iconFailed');
}

function age(since: number): string {
  const minutes = (Date.now() - since) / 60_000;
  const unit = UNITS.find(([, length]) => minutes >= length);
  return unit ? `${Math.floor(minutes / unit[1])}${unit[0]}` : '<1m';
}

function shorten(path: string): string {
  return `${path}${sep}`.startsWith(`${homedir()}${sep}`)
    ? `~${path.slice(homedir().length)}`
    : path;
}
