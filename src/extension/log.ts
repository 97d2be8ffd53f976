import * as vscode from 'vscode';

/** The extension's own log. Like the backend's, it never holds terminal content or environments. */
export const log = vscode.window.createOutputChannel('Everpane', { log: true });
