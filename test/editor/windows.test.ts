import { describe, expect, test } from 'vitest';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';

let editor: Editor;
let first: EditorWindow;
let second: EditorWindow;
withEditor(
  {
    files: {
      'other/project/file.txt': '',
      'both.code-workspace': JSON.stringify({
        folders: [{ path: 'project' }, { path: 'other/project', name: 'second root' }],
      }),
    },
  },
  (...started) => ([editor, first] = started),
);

const open = (window: EditorWindow, name: string) =>
  window.newTerminal('everpane.newTerminal', { name, cwd: editor.workspace });

describe('two windows on one workspace', () => {
  test('both show its panes, and the size follows the person', async () => {
    const { id } = await open(first, 'shared');
    const large = await first.size();
    second = await editor.open(editor.workspace, { width: 1000, height: 700 });
    await expect.poll(() => second.terminals()).toEqual(['shared']);
    await second.show(id);
    expect(await second.ask('stty size')).toBe(await second.size());
    expect(await second.size()).not.toBe(large);
    await first.waitFor(await second.size());

    expect(await first.ask('stty size')).toBe(large);
    await first.show(id);
  });

  test('a new pane, a rename and a close in one show in the other', async () => {
    await open(second, 'new');
    await expect.poll(() => first.terminals()).toEqual(['shared', 'new']);
    await second.command('workbench.action.terminal.renameWithArg', { name: 'renamed' });
    await expect.poll(() => first.terminals()).toEqual(['shared', 'renamed']);
    await second.command('workbench.action.terminal.kill');
    await expect.poll(() => first.terminals()).toEqual(['shared']);
    await expect.poll(() => second.terminals()).toEqual(['shared']);
  });
});

test('a colour, a detach and an attach in one window are followed by the other', async () => {
  await open(first, 'both');
  await expect.poll(() => second.terminals()).toEqual(['shared', 'both']);
  await first.command('everpane.changeColor', 'both', 'terminal.ansiRed');
  for (const window of [first, second])
    await expect.poll(() => window.layout()).toMatchObject({ panel: [['shared'], ['both Red']] });
  await expect.poll(() => second.layout()).toMatchObject({ panelFront: 'shared' });

  await first.command('everpane.detach', 'both');
  await expect.poll(() => second.terminals()).toEqual(['shared']);
  await second.show('shared');
  expect(JSON.stringify((await editor.pane('both')).meta)).toContain('"detached":true');
  await second.command('everpane.attach', 'both');
  await expect.poll(() => first.terminals()).toEqual(['shared', 'both']);
  await first.command('everpane.closePane', 'both');
  await expect.poll(() => second.terminals()).toEqual(['shared']);
});

test('a split or a move in one window is shown by both, and typing in the other keeps it', async () => {
  await open(first, 'below');
  await expect.poll(() => second.terminals()).toEqual(['shared', 'below']);
  const { id } = await first.expectTerminal(() => first.command('everpane.split', 'shared'));
  await first.command('everpane.rename', id, 'beside');
  const panel = [['shared', 'beside'], ['below']];
  await expect.poll(() => second.layout()).toMatchObject({ panel, panelFront: 'shared' });
  await second.show('below');
  await second.ask('true');
  await first.reload();
  for (const window of [first, second])
    await expect.poll(() => window.layout()).toMatchObject({ panel });

  await second.command('workbench.action.terminal.moveToEditor');
  await expect.poll(() => first.layout()).toMatchObject({ editors: [['below*']] });
  for (const name of ['below', 'beside']) await first.command('everpane.closePane', name);
  for (const window of [first, second])
    await expect.poll(() => window.terminals()).toEqual(['shared']);
});

test('a window that nobody is in stores nothing while the other is away', async () => {
  await second.setFocused(false);
  await open(first, 'behind');
  await expect.poll(() => second.terminals()).toEqual(['shared', 'behind']);
  await first.show('shared');
  await first.page.goto('about:blank');
  await expect.poll(() => editor.panes()).toMatchObject([{ clients: 1 }, { clients: 1 }]);
  await second.api(({ window }) => window.terminals.find(({ name }) => name === 'behind')!.show());
  await expect.poll(() => second.layout()).toMatchObject({ panelFront: 'behind' });
  await first.load();
  await expect.poll(() => first.terminals()).toEqual(['shared', 'behind']);
  await expect.poll(() => first.layout()).toMatchObject({ panelFront: 'shared', focus: 'panel' });
  await second.setFocused(true);
  await first.command('everpane.closePane', 'behind');
  await expect.poll(() => second.terminals()).toEqual(['shared']);
});

