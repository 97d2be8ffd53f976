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

/** For work that nobody waits for, and that is done again or no longer matters if it fails. */
export function logError(error: unknown): void {
  log.error(printable(messageOf(error)));
}

/** Shows each warning once, however many windows and reloads meet it. */
export class Warnings {
  constructor(private readonly state: vscode.Memento) {}

  once(key: string, message: string): void {
    log.warn(printable(message));
    const shown = this.state.get<string[]>('warnings', []);
    if (shown.includes(key)) return;
    void this.state.update('warnings', [...shown, key].slice(-REMEMBERED_WARNINGS));
    void vscode.window.showWarningMessage(plain(message));
  }
}
