import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { resolvePath } from '../../host/state-directory';
import { terminalSettings } from '../settings';
import { substitute } from './variables';

/** The folder of the file being edited, or else the first: the editor's choice for a terminal. */
export function activeFolder(): vscode.WorkspaceFolder | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  return (
    (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0]
  );
}

export function folderOf(directory: string): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(directory)) ?? activeFolder();
}

/** A path from a setting, a keybinding or a task, which may begin with `~` or be relative. */
export function pathIn(folder: vscode.WorkspaceFolder | undefined, path: string): string {
  const root = folder?.uri.scheme === 'file' ? folder.uri.fsPath : homedir();
  return /^~($|[\\/])/.test(path) ? resolvePath(path) : resolve(root, path);
}

/** Where a new terminal for this folder starts: in `cwd`, or else by `terminal.integrated.cwd`. */
export function startingDirectory(
  folder = activeFolder(),
  cwd = terminalSettings(folder?.uri).get('cwd', ''),
): string {
  const path = substitute(cwd, folder);
  // A variable with no value, such as the file's directory with no file open, leaves the default.
  return pathIn(folder, /\$\{.*\}/.test(path) ? '' : path);
}

/** Where a split starts, by `terminal.integrated.splitCwd`. */
export function splitDirectory(parent: { initial: string | undefined; current: string }): string {
  const rule = terminalSettings().get('splitCwd');
  const wanted = rule === 'initial' ? parent.initial : parent.current;
  if (rule !== 'workspaceRoot' && wanted && existsSync(wanted)) return wanted;
  return folderOf(parent.current)?.uri.fsPath ?? homedir();
}

/** Asks which folder is meant if there are several. Gives nothing if the user cancels. */
export async function pickStartingDirectory(): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (new Set(folders.map((folder) => startingDirectory(folder))).size <= 1)
    return startingDirectory();
  const placeHolder = 'Select current working directory for new terminal';
  const folder = await vscode.window.showWorkspaceFolderPick({ placeHolder });
  return folder && startingDirectory(folder);
}
