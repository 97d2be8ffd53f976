import { setTimeout as delay } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor(
  {
    settings: {
      'terminal.integrated.tabs.hideCondition': 'never',
      'terminal.integrated.enableMultiLinePasteWarning': 'never',
      'workbench.editor.enablePreview': false,
    },
    files: {
      'project/a.txt': 'a',
      'project/b.txt': 'b',
      'project/c.txt': 'c',
      'project/d e.txt': 'dropped\n',
      'home/h.txt': '1\n2\n3\n',
    },
  },
  (...started) => ([editor, window] = started),
);

beforeEach(async () => {
  await editor.closePanes();
  await expect.poll(() => window.terminals()).toEqual([]);
  await window.command('workbench.action.closeAllGroups');
  await window.command('notifications.clearAll');
});

const open = (name: string) => window.newTerminal('everpane.newTerminal', { name });
const layout = () => expect.poll(() => window.layout());
const row = (name: string) => window.tabList.filter({ hasText: name });

function openFile(name: string, viewColumn: number) {
  return window.api(
    async (vscode, { path, viewColumn }) =>
      void (await vscode.window.showTextDocument(vscode.Uri.file(path), { viewColumn })),
    { path: editor.path('project', name), viewColumn },
  );
}

async function split(name: string, cause: () => Promise<unknown>) {
  const { id } = await window.expectTerminal(cause);
  await window.command('everpane.rename', id, name);
}

/** Takes the focus from a tab, and waits until that is stored. A new tab's first place is unfocused too. */
async function blur(name: string, cause: () => Promise<unknown>) {
  const { tabKey: active } = (await editor.pane(name)).meta;
  const stored = (focused: boolean) =>
    expect
      .poll(async () => Object.values((await editor.pane(name)).meta))
      .toContainEqual(expect.objectContaining({ active, focused }));
  await stored(true);
  await cause();
  await stored(false);
}

/** Reloads, and expects everything where it was. */
async function reloadAndCompare(reload = () => window.reload()) {
  const before = await window.layout();
  await reload();
  await layout().toEqual(before);
}

test('splits go beside their own tab, a colour changes nothing else, and all comes back', async () => {
  for (const name of ['one', 'two', 'three']) await open(name);
  await split('command', () => window.command('everpane.split', 'one'));
  await split('menu', () => window.contextMenu(row('two'), 'Split'));
  await split('button', async () => {
    await window.show('one');
    await row('one').hover();
    await row('one').locator('.codicon-split-horizontal').click();
  });
  const panel = [['one', 'button', 'command'], ['two', 'menu'], ['three']];
  await layout().toMatchObject({ panel, panelFront: 'button', focus: 'panel' });

  await window.command('everpane.changeColor', 'two', 'terminal.ansiRed');
  await window.command('everpane.changeColor', 'three', 'terminal.ansiBlue');
  const coloured = [panel[0], ['two Red', 'menu'], ['three Blue']];
  await layout().toMatchObject({ panel: coloured, panelFront: 'button', focus: 'panel' });

  await reloadAndCompare(() => window.connect(() => window.palette('Developer: Reload Window')));
  expect(await window.ask('echo $$')).toBe(String((await editor.pane('button')).pid));
  await reloadAndCompare(async () => {
    await window.killHost();
    // The dead terminals look just like those that replace them.
    const live = (vscode) =>
      vscode.window.terminals
        .filter((one) => one.name !== 'Everpane environment')
        .map((one) => 'pty' in one.creationOptions);
    await expect.poll(() => window.api(live)).toEqual(Array(6).fill(true));
  });
  await window.screenshot('splits');
});

test('terminals in the editor area keep their places among files, and the focus', async () => {
  await open('panel');
  await openFile('a.txt', 1);
  await openFile('b.txt', 2);
  const between = await window.newTerminal();
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await openFile('c.txt', 2);
  await openFile('a.txt', 1);
  const focused = await window.newTerminal();
  await window.command('workbench.action.terminal.moveToEditor');
  const editors = [
    ['a.txt', 'bash*'],
    ['b.txt', 'bash', 'c.txt*'],
  ];
  await layout().toEqual({ panel: [['panel']], panelFront: 'panel', editors, focus: 'editor' });

  await reloadAndCompare();
  expect(await window.ask('echo $$')).toBe(String(focused.pid));
  await window.screenshot('editor-area');
  await window.command('everpane.changeColor', between.id, 'terminal.ansiGreen');
  await layout().toMatchObject({
    editors: [editors[0], ['b.txt', 'bash Green', 'c.txt*']],
    focus: 'editor',
  });
  expect(await window.ask('echo $$')).toBe(String(focused.pid));
});

