import * as vscode from 'vscode';
import { Owner } from '../disposables';
import type { Tabs } from '../tabs/tabs';

/** Keeps the keys up to date that the manifest's `when` clauses test. */
export class ContextKeys extends Owner {
  private readonly values = new Map<string, boolean>();

  constructor(private readonly tabs: Tabs) {
    super();
    this.on([tabs.onDidChange, vscode.window.onDidChangeActiveTerminal], () => this.update());
    this.update();
  }

  private update(): void {
    this.set('everpane.terminalActive', this.tabs.active !== undefined);
    this.set('everpane.hasTabs', this.tabs.all.size > 0);
  }

  private set(key: string, value: boolean): void {
    if (this.values.get(key) === value) return;
    this.values.set(key, value);
    void vscode.commands.executeCommand('setContext', key, value);
  }
}
