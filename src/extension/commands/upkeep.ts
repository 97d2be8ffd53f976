import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { type Diagnostics, diagnose, formatDiagnostics, installCommand } from '../../client';
import { locateHome } from '../../protocol/home';
import type { Backend } from '../backend-mirror';
import { makeDefaultProfile } from '../first-run';
import { log } from '../log';
import { logError, plain, showError } from '../notices';
import { confirmEnding } from './dialogs';
import { registerCommands } from './register';

const REPORT = vscode.Uri.parse('everpane-diagnostics:Everpane Diagnostics');

/** The commands that concern the backend and the installation, and no one pane. */
export function registerUpkeep(backend: Backend): vscode.Disposable {
  const reportChanged = new vscode.EventEmitter<vscode.Uri>();
  let report = '';

  async function stopBackend(): Promise<void> {
    const client = backend.current;
    if (!client) return void vscode.window.showInformationMessage('No backend is connected.');
    const running = (await client.list()).filter((pane) => pane.state === 'running');
    if (await confirmEnding("Stop Everpane's backend?", 'Stop Backend', running))
      await client.shutdown({ force: running.length > 0 });
  }

  async function showDiagnostics(): Promise<void> {
    const diagnostics = await diagnose();
    report = formatDiagnostics(diagnostics);
    reportChanged.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
    offerRestart(diagnostics).catch(showError);
  }

  async function offerRestart({ findings }: Diagnostics): Promise<void> {
    const finding = findings.find(({ needsRestart }) => needsRestart);
    if (!finding) return;
    if (!(await vscode.window.showWarningMessage(plain(finding.message), 'Restart Backend…')))
      return;
    await stopBackend();
    await backend.client();
  }

  /** On macOS, shells of a backend from an earlier login cannot reach the user's services. */
  async function checkLogin(): Promise<void> {
    if (process.platform !== 'darwin' || !(await backend.current?.status())?.loginEnded) return;
    await offerRestart(await diagnose());
  }

  async function showLog(): Promise<void> {
    log.show(true);
    const file = locateHome().log;
    if (existsSync(file)) await vscode.window.showTextDocument(vscode.Uri.file(file));
  }

  function installCommandLine(): void {
    const { path, advice } = installCommand();
    void vscode.window.showInformationMessage(plain(`Installed ${path}. ${advice ?? ''}`.trim()));
  }

  return vscode.Disposable.from(
    reportChanged,
    backend.onDidChangeConnection(() => void checkLogin().catch(logError)),
    vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
      onDidChange: reportChanged.event,
      provideTextDocumentContent: () => report || 'Run "Everpane: Show Diagnostics" again.',
    }),
    registerCommands({
      stopBackend,
      showDiagnostics,
      showLog,
      installCommandLine,
      makeDefault: makeDefaultProfile,
    }),
  );
}