test('the terminal that has the focus stays the active one when another tab is replaced', async () => {
  await open('replaced');
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await open('typed in');
  await window.command('everpane.changeColor', 'replaced', 'terminal.ansiRed');
  await layout().toMatchObject({ editors: [['replaced Red*']], focus: 'panel' });
  const active = () => window.api((vscode) => vscode.window.activeTerminal?.name);
  await expect.poll(active).toBe('typed in');
});

test('just after a reload, a paste arrives, and a scrolled screen and a new terminal stay', async () => {
  await open('cat');
  await window.run('seq 300; cat > pasted');
  await expect.poll(() => editor.pane('cat')).toMatchObject({ foreground: 'cat' });
  await window.page.evaluate(() => navigator.clipboard.writeText('one\ntwo\n'));
  editor.hosts.onActivation((vscode) => {
    const listener = vscode.window.onDidChangeActiveTerminal(() => {
      listener.dispose();
      void vscode.commands.executeCommand('workbench.action.terminal.paste');
    });
  });
  await window.reload();
  await expect.poll(() => editor.read('project/pasted')).toBe('one\ntwo\n');
  expect(await window.notifications()).toEqual([]);

  editor.hosts.onActivation(undefined);
  await window.reload();
  await window.page.waitForFunction(() => {
    const { xterm } = document.querySelector('.terminal-wrapper.active') ?? {};
    return xterm?.buffer.active.baseY > 250 && (xterm.scrollToLine(100) ?? true);
  });
  const scrolled = await window.screens.first().elementHandle();
  await window.newTerminal('workbench.action.terminal.new');
  await layout().toMatchObject({ panel: [['cat'], ['bash']], panelFront: 'bash', focus: 'panel' });
  const top = (element) => element.closest('.terminal-wrapper').xterm.buffer.active.viewportY;
  expect(await scrolled!.evaluate(top)).toBe(100);
});

test('a closed panel stays closed, and opens on the terminal that was in front', async () => {
  await open('first');
  const { pid } = await open('second');
  await blur('second', () => window.command('workbench.action.closePanel'));
  await window.reload();
  await expect
    .poll(async () => (await editor.panes()).map(({ clients }) => clients))
    .toEqual([1, 1]);
  expect(await window.screens.count()).toBe(0);
  await window.command('workbench.action.terminal.toggleTerminal');
  await layout().toMatchObject({
    panel: [['first'], ['second']],
    panelFront: 'second',
    focus: 'panel',
  });
  expect(await window.ask('echo $$')).toBe(String(pid));
});

test('a closed panel opens on the split that is asked for, though the other was in front', async () => {
  await open('left');
  await split('right', () => window.command('everpane.split', 'left'));
  await window.show('left');
  await blur('left', () => window.command('workbench.action.closePanel'));
  await window.reload();
  await window.show('right');
  expect(await window.ask('echo $$')).toBe(String((await editor.pane('right')).pid));
  expect(await window.layout()).toMatchObject({ panelFront: 'right', focus: 'panel' });
});

test('with the panel closed, the key for a new terminal gives one as soon as the editor takes it', async () => {
  await open('first');
  await open('second');
  await blur('second', () => window.command('workbench.action.closePanel'));
  // The editor ignores the key until it has an extension host, which is before Everpane has started.
  await window.page.addInitScript(() => {
    const press = () => {
      const key = { key: '~', code: 'Backquote', keyCode: 192, ctrlKey: true, shiftKey: true };
      const event = new KeyboardEvent('keydown', { ...key, bubbles: true, cancelable: true });
      if (document.body?.dispatchEvent(event) === false) sessionStorage.pressed = true;
      else setTimeout(press, 20);
    };
    if (!sessionStorage.pressed) press();
  });
  await window.reload();
  const panel = [['first'], ['second'], ['bash']];
  await layout().toMatchObject({ panel, panelFront: 'bash', focus: 'panel' });
  await window.waitFor(/^\$$/);
  expect(await window.ask('echo $$')).toBe(String((await editor.panes())[2]!.pid));
  await expect.poll(() => window.terminals()).toEqual(panel.flat());
});

