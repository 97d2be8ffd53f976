import * as vscode from 'vscode';
import { messageOf } from '../protocol/errors';
import { printable } from '../common/text';

/** The extension's own log. Like the backend's, it never holds terminal content or environments. */
export const log = vscode.window.createOutputChannel('Everpane', { log: true });

/** More distinct warnings than anyone meets. The oldest are forgotten. */
const REMEMBERED_WARNINGS = 100;

/** How long a remark stays in the status bar. */
export const STATUS_MESSAGE_MS = 5000;

const ZERO_WIDTH_SPACE = '\u200b';

/** Keeps text as text in a notification or a list, where `[a](b)` is a link and `$(a)` an icon. */
export function plain(text: string): string {
  return printable(text).replace(/(?<=[\]$])\(/g, `${ZERO_WIDTH_SPACE}(`);
}

export function showError(error: unknown): void {
  logError(error);
  void vscode.window.showErrorMessage(plain(messageOf(error)));
}

/** For a backend that cannot be reached. The message comes with the two commands that can help. */
export async function showBackendError(message: string): Promise<void> {
  logError(message);
  const buttons = [
    { title: 'Show Diagnostics', command: 'everpane.showDiagnostics' },
    { title: 'Restart Backend', command: 'everpane.restartBackend' },
  ];
  const choice = await vscode.window.showErrorMessage(plain(message), ...buttons);
  if (choice) await vscode.commands.executeCommand(choice.command);
}

/** For work that nobody waits for, and that is done again or no longer matters if it fails. */
export function logError(error: unknown): void {
  log.error(printable(messageOf(error)));
}

interface WarningOptions {
  /** With another occasion, such as another backend, the warning is shown again unless the user declines. */
  occasion?: number;
  /** Buttons, by their titles. */
  actions?: Record<string, () => unknown>;
}

/** Shows each warning once, however many windows and reloads meet it. */
export class Warnings {
  constructor(private readonly state: vscode.Memento) {}

  once(key: string, message: string, { occasion, actions = {} }: WarningOptions = {}): void {
    log.warn(printable(message));
    const instance = occasion === undefined ? key : `${key} ${occasion}`;
    if (this.shown.includes(key) || this.shown.includes(instance)) return;
    this.remember(instance);
    const buttons = { ...actions };
    if (occasion !== undefined) buttons["Don't Show Again"] = () => this.remember(key);
    vscode.window
      .showWarningMessage(plain(message), ...Object.keys(buttons))
      .then((choice) => choice && buttons[choice]?.())
      .then(undefined, showError);
  }

  private get shown(): string[] {
    return this.state.get<string[]>('warnings', []);
  }

  private remember(key: string): void {
    void this.state.update('warnings', [...this.shown, key].slice(-REMEMBERED_WARNINGS));
  }
}
