import { join } from 'node:path';
import * as vscode from 'vscode';
import { targetPane } from '../commands/pane-arguments';
import { registerCommands } from '../commands/register';
import type { Services } from '../services';
import { activeFolder, pathIn, startingDirectory } from '../shell/directory';
import { pickCommand } from './command-picker';
import { HISTORY_SCHEME, HistoryDocuments, logFileName, readHistory } from './documents';
import { SearchPicker } from './search-picker';

/** History beyond the editor's scrollback: to open, to save, to search, and command by command. */
export function registerHistory(services: Services): vscode.Disposable {
  const { backend, tabs } = services;
  const documents = new HistoryDocuments(services);
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(HISTORY_SCHEME, documents),
    registerCommands({
      async openHistory(...args) {
        const pane = await targetPane(services, args, 'The pane whose history to open');
        if (pane) await documents.openHistory(pane);
      },
      async saveHistory(...args) {
        const path = args[1];
        const pane = await targetPane(services, args, 'The pane whose history to save');
        if (!pane) return;
        const file =
          typeof path === 'string'
            ? vscode.Uri.file(pathIn(activeFolder(), path))
            : await askFile(tabs.labelOf(pane));
        if (!file) return;
        // A program that gives a path gets what it did in release 0.1, without what was cleared.
        const { data } = await readHistory(backend, pane.id, typeof path !== 'string');
        await vscode.workspace.fs.writeFile(file, data);
      },
      async goToCommand(text) {
        const choice = await pickCommand(services, typeof text === 'string' ? text : '');
        if (!choice) return;
        const { command, action } = choice;
        const { output, truncated } = await (
          await backend.pane(command.pane)
        ).commandOutput(command.index);
        if (action === 'open') await documents.openOutput(command, output);
        else await vscode.env.clipboard.writeText(output);
        if (truncated)
          void vscode.window.showWarningMessage(
            "Some of this command's output is no longer in the pane's history.",
          );
      },
      async search(text) {
        const hit = await new SearchPicker(services).choose(typeof text === 'string' ? text : '');
        if (hit) await documents.openHistory(hit.pane, hit);
      },
    }),
  );
}

function askFile(label: string): Thenable<vscode.Uri | undefined> {
  const defaultUri = vscode.Uri.file(join(startingDirectory(), logFileName(label, 'history')));
  return vscode.window.showSaveDialog({ title: 'Save History', defaultUri });
}
