import * as vscode from 'vscode';
import { messageOf } from '../protocol/errors';
import { printable } from '../protocol/text';
import { log } from './log';

/** More distinct warnings than anyone meets. The oldest are forgotten. */
const REMEMBERED_WARNINGS = 100;

const ZERO_WIDTH_SPACE = '\u200b';

/** Keeps text as text in a notification or a list, where `[a](b)` is a link and `$(a)` an icon. */
export function plain(text: string): string {
  return printable(text).replace(/(?<=[\]$])\(/g, `${ZERO_WIDTH_SPACE}(`);
}

export function showError(error: unknown): void {
  logError(error);
  void vscode.window.showErrorMessage(plain(messageOf(error)));
}

/** For an error that the diagnostics can say more about. */
export async function showTrouble(message: string): Promise<void> {
  logError(message);
  if (await vscode.window.showErrorMessage(plain(message), 'Show Diagnostics'))
    await vscode.commands.executeCommand('everpane.showDiagnostics');
}

/** For work that nobody waits for, and that is done again or no longer matters if it fails. */
export function logError(error: unknown): void {
  log.error(printable(messageOf(error)));
}

/** Shows each warning once, however many windows and reloads meet it. */
export class Warnings {
  constructor(private readonly state: vscode.Memento) {}

  /** The same trouble on another occasion is shown again, unless the user has had enough of it. */
  once(key: string, message: string, occasion?: number): void {
    log.warn(printable(message));
    const instance = occasion === undefined ? key : `${key} ${occasion}`;
    if (this.shown.includes(key) || this.shown.includes(instance)) return;
    this.remember(instance);
    const buttons = occasion === undefined ? [] : ["Don't Show Again"];
    void vscode.window
      .showWarningMessage(plain(message), ...buttons)
      .then((choice) => choice && this.remember(key));
  }

  private get shown(): string[] {
    return this.state.get<string[]>('warnings', []);
  }

  private remember(key: string): void {
    void this.state.update('warnings', [...this.shown, key].slice(-REMEMBERED_WARNINGS));
  }
}