test('keys that are typed into a file during a restore stay in that file', async () => {
  await open('restored');
  await window.command('workbench.action.terminal.moveToEditor');
  await expect.poll(async () => JSON.stringify(await editor.pane('restored'))).toContain('column');
  await openFile('b.txt', 1);
  const reloaded = window.page.waitForEvent('domcontentloaded');
  let isRestored = false;
  const restoring = window.reload().then(() => delay(2000).then(() => (isRestored = true)));
  await reloaded;
  await window.page.locator('.monaco-editor.focused').waitFor();
  let typed = '';
  for (; !isRestored; typed += '.') await window.page.keyboard.type('.', { delay: 30 });
  await restoring;
  await layout().toMatchObject({ editors: [['restored', 'b.txt*']], focus: undefined });
  await window.page.locator('.monaco-editor.focused').waitFor();
  await window.command('workbench.action.files.save');
  expect(editor.read('project/b.txt')).toBe(`${typed}b`);
});

test('a restore that the person interrupts still puts the other column back as it was', async () => {
  await openFile('a.txt', 1);
  for (const name of ['one', 'two']) {
    await open(name);
    await window.command('workbench.action.terminal.moveToEditor');
    await layout().toMatchObject({ focus: 'editor' });
    if (name === 'one') await openFile('b.txt', 1);
  }
  await blur('two', () => openFile('a.txt', 1));
  editor.hosts.onActivation((vscode) => {
    const listener = vscode.window.tabGroups.onDidChangeTabs(async ({ opened }) => {
      if (!opened.some(({ input }) => input instanceof vscode.TabInputTerminal)) return;
      listener.dispose();
      const isFirstReload = vscode.window.tabGroups.all.length === 1;
      const name = isFirstReload ? 'c.txt' : 'd e.txt';
      const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, name);
      await vscode.window.showTextDocument(file, { viewColumn: 2 });
      if (!isFirstReload) await vscode.commands.executeCommand('everpane.attach', 'two');
    });
  });
  await window.reload();
  await layout().toMatchObject({ editors: [['a.txt*', 'one', 'b.txt', 'two'], ['c.txt*']] });

  // A tab that the person then asks for comes forward.
  const stored = async () => Object.values((await editor.pane('two')).meta);
  const slot = expect.objectContaining({ index: 3, front: false });
  await expect
    .poll(stored)
    .toContainEqual(
      expect.objectContaining({ editors: [expect.objectContaining({ index: 1 }), slot] }),
    );
  await window.reload();
  editor.hosts.onActivation(undefined);
  await layout().toMatchObject({
    editors: [
      ['a.txt', 'one', 'b.txt', 'two*'],
      ['c.txt', 'd e.txt*'],
    ],
    focus: 'editor',
  });
});

test('New Terminal opens one, also after the last had been to the editor area and back', async () => {
  await open('moved');
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await window.command('workbench.action.terminal.moveToTerminalPanel');
  await layout().toMatchObject({ focus: 'panel' });
  await window.command('everpane.closePane', 'moved');
  await expect.poll(() => window.terminals()).toEqual([]);
  await window.newTerminal('workbench.action.terminal.new');
  expect(await window.terminals()).toEqual(['bash']);
});

test('a tab that goes to the editor area again, beside a namesake, is stored as being there', async () => {
  const move = async (to: 'Editor' | 'TerminalPanel') => {
    await window.command(`workbench.action.terminal.moveTo${to}`);
    await layout().toMatchObject({ focus: to === 'Editor' ? 'editor' : 'panel' });
  };
  await window.newTerminal();
  await move('Editor');
  await openFile('a.txt', 1);
  const { id } = await window.newTerminal();
  await move('Editor');
  await move('TerminalPanel');
  await openFile('a.txt', 1);
  await window.show(id);
  await move('Editor');
  await expect
    .poll(async () => Object.values((await editor.pane(id)).meta))
    .toContainEqual(expect.objectContaining({ panel: [], focused: true }));
});

test("dragging the panel's edge repeats no row", async () => {
  await open('dragged');
  await window.run('clear; seq 200');
  await window.waitFor(/^200\n\$$/m);
  const { x, y, width } = (await window.page.locator('.part.panel').boundingBox())!;
  const { mouse } = window.page;
  await mouse.move(x + width / 2, y);
  await mouse.down();
  // The pauses put a change of height just before and just after each repaint.
  const steps = [-300, -200, -100, -280, -150, -40, -320, -250, -120, -30, -260, -180, -90, -20, 0];
  for (const [step, offset] of steps.entries()) {
    await mouse.move(x + width / 2, y + offset);
    await window.page.waitForTimeout(step % 3 === 0 ? 340 + 8 * step : 20);
  }
  await mouse.up();
  await window.command('workbench.action.terminal.focus');
  await window.ask('sleep 0.5');
  const numbers = (await window.scrollback()).filter((text) => /^\d+$/.test(text));
  expect(numbers.map(Number)).toEqual(Array.from({ length: 200 }, (_, index) => index + 1));
});

