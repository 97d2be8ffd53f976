import * as vscode from 'vscode';

/** Runs a script on the editor's own Node, in a built-in terminal that nobody sees. */
export function openHiddenTerminal(
  script: string,
  { cwd, env }: Pick<vscode.TerminalOptions, 'cwd' | 'env'> = {},
): vscode.Terminal {
  return vscode.window.createTerminal({
    name: 'Everpane environment',
    shellPath: process.execPath,
    shellArgs: ['-e', script],
    cwd,
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    hideFromUser: true,
    isTransient: true,
  });
}
