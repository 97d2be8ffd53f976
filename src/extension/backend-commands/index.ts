import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { type Diagnostics, diagnose, formatDiagnostics, restartBackend } from '../../client';
import { locateHome } from '../../host/state-directory';
import { SYSTEM } from '../../host/system';
import type { BackendMirror } from '../backend-mirror';
import { registerCommands } from '../commands/register';
import { STATUS_MESSAGE_MS, log, logError, plain, showError } from '../notices';
import { stopBackend } from './stop';

const REPORT = vscode.Uri.parse('everpane-diagnostics:Everpane Diagnostics');

/** The commands that concern the backend as a whole. */
export function registerBackendCommands(backend: BackendMirror): vscode.Disposable {
  const reportChanged = new vscode.EventEmitter<vscode.Uri>();
  let report = '';

  async function showDiagnostics(): Promise<void> {
    const diagnostics = await diagnose();
    report = formatDiagnostics(diagnostics);
    reportChanged.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
    offerFreshStart(diagnostics).catch(showError);
  }

  /** For a finding that only a backend with no running pane can mend. */
  async function offerFreshStart({ findings }: Diagnostics): Promise<void> {
    const finding = findings.find(({ needsRestart }) => needsRestart);
    if (!finding) return;
    if (
      !(await vscode.window.showWarningMessage(plain(finding.message), 'Stop and Start Backend…'))
    )
      return;
    if (await stopBackend(backend)) await backend.client();
  }

  /** On macOS, shells of a backend from an earlier login cannot reach the user's services. */
  async function checkLogin(): Promise<void> {
    if (!SYSTEM.losesServicesAtLogout) return;
    if ((await backend.current?.status())?.loginEnded) await offerFreshStart(await diagnose());
  }

  async function restart(): Promise<void> {
    const title = "Restarting Everpane's backend";
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title },
      async () => {
        await restartBackend();
        await backend.client();
      },
    );
    vscode.window.setStatusBarMessage("Everpane's backend has restarted.", STATUS_MESSAGE_MS);
  }

  async function showLog(): Promise<void> {
    log.show(true);
    const file = locateHome().log;
    if (existsSync(file)) await vscode.window.showTextDocument(vscode.Uri.file(file));
  }

  return vscode.Disposable.from(
    reportChanged,
    backend.onDidChangeConnection(() => void checkLogin().catch(logError)),
    vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
      onDidChange: reportChanged.event,
      provideTextDocumentContent: () => report || 'Run "Everpane: Show Diagnostics" again.',
    }),
    registerCommands({
      stopBackend: async () => void (await stopBackend(backend)),
      restartBackend: restart,
      showDiagnostics,
      showLog,
    }),
  );
}
