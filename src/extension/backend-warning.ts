import * as vscode from 'vscode';
import type { Client, Warning } from '../client';
import { enableLinger, mayEnableLinger, userLingers } from '../host/systemd';
import type { Warnings } from './notices';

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
  const canLinger = key === 'systemd' && !userLingers() && (await mayEnableLinger());
  const actions = canLinger ? { 'Keep Running After Logout': keepRunningAfterLogout } : undefined;
  warnings.once(key, text, { occasion, actions });
}

async function keepRunningAfterLogout(): Promise<void> {
  await enableLinger();
  void vscode.window.showInformationMessage(
    'Lingering is on. "Everpane: Show Diagnostics" tells whether anything is left to do.',
  );
}
