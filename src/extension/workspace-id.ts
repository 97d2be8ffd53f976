import * as vscode from 'vscode';

/** The workspace that all windows without a folder share. */
export const FOLDERLESS = 'everpane:folderless';

/** The full URI of this window's workspace file or folder. */
export function currentWorkspace(): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  return (workspaceFile ?? workspaceFolders?.[0]?.uri)?.toString() ?? FOLDERLESS;
}