test('Scroll to Previous Command walks up, also from the palette', async () => {
  await open('walked');
  for (const word of ['first', 'second', 'third']) {
    await window.run(`echo ${word}`);
    await window.waitFor(new RegExp(`^${word}\\n\\$$`, 'm'));
  }
  const selected = () => window.xterm((xterm) => xterm.getSelection().split('\n')[0]);
  for (const word of ['third', 'second', 'first']) {
    await window.palette('Terminal: Select to Previous Command');
    await expect.poll(selected).toBe(`$ echo ${word}`);
  }
});

test("clicking a marked pane's tab clears its mark", async () => {
  await open('marked');
  await open('other');
  await editor.backend((client) => client.pane('marked').notify('Look'));
  expect(await editor.pane('marked')).toMatchObject({ attention: { message: 'Look' } });
  await row('marked').click();
  await expect.poll(() => editor.pane('marked')).toMatchObject({ attention: null });
});

test('the first tab that is moved after a reload keeps the focus', async () => {
  for (const name of ['one', 'two', 'three']) await open(name);
  // The reports that the move provokes are input, though nobody has typed.
  await window.ask(String.raw`bind '"\e[I":""'; bind '"\e[O":""'; printf '\e[?1004h'`);
  await blur('three', () => openFile('a.txt', 1));
  await reloadAndCompare();
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ editors: [['a.txt', 'three*']], focus: 'editor' });
  expect(await window.ask('echo $$')).toBe(String((await editor.pane('three')).pid));
  expect(await window.layout()).toMatchObject({ focus: 'editor' });
});

test('the first keys in a tab after a reload stay there, though another terminal has opened', async () => {
  for (const name of ['one', 'two']) await open(name);
  await blur('two', () => openFile('a.txt', 1));
  await reloadAndCompare();
  await window.api(({ window }) => void window.createTerminal('other'));
  await layout().toMatchObject({ panel: [['one'], ['two'], ['other']] });
  await window.show('two');
  for (const word of ['first', 'second'])
    expect(await window.ask(`echo ${word} $$`)).toBe(`${word} ${(await editor.pane('two')).pid}`);
  await window.api(({ window }) => window.terminals.at(-1)!.dispose());
});

test('a tab of the editor area gets back the focus that it kept when the panel showed another', async () => {
  for (const name of ['below', 'covered', 'above']) await open(name);
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await window.api(({ window }) => window.terminals[0]!.show(true));
  await expect.poll(() => window.api(({ window }) => window.activeTerminal?.name)).toBe('below');
  await reloadAndCompare();
  expect(await window.ask('echo $$')).toBe(String((await editor.pane('above')).pid));
});

test('closed panes are reopened, the newest first, in their places and with their history', async () => {
  await open('left');
  await split('right', () => window.command('everpane.split', 'left'));
  await window.ask('cd ..; echo kept');
  await openFile('a.txt', 1);
  await open('edited');
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await openFile('b.txt', 1);
  await open('last');
  await window.command('everpane.attach', 'right');
  await window.waitFor('kept');
  await window.command('workbench.action.terminal.focus');
  await window.press('Control+D');
  await expect.poll(() => window.terminals()).not.toContain('right');
  await window.page.locator('.tab', { hasText: 'edited' }).click({ button: 'middle' });
  await expect
    .poll(async () => (await editor.panes()).map(({ name }) => name))
    .toEqual(['left', 'last']);

  await window.command('everpane.reopenClosed');
  await layout().toMatchObject({ editors: [['a.txt', 'edited*', 'b.txt']], focus: 'editor' });
  await window.command('everpane.reopenClosed');
  await layout().toMatchObject({
    panel: [['left', 'right'], ['last']],
    panelFront: 'right',
    focus: 'panel',
  });
  await window.waitFor(/^kept$[^]*^Everpane: [^]*\$$/m);
  expect(await window.ask('pwd')).toBe(editor.folder);
  expect(await window.scrollback()).toContain('kept');
});

