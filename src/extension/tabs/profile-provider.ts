import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { PROFILE } from '../settings';
import { startingDirectory } from '../shell/directory';
import type { Restorer } from './restore';
import type { Tab } from './tab';
import type { Tabs } from './tabs';

/** If the backend takes longer than this, a new terminal opens anyway, and says what is wrong. */
const RESTORE_WAIT_MS = 5000;

/** The terminal profile "Everpane". */
export function registerProfile(tabs: Tabs, restorer: Restorer): vscode.Disposable {
  const ready = Promise.race([
    restorer.restored,
    delay(RESTORE_WAIT_MS, undefined, { ref: false }),
  ]);
  return vscode.window.registerTerminalProfileProvider(PROFILE.id, {
    async provideTerminalProfile() {
      const split = tabs.pendingSplits.shift();
      if (split) return new vscode.TerminalProfile(split.options);
      await ready;
      // The editor shows an error for any other way of declining.
      if (restorer.takeFillerRequest()) throw new Error('');
      const wasSplit = watchForSplit(tabs);
      const tab: Tab = tabs.prepare({
        cwd: () => {
          const parent = wasSplit(tab);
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
 * A provider is not told that its terminal is a split, but the size that it gets gives that away.
 * The function takes the new tab once that is laid out, and gives the one that it was split from.
 */
function watchForSplit(tabs: Tabs): (tab: Tab) => Tab | undefined {
  const parent = tabs.active;
  const before = parent?.pty.reportedSize;
  if (!parent || !before || parent.place.column !== undefined) return () => undefined;
  const members = tabs.layout.groupOf(parent).length;
  // A split has n/(n+1) of the room. The list of tabs, when it appears, takes much less.
  const share = (members + 0.25) / (members + 1);
  return ({ pty: { reportedSize: { cols, rows } = before } }) => {
    const beside = rows === before.rows && cols < before.cols * share;
    const below = Math.abs(cols - before.cols) <= 1 && rows < before.rows * share;
    return beside || below ? parent : undefined;
  };
}
