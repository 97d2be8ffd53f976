import * as vscode from 'vscode';
import { DisposableStore } from '../disposables';
import type { PaneTabs } from '../services';
import { isDefaultProfile } from '../settings';

/**
 * Keeps the keys up to date that the manifest's `when` clauses test. The editor has no key for the
 * terminal whose tab was right-clicked (`terminalContextKey.ts`), so these are the nearest to it.
 */
export class ContextKeys extends DisposableStore {
  private readonly values = new Map<string, boolean>();

  constructor(private readonly tabs: PaneTabs) {
    super();
    const { onDidChangeActiveTerminal, tabGroups } = vscode.window;
    const { onDidChangeConfiguration } = vscode.workspace;
    this.on(
      [
        tabs.onDidChange,
        onDidChangeActiveTerminal,
        tabGroups.onDidChangeTabs,
        onDidChangeConfiguration,
      ],
      () => this.update(),
    );
    this.update();
  }

  private update(): void {
    const { activeTerminal, terminals, tabGroups } = vscode.window;
    const ours = terminals.filter((terminal) => this.tabs.kindOf(terminal));
    // A tab in the editor area tells nothing of its terminal but the label.
    const inEditorArea = tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof vscode.TabInputTerminal)
      .some(({ label }) => ours.some(({ name }) => name === label));
    this.set('everpane.terminalActive', this.tabs.kindOf(activeTerminal) !== undefined);
    this.set('everpane.isDefault', isDefaultProfile());
    this.set('everpane.inEditorArea', inEditorArea);
  }

  private set(key: string, value: boolean): void {
    if (this.values.get(key) === value) return;
    this.values.set(key, value);
    void vscode.commands.executeCommand('setContext', key, value);
  }
}
