import { homedir } from 'node:os';
import { basename, dirname, extname, parse, relative, sep } from 'node:path';
import * as vscode from 'vscode';

/** Fills in `${workspaceFolder}` and its like, as the editor does in the terminal's settings. */
export function substitute(text: string, folder: vscode.WorkspaceFolder | undefined): string {
  return text.replace(
    /\$\{([^}:]+)(?::([^}]*))?\}/g,
    (whole, name: string, argument?: string) => valueOf(name, argument, folder) ?? whole,
  );
}

function valueOf(
  name: string,
  argument: string | undefined,
  current: vscode.WorkspaceFolder | undefined,
): string | undefined {
  if (name === 'env') return process.env[argument ?? ''] ?? '';
  if (name === 'config' && argument) {
    const value = vscode.workspace.getConfiguration(undefined, current).get(argument);
    return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;
  }
  const named = vscode.workspace.workspaceFolders?.find((folder) => folder.name === argument);
  const root = (argument ? named : current)?.uri.fsPath;
  const document = vscode.window.activeTextEditor?.document.uri;
  const file = document?.scheme === 'file' ? document.fsPath : undefined;
  const values: Record<string, string | undefined> = {
    userHome: homedir(),
    pathSeparator: sep,
    '/': sep,
    execPath: process.execPath,
    cwd: root,
    workspaceRoot: root,
    workspaceFolder: root,
    workspaceFolderBasename: root && basename(root),
    file,
    fileDirname: file && dirname(file),
    fileDirnameBasename: file && basename(dirname(file)),
    fileBasename: file && basename(file),
    fileBasenameNoExtension: file && parse(file).name,
    fileExtname: file && extname(file),
    fileWorkspaceFolder: document && vscode.workspace.getWorkspaceFolder(document)?.uri.fsPath,
    relativeFile: root && file && relative(root, file),
    relativeFileDirname: root && file && relative(root, dirname(file)),
  };
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
