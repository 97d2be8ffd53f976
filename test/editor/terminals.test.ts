import { createHash } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/protocol/settings';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor(
  {
    settings: { 'terminal.integrated.defaultProfile.linux': 'bash' },
    files: { 'project/sub földer/file.txt': '', 'home/.zshrc': "PS1='%% '\n" },
  },
  (...started) => ([editor, window] = started),
);

beforeEach(async () => {
  await expect.poll(() => editor.closePanes()).toBeUndefined();
  await window.api((vscode) => vscode.window.terminals.forEach((terminal) => terminal.dispose()));
  await expect.poll(() => window.terminals()).toEqual([]);
});

afterEach(() => window.command('notifications.clearAll'));

const states = async () => (await editor.panes()).map(({ state }) => state);
const backendSettings = () => editor.backend(async (client) => (await client.status()).settings);
const foreground = (id: string) => expect.poll(async () => (await editor.pane(id)).foreground);

/** Changes settings for the length of one step. */
async function withSettings(settings: Record<string, unknown>, step: () => Promise<unknown>) {
  for (const [key, value] of Object.entries(settings)) await window.set(key, value);
  try {
    await step();
  } finally {
    for (const key of Object.keys(settings)) await window.set(key, undefined);
  }
}

test('the first run offers to become the default profile, which keeps the shell', async () => {
  await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('default')]);
  await window.click('Make Default');
  const setting = (key: string) =>
    window.api((vscode, key) => vscode.workspace.getConfiguration().get(key), key);
  await expect.poll(() => setting('terminal.integrated.defaultProfile.linux')).toBe('Everpane');
  await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('is now the')]);
  expect(await setting('everpane.profile')).toBe('bash');
  await window.set('everpane.profile', undefined);

  const pane = await window.newTerminal('workbench.action.terminal.new');
  expect(await window.ask('echo $$ $TERM_PROGRAM')).toBe(`${pane.pid} vscode`);
  expect(await window.terminals()).toEqual(['bash']);
});

