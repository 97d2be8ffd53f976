import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import * as vscode from 'vscode';
import { linkCommand } from '../../client/install-command';
import type { BackendMirror } from '../backend-mirror';
import { registerCommands } from '../commands/register';
import { refreshCommandInBackground } from '../installer';
import { type Warnings, logError, plain, showError } from '../notices';
import { DefaultProfile } from './default-profile';

const DEV_CONTAINER_FILES = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

/** What a user does, or needs to hear, once after installing Everpane. */
export function registerSetup(
  context: vscode.ExtensionContext,
  backend: BackendMirror,
  warnings: Warnings,
): vscode.Disposable {
  const defaultProfile = new DefaultProfile(context.globalState);
  defaultProfile.offer(context.extension.id).catch(showError);
  defaultProfile.askForPrevious().catch(showError);
  const firstPane = backend.onDidChange(() => {
    if (![...backend.panes.values()].some(({ state }) => state === 'running')) return;
    firstPane.dispose();
    warnOfDevContainer(warnings).catch(logError);
  });
  const commands = registerCommands({
    makeDefault: () => defaultProfile.make(),
    restoreDefault: () => defaultProfile.restore(),
    async installCommandLine() {
      const { path, advice } = linkCommand(await refreshCommandInBackground());
      void vscode.window.showInformationMessage(plain(`Installed ${path}. ${advice ?? ''}`.trim()));
    },
  });
  return vscode.Disposable.from(defaultProfile, firstPane, commands);
}

/** Dev Containers stops the container when its window closes, unless the configuration says not to. */
async function warnOfDevContainer(warnings: Warnings): Promise<void> {
  if (vscode.env.remoteName !== 'dev-container') return;
  const files = (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) =>
    DEV_CONTAINER_FILES.map((name) => join(uri.fsPath, name)),
  );
  for (const file of files) {
    const text = await readFile(file, 'utf8').catch(() => '');
    if ((parse(text) as { shutdownAction?: string } | undefined)?.shutdownAction === 'none') return;
  }
  warnings.once(
    'devContainer',
    "Closing this window stops its container, and with it the programs in Everpane's panes. " +
      'To keep them running, add "shutdownAction": "none" to devcontainer.json.',
  );
}
