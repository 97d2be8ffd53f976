/** With Everpane as the default profile, the editor's own commands and other extensions work as before. */
import { chmodSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

const DEFAULT = 'terminal.integrated.defaultProfile.linux';
const AUTOMATION = 'terminal.integrated.automationProfile.linux';
const CHAT = 'chat.tools.terminal.terminalProfile.linux';
const MINE = { path: 'zsh', env: { FROM_PROFILE: 'yes' } };

let editor: Editor;
let window: EditorWindow;
withEditor(
  {
    settings: {
      'terminal.integrated.profiles.linux': { mine: MINE },
      'terminal.integrated.tabs.hideCondition': 'never',
    },
    files: {
      // This is what Make Default left in release 0.2.
      'server/data/Machine/settings.json': '{ "everpane.profile": "mine" }',
      'home/.zshrc': "PS1='%% '\n",
      'project/lines.txt': '  echo $((6 * 7))\n',
      "project/dir with space/it's my run.sh": '#!/bin/sh\necho the file ran\n',
      'project/my $env/bin/activate': 'export VIRTUAL_ENV=first\n',
      'project/second/bin/activate': 'export VIRTUAL_ENV=second\n',
    },
  },
  (...started) => ([editor, window] = started),
);

beforeEach(async () => {
  await expect.poll(() => editor.closePanes()).toBeUndefined();
  await window.api((vscode) => vscode.window.terminals.forEach((terminal) => terminal.dispose()));
  await expect.poll(() => window.terminals()).toEqual([]);
});

afterEach(async () => {
  await window.command('notifications.clearAll');
  await window.command('workbench.action.closeAllEditors');
});

const terminalCommand = (name: string, ...args: unknown[]) =>
  window.command(`workbench.action.terminal.${name}`, ...args);
const named = (name: string) => window.newTerminal('everpane.newTerminal', { name });
const foreground = (id: string) => expect.poll(async () => (await editor.pane(id)).foreground);
const listRow = (text: string) =>
  window.page.locator('.quick-input-list .monaco-list-row', { hasText: text });

function openFile(name: string) {
  return window.api(
    async (vscode, path) => void (await vscode.window.showTextDocument(vscode.Uri.file(path))),
    editor.path('project', name),
  );
}

/** Runs a shell task in a built-in terminal, which stays open, and waits for its end. */
function runTask(line: string) {
  return window.api(async (vscode, line) => {
    const { tasks, Task, TaskScope, ShellExecution } = vscode;
    const ended = new Promise((resolve) => tasks.onDidEndTaskProcess(resolve));
    const execution = new ShellExecution(line);
    await tasks.executeTask(new Task({ type: 'shell' }, TaskScope.Workspace, 'a', 'b', execution));
    await ended;
  }, line);
}

test('tasks, debugging and chat keep their shell, and going back undoes only what Everpane set', async () => {
  const hasChat = await window.api(
    (vscode, key) => vscode.workspace.getConfiguration().has(key),
    CHAT,
  );
  const settings = () =>
    expect.poll(() => {
      const all = JSON.parse(editor.read('server/data/User/settings.json'));
      return { default: all[DEFAULT], tasks: all[AUTOMATION], chat: all[CHAT] };
    });
  const paneProfile = () =>
    expect.poll(() =>
      window.api((vscode) => vscode.workspace.getConfiguration('everpane').profile),
    );
  const chat = hasChat ? MINE : undefined;
  await window.click('Use My Profile');
  await settings().toEqual({ default: 'Everpane', tasks: MINE, chat });
  await window.command('everpane.restoreDefault');
  await settings().toEqual({ default: 'mine' });
  await window.set('everpane.profile', undefined);

  await window.command('everpane.makeDefault');
  await settings().toEqual({ default: 'Everpane', tasks: MINE, chat });
  await paneProfile().toBe('mine');
  await runTask('echo "$ZSH_NAME $FROM_PROFILE" > task.txt');
  expect(editor.read('project/task.txt')).toBe('zsh yes\n');

  const theirs = { path: 'sh' };
  await window.set(AUTOMATION, theirs);
  await window.set(DEFAULT, 'bash');
  await settings().toEqual({ default: 'bash', tasks: theirs });
  await paneProfile().toBe('');
  // The editor's own Select Default Profile does no more than this.
  await window.set(DEFAULT, 'Everpane');
  await paneProfile().toBe('bash');
  await settings().toEqual({ default: 'Everpane', tasks: theirs });
  await window.set(AUTOMATION, undefined);
  await window.set('everpane.profile', undefined);
});

describe('no click does more than it says', () => {
  test("a tab's menu leaves the other selected tabs alone", async () => {
    const panes = [];
    for (const name of 'ABC') {
      panes.push(await named(name));
      await window.run('sleep 600');
      await foreground(panes.at(-1)!.id).toBe('sleep');
    }
    await window.tabList.nth(0).click();
    await window.tabList.nth(1).click({ modifiers: ['ControlOrMeta'] });
    await window.contextMenu(window.tabList.nth(2), 'Everpane', 'Kill$');
    await foreground(panes[2]!.id).toBe('bash');
    await window.contextMenu(window.tabList.nth(2), 'Everpane', 'Clear');
    await expect.poll(() => editor.cli('read', 'C')).not.toContain('sleep 600');
    expect(await editor.cli('read', 'A')).toContain('sleep 600');
    expect((await editor.panes()).map((pane) => pane.foreground)).toEqual([
      'sleep',
      'sleep',
      'bash',
    ]);
  });

  test('Run Recent Command opens a pane, tells directory and status, and edits with Alt+Enter', async () => {
    editor.write({ 'home/.bash_history': 'echo from an earlier day\n' });
    const commands = await window.api((vscode) => vscode.commands.getCommands());
    // An older editor keeps its own list, which lacks the shell's history file.
    if (commands.includes('quickInput.accept')) {
      await window.palette('Terminal: Run Recent Command');
      await window.pick('echo from an earlier day');
      await window.waitFor(/^from an earlier day\n\$$/m);
    } else {
      await window.newTerminal();
    }
    await window.run('echo ran >> count; (exit 3)');
    await window.waitFor(/3\)\n\$$/);
    await window.palette('Terminal: Run Recent Command');
    expect(await listRow('echo ran').innerText()).toMatch(/project\/? exitCode: 3/);
    await window.press('Alt+Enter');
    await window.waitFor(/3\)\n\$ echo ran >> count; \(exit 3\)$/);
    await window.press('Control+U');
    expect(await window.ask('cat count')).toBe('ran');
  });

  test('Detach Session keeps the pane, and Attach to Session brings it back', async () => {
    const { id, pid } = await named('kept');
    await window.palette('Terminal: Detach Session');
    await expect.poll(() => editor.pane(id)).toMatchObject({ state: 'running', clients: 0 });
    await expect.poll(() => window.terminals()).toEqual([]);
    await window.palette('Terminal: Attach to Session');
    await window.pick('kept');
    await window.waitFor(/^\$$/);
    expect(await window.ask('echo $$')).toBe(String(pid));
  });

  test("the Panes view's trash icon can be undone, and a close by id cannot", async () => {
    await editor.cli('new', '--name', 'outsider', '--', 'sh', '-c', 'echo precious');
    await window.command('everpane.panes.focus');
    const row = window.page.getByRole('treeitem', { name: 'outsider' });
    await row.getByText('exited').waitFor();
    await row.hover();
    await row.locator('.codicon-trash').click();
    await expect.poll(() => editor.panes()).toEqual([]);
    await window.command('everpane.reopenClosed');
    await window.waitFor(/precious[^]*\$$/);
    await window.command('everpane.closePane', 'outsider');
    expect(await editor.backend((client) => client.reopen())).toBeNull();
  });
});