describe('different workspaces', () => {
  test('a folder of the same name has its own panes, and can attach to the others', async () => {
    await second.load(editor.path('other/project'));
    await second.command('everpane.attach', 'shared');
    await second.waitFor('stty size');
    await open(second, 'namesake');
    await second.command('everpane.detach', 'shared');
    await expect.poll(() => second.terminals()).toEqual(['namesake']);
    expect(await first.terminals()).toEqual(['shared']);
  });

  test('a multi-root window has its own, and starts each in the folder that was picked', async () => {
    // Now and then the editor opens a workspace's file without its folders.
    await eventually(async () => {
      await second.load(editor.path('both.code-workspace'));
      expect(await second.api((vscode) => vscode.workspace.workspaceFolders?.length)).toBe(2);
    });
    const pane = await second.expectTerminal(async () => {
      await second.palette('Terminal: Create New Terminal');
      await second.pick('second root');
    });
    expect(pane.cwd).toBe(editor.path('other/project'));
    expect(await second.terminals()).toEqual(['bash']);
  });

  test('windows without a folder each restore only the panes that no other shows', async () => {
    await second.load(null);
    expect(await second.newTerminal()).toMatchObject({ cwd: editor.path('home') });
    await second.command('everpane.rename', undefined, 'kept');
    await first.load(null);
    await open(first, 'freed');
    expect(await first.terminals()).not.toContain('kept');
    expect(await second.terminals()).toEqual(['kept']);
  });

  test('restarted together, each gets exactly its own', async () => {
    // If the editor had stored the other window's open panel in time, it asked for a terminal in this one.
    const freed = await first.terminals();
    const asked = freed.filter((name) => name !== 'freed');
    expect([[], ['bash']]).toContainEqual(asked);
    await editor.killServer();
    for (const { page } of [first, second]) await page.goto('about:blank');
    await editor.startServer();
    await first.load(editor.path('other/project'));
    await second.load(null);
    await expect.poll(() => first.terminals()).toEqual(['namesake']);
    await expect.poll(() => second.terminals()).toEqual(['kept', ...freed]);
    expect(await editor.panes()).toHaveLength(5 + asked.length);
  });
});

describe('one window', () => {
  test("a built-in terminal of the user's survives a reload beside ours", async () => {
    await second.close();
    await first.set('terminal.integrated.defaultProfile.linux', 'bash');
    await first.focusesNewTerminal(() => first.command('workbench.action.terminal.new'));
    await first.waitFor(/^\$$/);
    // The editor stores its layout half a second after a change, and tells nobody.
    const pid = Number(await first.ask('sleep 1; echo $$'));
    await first.reload();
    await open(first, 'later');
    await expect.poll(() => first.terminals()).toHaveLength(3);
    expect(
      await first.api((vscode) => Promise.all(vscode.window.terminals.map((one) => one.processId))),
    ).toContain(pid);
  });

  test('keeps its tabs when a second folder makes it another workspace', async () => {
    const ours = async () => (await first.terminals()).filter((name) => name !== 'bash');
    // code-server first sees the new workspace without folders. If they arrive late, it takes that for
    // a change of the first folder, and reloads the old address instead (relauncher.contribution.ts).
    for (let tries = 1; !(await first.api(({ workspace }) => workspace.workspaceFile)); tries++) {
      expect(tries, 'The editor does not enter the new workspace').toBeLessThan(6);
      await first.connect(() =>
        first.api(
          (vscode, path) =>
            void vscode.workspace.updateWorkspaceFolders(1, 0, { uri: vscode.Uri.file(path) }),
          editor.workspace,
        ),
      );
      await expect.poll(ours).toEqual(['namesake', 'later']);
    }
    expect(await first.api((vscode) => vscode.workspace.workspaceFile?.path)).toContain('Untitled');
  });
});
