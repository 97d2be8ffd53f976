import { join } from 'node:path';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { registerCommands } from '../commands/register';
import { targetPane } from '../commands/target';
import { activeFolder, pathIn, startingDirectory } from '../shell/directory';
import type { Tabs } from '../tabs/tabs';
import { HISTORY_SCHEME, HistoryDocuments, historyFileName, readHistory } from './documents';
import { SearchPicker } from './search-picker';

/** History beyond the editor's scrollback: to open, to save and to search. */
export function registerHistory(tabs: Tabs): vscode.Disposable {
  const { backend } = tabs;
  const documents = new HistoryDocuments(backend);
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(HISTORY_SCHEME, documents),
    registerCommands({
      async openHistory(argument) {
        const pane = await targetPane(tabs, argument, 'The pane whose history to open');
        if (pane) await documents.open(pane);
      },
      async saveHistory(argument, path) {
        const pane = await targetPane(tabs, argument, 'The pane whose history to save');
        if (!pane) return;
        const file =
          typeof path === 'string'
            ? vscode.Uri.file(pathIn(activeFolder(), path))
            : await askFile(pane);
        if (file)
          await vscode.workspace.fs.writeFile(file, (await readHistory(backend, pane.id)).data);
      },
      async search(text) {
        const hit = await new SearchPicker(backend).choose(typeof text === 'string' ? text : '');
        if (hit) await documents.open(hit.pane, hit);
      },
    }),
  );
}

function askFile(pane: PaneInfo): Thenable<vscode.Uri | undefined> {
  const defaultUri = vscode.Uri.file(join(startingDirectory(), historyFileName(pane)));
  return vscode.window.showSaveDialog({ title: 'Save History', defaultUri });
}