describe("the editor's commands", () => {
  test('Run Selected Text opens a pane if no terminal takes input, and leaves the focus in the file', async () => {
    await openFile('lines.txt');
    for (const panes of [1, 2]) {
      await window.palette('Terminal: Run Selected Text');
      await window.waitFor(/^42\n\$$/m);
      await window.page.locator('.monaco-editor.focused').waitFor();
      expect(await editor.panes()).toHaveLength(panes);
      if (panes === 1) await runTask('true').then(() => window.waitFor('press any key'));
    }
    await terminalCommand('runSelectedText');
    await window.waitFor(/^42\n[^]*^42\n\$$/m);
  });

  test('Run Active File and Go to Recent Directory quote their paths', async () => {
    chmodSync(editor.path("project/dir with space/it's my run.sh"), 0o755);
    await openFile("dir with space/it's my run.sh");
    await window.palette('Terminal: Run Active File');
    await window.waitFor(/^the file ran$/m);
    await terminalCommand('focus');
    await window.ask('cd dir*');
    await window.ask('cd /');
    await window.palette('Terminal: Go to Recent Directory');
    await window.pick('dir with space');
    await window.waitFor(/space'\n\$$/);
    expect(await window.ask('pwd')).toBe(editor.path('project/dir with space'));
  });

  test("Send Signal reaches the job, and Relaunch gives a new shell today's environment", async () => {
    const { id, pid } = await window.newTerminal();
    await window.run('sleep 600');
    await foreground(id).toBe('sleep');
    await terminalCommand('sendSignal', { signal: 'SIGTERM' });
    await window.waitFor('Terminated');
    await window.api((_, __, context) =>
      context.environmentVariableCollection.replace('LATE', 'new'),
    );
    await terminalCommand('relaunch');
    await window.waitFor(/Terminated[^]*restarted[^]*\$$/);
    expect(await window.ask('echo $LATE')).toBe('new');
    expect((await editor.pane(id)).pid).not.toBe(pid);
  });

  test('a program gets the mouse in the encoding that it asked for', async () => {
    const click = async (modes: string) => {
      await window.run(
        String.raw`clear; printf '\e[?${modes}hready\n'; head -n 1 | cat -v; printf '\e[?1000;1006l'`,
      );
      await window.waitFor(/^ready$/);
      await window.focusedScreen.click({ position: await window.cell(100, 5) });
      await window.waitFor(/\^\[.*\^\[/);
      await window.press('Enter');
      return (await window.waitFor(/^(.+)\n\$$/m))[1];
    };
    await window.newTerminal();
    expect(await click('1000')).toBe('^[[M M-^E&^[[M#M-^E&');
    expect(await click('1000;1006')).toBe('^[[<0;101;6M^[[<0;101;6m');
    expect(await click('1000')).toBe('^[[M M-^E&^[[M#M-^E&');
  });

  test('a tab is named by terminal.integrated.tabs.title, if that is set', async () => {
    await window.set(
      'terminal.integrated.tabs.title',
      '${cwdFolder}${separator}${task}${separator}${process}',
    );
    await window.newTerminal();
    await window.run('cd second; sleep 600');
    await expect.poll(() => window.terminals()).toEqual(['second - sleep']);
    await window.set('terminal.integrated.tabs.title', undefined);
    await expect.poll(() => window.terminals()).toEqual(['sleep']);
  });

  test('a built-in terminal gets them all, however fast they come', async () => {
    await window.newTerminal();
    await window.builtInTerminal();
    await window.ask('echo old');
    // Calls from the editor cross our handing on of earlier ones.
    const commands = ['clear', 'scrollToPreviousCommand', 'scrollToNextCommand'].map(
      (name) => `workbench.action.terminal.${name}`,
    );
    await window.api(async (vscode, commands) => {
      const calls = [];
      for (let round = 0; round < 30; round++) {
        calls.push(vscode.commands.executeCommand('runCommands', { commands }));
        await new Promise(setImmediate);
      }
      await Promise.all(calls);
    }, commands);
    await expect.poll(() => window.text()).toBe('$');
    expect(await window.notifications()).toEqual([]);
  });
});

describe('another extension', () => {
  test('gets the same from the active terminal, built in or not', async () => {
    const use = () =>
      window.api(async ({ window }) => {
        const terminal = window.activeTerminal!;
        while (!terminal.shellIntegration?.cwd)
          await new Promise((resolve) => setTimeout(resolve, 50));
        const ended = new Promise((resolve) =>
          window.onDidEndTerminalShellExecution(
            (event) => event.execution === execution && resolve(event.exitCode),
          ),
        );
        const execution = terminal.shellIntegration.executeCommand('echo "a b"; (exit 3)');
        let output = '';
        for await (const data of execution.read()) output += data;
        const exitCode = await ended;
        terminal.sendText('echo sent');
        const { isTrusted, value } = execution.commandLine;
        const text = output.replace(/\x1b\].*?\x07|\x1b\[.*?[a-z]/gi, '').trim();
        return { text, exitCode, isTrusted, value, cwd: execution.cwd?.fsPath };
      });
    await window.builtInTerminal();
    const builtIn = await use();
    expect(builtIn).toMatchObject({ text: 'a b', exitCode: 3, isTrusted: true });
    await window.newTerminal();
    expect(await use()).toEqual(builtIn);
    await window.waitFor(/^sent$/m);
  });

  test('gets the name, directory and environment that it asks for, in a built-in terminal', async () => {
    const cwd = editor.path('project/dir with space');
    await window.api((vscode, cwd) => {
      const terminal = vscode.window.createTerminal({ name: 'tool', cwd, env: { TOOL: 'set' } });
      terminal.show();
      terminal.sendText('echo "$TOOL in $PWD"');
    }, cwd);
    await window.waitFor(`set in ${cwd}`);
    expect(await window.terminals()).toEqual(['tool']);
    expect(await editor.panes()).toEqual([]);
  });

  test("Auto Attach reaches a pane's Node, and nothing of Everpane's", async () => {
    await window.api((vscode) => {
      const sessions: string[] = (globalThis.sessions = []);
      vscode.debug.onDidStartDebugSession(({ name }) => sessions.push(name));
    });
    const sessions = () => window.api(() => globalThis.sessions);
    await window.set('debug.javascript.autoAttachFilter', 'always');
    await window.page.getByText('Auto Attach: Always').waitFor();
    await expect
      .poll(async () => {
        await window.newTerminal();
        return window.ask('echo ${VSCODE_INSPECTOR_OPTIONS:+on}');
      })
      .toBe('on');
    expect(await sessions()).toEqual([]);
    await window.run(`node -e 'setInterval(() => {}, 1000)'`);
    await expect.poll(sessions).not.toEqual([]);
    await window.set('debug.javascript.autoAttachFilter', undefined);
  });
});

/** Starts the stand-in for Python Environments, or changes its choice. With null it never answers again. */
function selectEnvironment(name: string | null) {
  return window.api(
    async (vscode, script) => {
      const state = (globalThis.python ??= { changed: new vscode.EventEmitter() });
      const shellActivation = new Map([['bash', [{ executable: 'source', args: [script] }]]]);
      state.answer = script
        ? Promise.resolve({ execInfo: { shellActivation } })
        : new Promise(() => {});
      const api = await vscode.extensions.getExtension('ms-python.vscode-python-envs')!.activate();
      Object.assign(api, {
        onDidChangeEnvironment: state.changed.event,
        getEnvironment: () => state.answer,
      });
      state.changed.fire();
    },
    name && editor.path('project', name, 'bin/activate'),
  );
}

test("Python's environment, an icon and a colour are there after Stop Backend and a reload", async () => {
  const active = () => window.ask('echo "[$VIRTUAL_ENV]"');
  await selectEnvironment('my $env');
  await window.set('python-envs.terminal.autoActivationType', 'off');
  await named('off');
  expect(await active()).toBe('[]');
  await window.set('python-envs.terminal.autoActivationType', undefined);
  await named('first');
  expect(await window.text()).toBe('$');
  expect(await active()).toBe('[first]');
  await selectEnvironment('second');
  await selectEnvironment(null);
  await named('slow');
  expect(await active()).toBe('[second]');

  await window.contextMenu(window.tabList.first(), 'Change Color');
  await window.pick('Red');
  await expect.poll(async () => (await window.layout()).panel[0]).toEqual(['off Red']);
  await window.show((await editor.pane('first')).id);
  await window.palette('Terminal: Change Icon');
  await window.page.getByPlaceholder('An icon for this pane').fill('squirrel');
  await window.pick('squirrel');
  await window.tabList.nth(1).locator('.codicon-squirrel').waitFor();

  await editor.backend((client) => client.pane('off').notify('Look'));
  await window.command('everpane.panes.focus');
  const badge = window.page.getByLabel('1 pane needs attention').first();
  await badge.waitFor();
  // The view takes the focus a moment after it has opened, which would close the palette.
  await Promise.all([window.command('everpane.stopBackend'), window.click('Stop Backend')]);
  await expect
    .poll(() => window.page.getByRole('treeitem', { name: /off|first|slow/ }).allInnerTexts())
    .toEqual(Array(3).fill(expect.stringContaining('lost')));
  await badge.waitFor({ state: 'detached' });
  await expect
    .poll(async () => JSON.parse(await editor.cli('status', '--json')).running)
    .toBe(false);

  await window.reload();
  await expect
    .poll(async () => (await window.layout()).panel)
    .toEqual([['off Red'], ['first'], ['slow']]);
  await window.tabList.nth(1).locator('.codicon-squirrel').waitFor();
  await expect
    .poll(() => editor.pane('first'))
    .toMatchObject({ state: 'running', phase: 'prompt' });
  await window.show((await editor.pane('first')).id);
  expect(await active()).toBe('[second]');

  // The older extension manages environments if the newer gives no API.
  await window.api(async ({ extensions, EventEmitter, Uri }, folder) => {
    globalThis.withoutApi = true;
    await extensions.getExtension('ms-python.vscode-python-envs')!.activate();
    globalThis.withoutApi = false;
    const environment = { type: 'VirtualEnvironment', folderUri: Uri.file(folder) };
    (await extensions.getExtension('ms-python.python')!.activate()).environments = {
      onDidChangeActiveEnvironmentPath: new EventEmitter().event,
      getActiveEnvironmentPath: () => ({ path: folder }),
      resolveEnvironment: async () => ({ environment }),
    };
  }, editor.path('project/my $env'));
  await window.newTerminal();
  expect(await active()).toBe('[first]');
});
