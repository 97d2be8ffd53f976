import * as v from 'valibot';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';

/** The workspace that all windows without a folder share. */
export const FOLDERLESS = 'everpane:folderless';

/** The full URI of this window's workspace file or folder. */
export function currentWorkspace(): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  return (workspaceFile ?? workspaceFolders?.[0]?.uri)?.toString() ?? FOLDERLESS;
}

/** Any client can write to a pane's notes, so one that makes no sense counts as absent. */
function lenient<Schema extends v.GenericSchema>(
  schema: Schema,
): v.GenericSchema<unknown, v.InferOutput<Schema> | undefined> {
  return v.fallback(v.optional(schema), undefined);
}

const notesSchema = v.object({
  /** The secret by which the editor trusts this shell's marks. */
  nonce: lenient(v.string()),
  /** Where the shell started. */
  initialCwd: lenient(v.string()),
  icon: lenient(v.string()),
  color: lenient(v.string()),
});

/** What the editor keeps with a pane, whichever workspace shows it. */
export type Notes = Partial<v.InferOutput<typeof notesSchema>>;

const placeSchema = v.object({
  /** The user closed the tab and kept the pane. */
  detached: lenient(v.boolean()),
  /** Tabs come back in this order. */
  order: lenient(v.number()),
  /** Tabs that are split side by side in the panel have the same group. */
  group: lenient(v.string()),
  /** The view column, for a tab in the editor area. */
  column: lenient(v.number()),
  /** It is the visible tab of its column, or the active terminal of the panel. */
  front: lenient(v.boolean()),
});

/** Where a pane's tab is in one workspace. */
export type Place = Partial<v.InferOutput<typeof placeSchema>>;

export function notesOf(pane: PaneInfo): Notes {
  return v.parse(notesSchema, pane.meta);
}

export function placeKey(workspace = currentWorkspace()): string {
  return `tab ${workspace}`;
}

/** A pane has a place in its own workspace, and in any other where someone attached to it. */
export function placeOf(pane: PaneInfo, workspace = currentWorkspace()): Place | undefined {
  const stored = v.parse(lenient(placeSchema), pane.meta[placeKey(workspace)]);
  return stored ?? (pane.workspace === workspace ? {} : undefined);
}

function isPlaced(pane: PaneInfo): boolean {
  const place = placeOf(pane);
  return place !== undefined && !place.detached;
}

/** Whether this workspace's windows show this pane without being asked. Tasks have their own tabs. */
export function wantsTab(pane: PaneInfo): boolean {
  return pane.origin !== 'task' && pane.state !== 'exited' && isPlaced(pane);
}

/** Whether this pane is a task that this workspace's windows show without being asked. */
export function isTaskToResume(pane: PaneInfo): boolean {
  return pane.origin === 'task' && pane.state === 'running' && isPlaced(pane);
}