test('a tab that was killed or detached comes back in its place, wherever that was', async () => {
  for (const name of ['first', 'left', 'last']) await open(name);
  await split('right', () => window.command('everpane.split', 'left'));
  const panel = [['first'], ['left', 'right'], ['last']];
  const kill = async (name: string) => {
    await window.show(name);
    await window.command('workbench.action.terminal.kill');
    await expect
      .poll(async () => (await editor.panes()).map((one) => one.name))
      .not.toContain(name);
  };
  for (const names of [['first'], ['left'], ['right', 'left']]) {
    for (const name of names) await kill(name);
    for (const name of names.toReversed()) {
      await window.command('everpane.reopenClosed');
      await layout().toMatchObject({ panelFront: name, focus: 'panel' });
    }
    await layout().toMatchObject({ panel });
  }
  await window.command('everpane.detach', 'first');
  await layout().toMatchObject({ panel: panel.slice(1) });
  await window.command('everpane.attach', 'first');
  await layout().toMatchObject({ panel, panelFront: 'first', focus: 'panel' });
  await window.show('last');
  expect(await window.ask('echo $$')).toBe(String((await editor.pane('last')).pid));

  await openFile('a.txt', 1);
  await window.show('last');
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ focus: 'editor' });
  await window.run('sleep 600');
  await expect.poll(() => editor.pane('last')).toMatchObject({ foreground: 'sleep' });
  await window.show('first');
  await window.command('workbench.action.terminal.moveToEditor');
  await layout().toMatchObject({ editors: [['a.txt', 'last', 'first*']], focus: 'editor' });
  await openFile('b.txt', 1);
  await window.show('first');
  await window.page.locator('.tab', { hasText: 'last' }).click({ button: 'middle' });
  await window.click('Reopen');
  await layout().toMatchObject({
    editors: [['a.txt', 'last*', 'first', 'b.txt']],
    focus: 'editor',
  });
  await window.waitFor('sleep 600');
});

test('a tab carries on through a crash of the backend, with every key and row once', async () => {
  const { pid } = await open('steady');
  await window.run('clear; seq 100');
  await window.waitFor(/^100\n\$$/m);
  const before = (await window.scrollback()).slice(0, -1);
  process.kill(await editor.backend(async (client) => client.backend.pid), 'SIGKILL');
  await window.run('echo $$');
  await window.waitFor(new RegExp(`^${pid}\\n\\$$`, 'm'));
  expect(await window.scrollback()).toEqual([...before, '$ echo $$', String(pid), '$ ']);
  expect(await window.terminals()).toEqual(['steady']);
  expect(await window.notifications()).toEqual([]);
});

test('a dropped file is quoted for the shell, and a path from ~ is a link', async () => {
  await open('paths');
  await window.type('cat ');
  await window.page.getByRole('treeitem', { name: 'd e.txt' }).dragTo(window.screens);
  await window.waitFor(`cat '${editor.workspace}/d e.txt'`);
  await window.press('Enter');
  await window.waitFor(/^dropped\n\$$/m);

  await window.run(`clear; echo '~/h.txt:3'`);
  await window.waitFor(/^~\/h.txt:3\n\$$/);
  const position = await window.cell(2, 0);
  await window.focusedScreen.hover({ position });
  await window.page
    .locator('.xterm-cursor-pointer, .xterm-rows [style*="underline"]')
    .first()
    .waitFor();
  await window.focusedScreen.click({ position, modifiers: ['ControlOrMeta'] });
  const opened = (vscode) => {
    const { document, selection } = vscode.window.activeTextEditor ?? {};
    return [document?.fileName, selection?.active.line];
  };
  await expect.poll(() => window.api(opened)).toEqual([editor.path('home/h.txt'), 2]);
});

// These come last, since the editor takes up a change of its profiles only after a while.
test('a built-in terminal that opens for want of our profile gives way to a pane', async () => {
  // The editor then knows no such profile, just as before it has read the extensions' ones.
  await window.set('terminal.integrated.profiles.linux', { Everpane: null });
  await window.reload();
  await window.command('workbench.action.terminal.toggleTerminal');
  const arePanes = (vscode) => vscode.window.terminals.map((one) => 'pty' in one.creationOptions);
  await expect.poll(() => window.api(arePanes)).toEqual([true]);
  await layout().toMatchObject({ panel: [['bash']], focus: 'panel' });
  await window.set('terminal.integrated.profiles.linux', undefined);
});

test("the editor's own start-up terminal goes, and leaves the right tab in front", async () => {
  const profile = 'terminal.integrated.defaultProfile.linux';
  await window.set(profile, 'bash');
  for (const name of ['first', 'second', 'third']) await open(name);
  await window.show('second');
  await blur('second', () => window.command('workbench.action.focusSideBar'));
  await reloadAndCompare();

  // The editor asks only for its default profile, so this request is the person's.
  await window.reload();
  const config = { extensionIdentifier: 'everpane.everpane', id: 'everpane.terminal' };
  const { id } = await window.newTerminal('workbench.action.terminal.newWithProfile', {
    config: { ...config, title: 'Everpane' },
  });
  await window.command('everpane.rename', id, 'asked');
  await expect.poll(() => window.terminals()).toEqual(['first', 'second', 'third', 'asked']);
  await layout().toMatchObject({ panelFront: 'asked', focus: 'panel' });
});
