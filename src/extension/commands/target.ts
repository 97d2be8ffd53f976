import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import type { Tabs } from '../tabs/tabs';
import { pickPane } from './pick-pane';

/**
 * The pane that a command's argument names: an id or a unique name, anything with a `paneId`, such
 * as a tree item, or the terminal that a menu was opened on. Undefined if it names none.
 */
export async function namedPane(tabs: Tabs, argument: unknown): Promise<PaneInfo | undefined> {
  if (Array.isArray(argument)) return namedPane(tabs, argument[0]);
  if (typeof argument === 'string') return (await tabs.backend.pane(argument)).info();
  if (typeof argument !== 'object' || argument === null) return undefined;
  if ('paneId' in argument) return namedPane(tabs, argument.paneId);
  if (!('creationOptions' in argument)) return undefined;
  const id = await tabs.ptyBehind(argument as vscode.Terminal)?.settledPaneId();
  if (!id) throw new Error('That is not an Everpane terminal.');
  return namedPane(tabs, id);
}

/** The panes that are selected in a list, else the one that is named, else the fallback's. */
export async function targetPanes(
  tabs: Tabs,
  [clicked, selected]: unknown[],
  fallback: () => Promise<PaneInfo | undefined>,
): Promise<PaneInfo[]> {
  const given: unknown[] = Array.isArray(selected) && selected.length > 0 ? selected : [clicked];
  const named = (await Promise.all(given.map((each) => namedPane(tabs, each)))).flatMap(
    (pane) => pane ?? [],
  );
  return named.length > 0 ? named : [(await fallback()) ?? []].flat();
}

/** The named pane, else the active terminal's, else one that the user picks. */
export async function targetPane(
  tabs: Tabs,
  argument: unknown,
  placeHolder: string,
): Promise<PaneInfo | undefined> {
  const named = await namedPane(tabs, argument);
  const active =
    named ??
    (await namedPane(tabs, await tabs.ptyBehind(vscode.window.activeTerminal)?.settledPaneId()));
  return active ?? pickPane(tabs, placeHolder);
}
