import * as vscode from 'vscode';
import type { Client } from '../../client';
import type { BackendMirror } from '../backend-mirror';
import { confirmEnding } from '../commands/confirm-ending';
import { showError, showBackendError } from '../notices';

/** A backend that is well answers in milliseconds, even on a busy machine. */
const ANSWER_MS = 2000;

function isAnswering(client: Client): Promise<boolean> {
  return client.status({ signal: AbortSignal.timeout(ANSWER_MS) }).then(
    () => true,
    () => false,
  );
}

/** Ends every pane's program and the backend, once the user has agreed. Says whether it did. */
export async function stopBackend({ current: client, stopped }: BackendMirror): Promise<boolean> {
  if (stopped) {
    void vscode.window.showInformationMessage('The backend is already stopped.');
    return false;
  }
  if (!client || !(await isAnswering(client))) {
    showBackendError('The backend is not answering, so it was not stopped.').catch(showError);
    return false;
  }
  const running = (await client.list()).filter((pane) => pane.state === 'running');
  if (!(await confirmEnding("Stop Everpane's backend?", 'Stop Backend', running))) return false;
  await client.shutdown({ force: running.length > 0 });
  return true;
}
