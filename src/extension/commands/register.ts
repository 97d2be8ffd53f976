import * as vscode from 'vscode';
import { messageOf } from '../../protocol/errors';
import { logError, plain } from '../notices';

export type Handler = (...args: unknown[]) => unknown;

/** A failure reaches the caller. For a menu or the palette that is the editor, which shows it. */
export function registerCommand(id: string, handler: Handler): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: unknown[]) => {
    try {
      return await handler(...args);
    } catch (error) {
      logError(error);
      throw new Error(plain(messageOf(error)), { cause: error });
    }
  });
}

/** Registers each handler as `everpane.<key>`. The manifest gives the titles. */
export function registerCommands(handlers: Record<string, Handler>): vscode.Disposable {
  const entries = Object.entries(handlers);
  return vscode.Disposable.from(
    ...entries.map(([name, handler]) => registerCommand(`everpane.${name}`, handler)),
  );
}
