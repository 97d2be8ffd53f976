import { expect, test } from 'vitest';
import { type EditorWindow, withEditor } from '../support/editor';

let window: EditorWindow;
withEditor(
  {
    settings: {
      'terminal.integrated.profiles.linux': {
        bare: { path: 'bash', args: ['--norc'] },
        ignoring: { path: 'bash', env: { HISTCONTROL: 'ignoreboth' } },
      },
    },
    files: { 'home/.bash_history': 'echo from-$((6 * 7))-days-ago\n', 'home/.zshrc': '' },
  },
  (_, started) => (window = started),
);

test("Run Recent Command has the pane's commands and the shell's history", async ({ skip }) => {
  await window.newTerminal();
  const commands = await window.api((vscode) => vscode.commands.getCommands(true));
  skip(
    !commands.includes('quickInput.accept'),
    'this editor keeps its own list, which alone can take Alt+Enter',
  );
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

test('the editor hears of each command from our script, with its whole line and its status', async () => {
  await window.api((vscode, _, context) => {
    const ends: string[] = [];
    vscode.window.onDidEndTerminalShellExecution(({ execution: { commandLine }, exitCode }) => {
      if (commandLine.value)
        ends.push(`${commandLine.value}: ${exitCode}, ${commandLine.isTrusted}`);
      void context.workspaceState.update('ends', ends);
    });
  });
  const ends = () => window.api((_, __, context) => context.workspaceState.get<string[]>('ends'));
  const line = 'echo a; sh -c "exit 3"';
  const expected: string[] = [];
  for (const profile of ['ignoring', 'zsh', 'fish']) {
    await window.set('everpane.profile', profile);
    await window.newTerminal();
    // The second time, bash keeps the line out of its history.
    for (let time = 0; time < 2; time++) {
      await window.run(line);
      expected.push(`${line}: 3, true`);
      await expect.poll(ends).toEqual(expected);
    }
    const failures = window.page.locator(
      '.terminal-wrapper.active .terminal-command-decoration.error',
    );
    await expect.poll(() => failures.count()).toBe(2);
  }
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
