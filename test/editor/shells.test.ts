import { expect, test } from 'vitest';
import { type EditorWindow, withEditor } from '../support/editor';

let window: EditorWindow;
withEditor(
  {
    settings: {
      'terminal.integrated.profiles.linux': { bare: { path: 'bash', args: ['--norc'] } },
    },
    files: { 'home/.bash_history': 'echo from-$((6 * 7))-days-ago\n' },
  },
  (_, started) => (window = started),
);

test("Run Recent Command has the pane's commands and the shell's history", async () => {
  await window.newTerminal();
  await window.run('echo just now');
  await window.waitFor(/^just now/m);
  await window.api(
    (vscode) => void vscode.commands.executeCommand('workbench.action.terminal.runRecentCommand'),
  );
  const rows = window.page.locator('.quick-input-list .monaco-list-row');
  await expect
    .poll(() => rows.allInnerTexts())
    .toEqual([expect.stringContaining('echo just now'), expect.stringContaining('bash history')]);
  await window.pick('days-ago');
  await window.waitFor('from-42-days-ago');
});

test('bash --norc starts with no warning', async () => {
  await window.set('everpane.profile', 'bare');
  expect((await window.newTerminal()).args).toEqual(['--norc']);
  expect(await window.notifications()).toEqual([]);
});

test('a profile that this machine lacks falls back, with a message', async () => {
  await window.set('everpane.profile', 'PowerShell');
  await window.newTerminal();
  await expect
    .poll(() => window.notifications())
    .toEqual([expect.stringMatching(/starts bash, because .* no terminal profile "PowerShell"/)]);
});