describe('input', () => {
  test('two terminals are independent in input, Ctrl+C and the trash icon', async () => {
    const first = await window.newTerminal();
    await window.run('sleep 600');
    const second = await window.newTerminal();
    await window.run('echo only here; sleep 601');
    await foreground(second.id).toBe('sleep');
    await window.press('Control+C');
    await foreground(second.id).toBe('bash');

    await window.tabList.last().hover();
    await window.tabList.last().locator('.codicon-trashcan, .codicon-terminal-kill').click();
    await expect.poll(states).toEqual(['running']);
    expect(() => process.kill(second.pid!, 0)).toThrow('ESRCH');
    expect(await editor.pane(first.id)).toMatchObject({ foreground: 'sleep', pid: first.pid });
    expect(await editor.cli('read', first.id, '--history')).not.toContain('only here');
  });

  test('four terminals that are typed into at once each get their own keys', async () => {
    for (const name of 'abcd') await window.newTerminal('everpane.newTerminal', { name });
    await window.api((vscode) => {
      for (let key = 0; key < 50; key++)
        for (const terminal of vscode.window.terminals)
          terminal.sendText(key ? terminal.name : 'echo =', key === 49);
    });
    for (const name of 'abcd')
      await expect.poll(() => editor.cli('read', name)).toContain(`\n=${name.repeat(49)}\n`);
  });

  test("an agent's interface gets Shift+Enter, a bracketed 2 MB paste and whole frames", async ({
    skip,
  }) => {
    skip(
      await window.isOlderThan('1.114'),
      'needs an editor with the kitty keyboard and whole frames',
    );
    await window.newTerminal();
    await window.run(String.raw`printf '\e[>1uready\n'; head -n 1 | cat -v; printf '\e[<u'`);
    await window.waitFor(/^ready$/m);
    await window.press('Shift+Enter');
    await window.press('Enter');
    await window.waitFor(/^\^\[\[13;2u\n\^\[\[13;2u\n\$$/m);

    const text = 'naïve paste '.repeat(160_000);
    const bracketed = Buffer.from(`\x1b[200~${text}\x1b[201~`);
    await window.run(
      String.raw`stty raw -echo; printf '\e[?2004hpaste\r\n'; head -c ${bracketed.length} | sha1sum; stty sane`,
    );
    await window.waitFor(/^paste$/m);
    await window.paste(text);
    await window.waitFor(createHash('sha1').update(bracketed).digest('hex'));

    // xterm ends a frame by itself after a second, so the page has to notice it.
    await window.xterm((xterm) => {
      xterm.onWriteParsed(() => {
        if (xterm.modes.synchronizedOutputMode) Object.assign(xterm, { sawFrame: true });
      });
    });
    await window.run(String.raw`printf '\e[?2026h'; read; printf '\e[?2026l'`);
    await expect.poll(() => window.xterm((xterm) => 'sawFrame' in xterm)).toBe(true);
  });

  test('a program that asks for focus reports gets them, and others do not', async () => {
    await window.newTerminal();
    await window.run(String.raw`echo off; read; printf '\e[?1004hon\n'; cat -v`);
    await window.waitFor(/^off$/m);
    await window.command('workbench.action.focusSideBar');
    await window.command('workbench.action.terminal.focus');
    await window.run('typed');
    await window.waitFor(/^off\ntyped\non\n\^\[\[I$/m);
    await window.command('workbench.action.focusSideBar');
    await window.waitFor(/^\^\[\[I\^\[\[O$/m);
  });
});

describe('output', () => {
  test('a flood delays neither another pane nor Ctrl+C, and its end mark comes once', async () => {
    const quiet = await window.newTerminal();
    const flooded = await window.newTerminal();
    await window.api((vscode, _, context) => {
      const ends: string[] = [];
      vscode.window.onDidEndTerminalShellExecution(({ execution, exitCode }) => {
        ends.push(`${execution.commandLine.value}: ${exitCode}`);
        void context.workspaceState.update('ends', ends);
      });
    });
    await window.run('yes');
    await window.waitFor('y\ny\ny');
    await window.show(quiet.id);
    expect(await window.ask('echo $((6 * 7))')).toBe('42');
    await window.command('everpane.attach', flooded.id);
    await window.waitFor('y\ny\ny');
    await window.untilFocused();
    await window.press('Control+C');
    await window.waitFor(/\$$/);

    await window.run('seq 1500000');
    await window.waitFor(/^1500000\n\$$/m);
    const numbers = (await window.scrollback()).slice(0, -1).map(Number);
    expect(numbers.length).toBeGreaterThan(1000);
    expect(numbers).toEqual(numbers.map((_, row) => 1500001 - numbers.length + row));
    const ends = () => window.api((_, __, context) => context.workspaceState.get<string[]>('ends'));
    await expect.poll(async () => (await ends())?.slice(1)).toEqual(['yes: 130', 'seq 1500000: 0']);
  });

  test('counts that hang xterm harm nothing', async () => {
    await window.newTerminal();
    await window.run(
      String.raw`for f in L M S T I Z b; do printf 'x\e[2147483647%s' $f; done; clear`,
    );
    expect(await window.ask('echo alive')).toBe('alive');
  });
});

test('the shell has the real size from its start-up file on, and follows a resize', async () => {
  editor.write({ 'home/.bashrc': "stty size; PS1='$ '\n" });
  await window.command('workbench.action.closePanel');
  const { id } = await window.newTerminal();
  const paneSize = () => editor.pane(id).then(({ rows, cols }) => `${rows} ${cols}`);
  editor.write({ 'home/.bashrc': "PS1='$ '\n" });
  const first = await window.size();
  expect(await window.text()).toBe(`${first}\n$`);

  await window.command('workbench.action.toggleMaximizedPanel');
  await expect.poll(paneSize).not.toBe(first);
  const maximized = await window.ask('stty size');
  expect(maximized).toBe(await window.size());
  await window.command('workbench.action.toggleMaximizedPanel');
  await expect.poll(paneSize).not.toBe(maximized);
  expect(await window.ask('stty size')).toBe(await window.size());
});

describe('the shell', () => {
  test("its environment differs from a built-in terminal's only in what is the pane's own", async () => {
    await window.api((_, __, { environmentVariableCollection: variables }) => {
      variables.replace('CONTRIBUTED', 'by another extension');
      variables.replace('CLAUDE_CODE_SSE_PORT', '1234');
      variables.replace('odd.name', 'two\n\nlines = é');
    });
    const settings = { 'terminal.integrated.env.linux': { SET: '${workspaceFolderBasename}!' } };
    const environment = async (name: string) => {
      await window.ask(`env -0 > ${name}`);
      const entries = editor.read(`project/${name}`).split('\0').slice(0, -1);
      return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
    };
    await withSettings(settings, async () => {
      await window.builtInTerminal();
      const theirs = await environment('theirs');
      await window.newTerminal();
      const ours = await environment('ours');
      expect(ours).toMatchObject({ CONTRIBUTED: 'by another extension', SET: 'project!' });
      const different = Object.keys({ ...ours, ...theirs }).filter(
        (name) =>
          ours[name] !== theirs[name] && !/^(EVERPANE_|PATH$|VSCODE_IPC_HOOK_CLI$)/.test(name),
      );
      // The rest are links to what the built-in terminal has.
      expect(different).toContain('GIT_ASKPASS');
      for (const name of different) expect(readlinkSync(ours[name]), name).toBe(theirs[name]);
    });
  });

  test("if the editor's environment cannot be read, it says so and has the settings", async () => {
    const variables = { SET: '${workspaceFolderBasename}' };
    const useTemporaryFolder = (path: string) =>
      window.api((_, path) => void (process.env.TMPDIR = path), path);
    await useTemporaryFolder('/no/such/folder');
    await withSettings({ 'terminal.integrated.env.linux': variables }, () => window.newTerminal());
    await useTemporaryFolder(editor.path('tmp'));
    expect(await window.ask('echo $SET ${VSCODE_CWD-clean}')).toBe('project clean');
    await expect
      .poll(() => window.notifications())
      .toContainEqual(expect.stringMatching(/could not read.*no\/such\/folder/));
  });

  test('everpane.profile picks its program, arguments and variables, and cwd is honoured', async () => {
    const profile = {
      path: ['/no/such/shell', 'sh'],
      args: ['-c', 'echo "$0 $FROM $PWD"; PS1="$ " exec sh -i', '${workspaceFolderBasename}'],
      env: { FROM: '${env:LANG}' },
    };
    const settings = {
      'terminal.integrated.profiles.linux': { mine: profile },
      'terminal.integrated.cwd': 'sub földer',
      'everpane.profile': 'mine',
    };
    await withSettings(settings, () => window.newTerminal());
    await window.waitFor(`project C.UTF-8 ${editor.workspace}/sub földer`);
  });

  test('a login shell still has the everpane command', async () => {
    editor.write({ 'home/.bash_profile': "PS1='login$ '\n" });
    const settings = {
      'terminal.integrated.profiles.linux': { bash: { path: 'bash', args: ['-l'] } },
    };
    await withSettings(settings, () => window.newTerminal());
    await window.waitFor('login$');
    expect(await window.ask('command -v everpane')).toBe(editor.path('state/bin/everpane'));
  });

  test('one whose arguments rule out shell integration starts without a warning', async () => {
    const bash = { path: 'bash', args: ['--norc'] };
    await withSettings({ 'terminal.integrated.profiles.linux': { bash } }, async () => {
      await window.newTerminal();
      expect(await window.ask('echo started')).toBe('started');
      expect(await window.notifications()).toEqual([]);
    });
  });

  test('one that is missing gives way to the login shell, with a message', async () => {
    const settings = {
      'terminal.integrated.profiles.linux': { typo: { path: 'zssh' } },
      'everpane.profile': 'typo',
    };
    await withSettings(settings, () => window.newTerminal());
    await expect
      .poll(() => window.notifications())
      .toEqual([expect.stringMatching(/Everpane starts bash, because "zssh".*everpane\.profile/)]);
  });

  test("its exit closes the tab, with the editor's own alert for a failure", async () => {
    await window.newTerminal();
    await window.run('exit 3');
    await expect.poll(() => window.terminals()).toEqual([]);
    expect(await editor.panes()).toEqual([]);
    await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('code: 3')]);
    await window.command('notifications.clearAll');
  });
});

test("the title follows the program and what it sets, but never replaces the user's name", async () => {
  const { id } = await window.newTerminal();
  const name = () => expect.poll(async () => (await window.terminals())[0]);
  await window.run('sleep 600');
  await name().toBe('sleep');
  await window.press('Control+C');
  await name().toBe('bash');
  await window.run(String.raw`sh -c 'read x; printf "\033]0;Working\007"; read x'`);
  await name().toBe('sh');
  await window.press('Enter');
  await name().toBe('Working');
  await window.press('Enter');
  await name().toBe('bash');

  await window.command('workbench.action.terminal.renameWithArg', { name: 'mine' });
  await window.run('sleep 600');
  await expect.poll(() => editor.pane(id)).toMatchObject({ name: 'mine', foreground: 'sleep' });
  await name().toBe('mine');
  await window.command('everpane.rename', id, '');
  await name().toBe('sleep');
});

describe('menus', () => {
  const folder = () => window.page.getByRole('treeitem', { name: 'sub földer' });

  test('the Explorer opens a pane in a folder, and each way to split starts there', async () => {
    const cwd = `${editor.workspace}/sub földer`;
    const ways = [
      () => window.contextMenu(folder(), 'Open in Everpane Terminal'),
      () => window.press('Control+Shift+5'),
      () => window.contextMenu(window.tabList.last(), 'Split Terminal'),
      () => window.contextMenu(folder(), 'Open in Integrated Terminal'),
    ];
    for (const way of ways)
      expect(await window.expectTerminal(way), String(way)).toMatchObject({ cwd });
    await expect.poll(() => window.tabLabels()).toEqual(['┌ bash', '├ bash', '└ bash', 'bash']);
    const keys = (await editor.panes()).map(({ meta }) => meta.tabKey);
    await expect
      .poll(async () => Object.values((await editor.panes())[0]!.meta))
      .toContainEqual(expect.objectContaining({ panel: [keys.slice(0, 3), keys.slice(3)] }));

    await window.ask('cd /');
    await withSettings({ 'terminal.integrated.splitCwd': 'initial' }, async () => {
      expect(await window.newTerminal('workbench.action.terminal.split')).toMatchObject({ cwd });
    });
  });

  test("the terminal's and the tab's menus act on their own pane", async () => {
    const first = await window.newTerminal('everpane.newTerminal', { name: 'first' });
    await window.run('sleep 600');
    await foreground(first.id).toBe('sleep');
    await window.contextMenu(window.screens, 'Everpane', 'Terminate');
    await window.waitFor('Terminated');

    await window.newTerminal('everpane.newTerminal', { name: 'second' });
    await window.contextMenu(window.tabList.first(), 'Everpane', 'Detach');
    await expect.poll(() => window.terminals()).toEqual(['second']);
    await window.palette('Everpane: Attach to Pane');
    await window.pick('detached');
    await window.waitFor('Terminated');
  });

  test("a pane's tab in the editor area has the submenu, and a built-in terminal's has not", async () => {
    const { id } = await window.newTerminal('workbench.action.createTerminalEditor');
    await window.command('everpane.rename', id, 'upper');
    await window.newTerminal('everpane.newTerminal', { name: 'other' });
    await window.builtInTerminal();
    await window.tabList.last().click({ button: 'right' });
    await window.page.getByRole('menuitem', { name: 'Kill Terminal' }).waitFor();
    expect(await window.page.getByRole('menuitem', { name: 'Everpane' }).count()).toBe(0);
    await window.press('Escape');

    await window.contextMenu(window.page.getByRole('tab', { name: 'upper' }), 'Everpane', 'Detach');
    await expect.poll(() => window.terminals()).toEqual(['other', 'bash']);
    expect((await editor.pane(id)).state).toBe('running');
  });
});

test('Stop Backend says that a suspended backend is not answering', async () => {
  const pid = await editor.backend(async (client) => client.backend.pid);
  process.kill(pid, 'SIGSTOP');
  try {
    await window.command('everpane.stopBackend');
    await expect
      .poll(() => window.notifications())
      .toEqual([expect.stringContaining('not answering')]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
});

describe('closing a tab', () => {
  test('where confirmOnKill would ask, a job is detached and the user decides', async () => {
    await withSettings({ 'terminal.integrated.confirmOnKill': 'always' }, async () => {
      const { id } = await window.newTerminal();
      await window.run('sleep 600 # [a](command:b)');
      await foreground(id).toBe('sleep');
      const kill = async () => {
        await window.command('workbench.action.terminal.kill');
        await expect
          .poll(() => window.notifications())
          .toEqual([expect.stringContaining('(command:b)')]);
      };
      await kill();
      await window.command('notifications.clearAll');
      await window.show(id);
      await kill();
      await window.click('Terminate');
      await expect.poll(states).toEqual([]);
    });
  });

  test('everpane.onTabClose can make it always detach', async () => {
    await withSettings({ 'everpane.onTabClose': 'detach' }, async () => {
      const { id } = await window.newTerminal();
      await window.command('workbench.action.terminal.kill');
      await expect
        .poll(async () => JSON.stringify(await editor.pane(id)))
        .toContain('"detached":true');
      expect(await editor.pane(id)).toMatchObject({ state: 'running', clients: 0 });
    });
  });
});

test('a pane made by the CLI inside a pane opens as a tab, which stays when it exits', async () => {
  await editor.cli('new', '--name', 'outsider');
  await window.newTerminal();
  await window.ask(`everpane new --name child -- sh -c 'echo all done; exit 4'`);
  await expect.poll(() => window.terminals()).toEqual(['bash', 'child']);
  await window.tabList.filter({ hasText: 'child' }).click();
  await window.waitFor(/all done[^]*exited with status 4/);
  await window.command('workbench.action.terminal.focus');
  await window.press('Enter');
  await expect.poll(states).toEqual(['running', 'running', 'running']);
  await window.waitFor(/\$$/);
  await window.run('exit 5');
  await window.waitFor('exited with status 5');
  await window.command('everpane.closePane', 'child');
  await expect.poll(() => window.terminals()).toEqual(['bash']);
});

test('the history and pruning settings reach the backend', async () => {
  const settings = {
    'everpane.history.lines': 50,
    'everpane.history.megabytes': 2,
    'everpane.history.persist': false,
    'everpane.history.keepCleared': false,
    'everpane.keepFinished.days': 3,
    'everpane.keepFinished.count': 4,
  };
  await withSettings(settings, async () => {
    await expect.poll(backendSettings).toEqual({
      history: { lines: 50, megabytes: 2 },
      persist: false,
      keepCleared: false,
      keepFinished: { days: 3, count: 4 },
    });
  });
  await expect.poll(backendSettings).toEqual(DEFAULT_SETTINGS);
});

test('settings that the user has not set in the editor are left as the backend has them', async () => {
  const stored = { persist: false, history: { lines: 10_000, megabytes: 7 } };
  await editor.backend((client) => client.configure(stored));
  await withSettings({ 'everpane.history.lines': 60 }, async () => {
    await expect
      .poll(backendSettings)
      .toMatchObject({ persist: false, history: { lines: 60, megabytes: 7 } });
  });
  await expect.poll(backendSettings).toMatchObject(stored);
  await editor.backend((client) => client.configure(DEFAULT_SETTINGS));
});

test("a mistake in the backend's settings file is shown with its line, and the file opens", async () => {
  editor.write({ 'state/settings.json': '{\n  // Kept for a year.\n  "persist": flase\n}\n' });
  await window.command('everpane.restartBackend');
  await expect.poll(() => window.notifications()).toEqual([expect.stringMatching(/line 3/i)]);
  await window.click('Open File');
  await expect
    .poll(() => window.api((vscode) => vscode.window.activeTextEditor?.document.fileName))
    .toBe(editor.path('state/settings.json'));
  await window.palette('Everpane: Stop Backend');
  expect(await window.page.locator('.dialog-message-detail').innerText()).toMatch(/line 3/i);
  await window.click('Cancel');
  editor.write({ 'state/settings.json': '{}' });
  await window.command('everpane.restartBackend');
  await window.command('workbench.action.closeAllEditors');
});

test('a number out of range stops neither a new pane nor the other settings', async () => {
  const settings = {
    'everpane.history.lines': 5_000_000,
    'everpane.history.persist': false,
    'everpane.keepFinished.days': 0,
  };
  await withSettings(settings, async () => {
    await window.newTerminal();
    expect((await editor.backend((client) => client.status())).settings).toMatchObject({
      history: { lines: 1_000_000 },
      persist: false,
      keepFinished: { days: 3650 },
    });
    await expect
      .poll(() => window.notifications())
      .toContain('The setting everpane.keepFinished.days cannot be 0, so it counts as 3650.');
  });
});

test('the diagnostics and the log open, and the command line installs', async () => {
  const document = () => window.api((vscode) => vscode.window.activeTextEditor?.document.getText());
  await window.palette('Everpane: Show Diagnostics');
  await expect.poll(document).toMatch(/^ok +backend/m);
  await window.palette('Everpane: Show Log');
  await expect.poll(document).toBe(editor.read('state/backend.log'));
  await window.palette('Everpane: Install Command Line');
  await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('.local/bin')]);
  expect(readlinkSync(editor.path('home/.local/bin/everpane'))).toBe(
    editor.path('state/bin/everpane'),
  );
});
