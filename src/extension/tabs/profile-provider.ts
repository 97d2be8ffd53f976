import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { startingDirectory } from '../shell/directory';
import type { Restorer } from './restore';
import type { Tab } from './tab';
import type { Tabs } from './tabs';

/** If the backend takes longer than this, a new terminal opens anyway, and says what is wrong. */
const RESTORE_WAIT_MS = 5000;

/** The terminal profile "Everpane". */
export function registerProfile(tabs: Tabs, restorer: Restorer): vscode.Disposable {
  return vscode.window.registerTerminalProfileProvider('everpane.terminal', {
    async provideTerminalProfile() {
      await Promise.race([restorer.restored, delay(RESTORE_WAIT_MS, undefined, { ref: false })]);
      if (restorer.fillingPanel) {
        restorer.fillingPanel = false;
        // The editor shows an error for any other way of declining.
        throw new Error('');
      }
      const wasSplit = watchForSplit(tabs);
      const tab: Tab = tabs.prepare({
        cwd: () => {
          const parent = wasSplit();
          if (!parent) return startingDirectory();
          tabs.layout.placeBeside(tab, parent);
          return tabs.directoryForSplit(parent);
        },
      });
      return new vscode.TerminalProfile(tab.options);
    },
  });
}

/**
 * A provider is not told that its terminal is a split. But by the time that one is laid out, the
 * active terminal has given up a share of its room. The function gives that terminal's tab.
 */
function watchForSplit(tabs: Tabs): () => Tab | undefined {
  const parent = tabs.active;
  const area = (): number => {
    const { cols = 0, rows = 0 } = parent?.pty.reportedSize ?? {};
    return cols * rows;
  };
  const before = area();
  const members = parent ? tabs.layout.groupOf(parent).length : 0;
  // A split leaves n/(n+1) of the room. The list of tabs, when it appears, takes much less.
  return () => (area() < (before * (members + 0.25)) / (members + 1) ? parent : undefined);
}
