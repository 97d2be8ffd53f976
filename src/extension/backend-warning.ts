import * as vscode from 'vscode';
import type { Client, Warning } from '../client';
import type { Warnings } from './notices';
import { remedyFor } from './shell/host-advice';

/** Shows a warning once for each backend that gives it, with a button where one click helps. */
export async function showBackendWarning(
  warnings: Warnings,
  { backend, home }: Client,
  { key, message }: Warning,
): Promise<void> {
  const text = `Everpane: ${message}`;
  // The keeper lasts through the backend's restarts, after which nothing need be said again.
  const occasion = backend.keeperPid;
  if (key === 'damaged:settings') {
    const open = (): unknown => vscode.window.showTextDocument(vscode.Uri.file(home.settings));
    // Each mistake in the file is a warning of its own.
    return warnings.once(message, text, { occasion, actions: { 'Open File': open } });
  }
  const remedy = await remedyFor(key);
  warnings.once(key, text, { occasion, actions: remedy && { [remedy.title]: () => remedy.run() } });
}
