import { expect, test } from 'vitest';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor({}, (...started) => ([editor, window] = started));

const NAMES = ['one', 'two', 'three'];
const shells = new Map<string, { id: string; pid: number | null }>();

/** Exactly the three tabs, each with its own shell, its earlier text, and a working keyboard. */
async function expectTheSameShells() {
  await expect.poll(() => window.terminals()).toEqual(NAMES);
  await expect.poll(() => window.tabList.allInnerTexts()).toHaveLength(3);
  for (const [name, { id, pid }] of shells) {
    await window.show(id);
    expect(await window.text()).toContain(`I am ${name}`);
    expect(await window.ask('echo $$')).toBe(String(pid));
    await window.run(`clear -x; echo I am ${name}`);
    await window.waitFor(new RegExp(`^I am ${name}\\n\\$$`));
  }
  expect(await editor.panes()).toHaveLength(3);
  expect(await window.terminals()).toEqual(NAMES);
  expect(await window.notifications()).toEqual([]);
}

test('a reload brings back the same shells, with their text and scrollback', async () => {
  for (const name of NAMES) {
    shells.set(name, await window.newTerminal('everpane.newTerminal', { name }));
    await window.ask(`seq -f line%g 300 | tail -n 3`);
    await window.run(`seq -f line%g 300; echo I am ${name}`);
    await window.waitFor(new RegExp(`^I am ${name}$`, 'm'));
  }
  await window.reload();
  await window.waitFor('I am three');
  await window.command('workbench.action.terminal.scrollToTop');
  await window.waitFor('seq -f line%g 300 | tail');
  await window.command('workbench.action.terminal.scrollToBottom');
  await expectTheSameShells();
});

test('killing the extension host twice leaves exactly the same live tabs', async () => {
  await window.killHost();
  await expect
    .poll(async () => (await editor.panes()).map((pane) => pane.clients))
    .toEqual([1, 1, 1]);
  await expect.poll(() => window.terminals()).toEqual(NAMES);
  await window.killHost();
  await expectTheSameShells();
});

test("a job outlives SIGKILL of the editor's server, and its output meanwhile is there", async () => {
  await window.run('until [ -e go ]; do sleep 0.05; done; echo went on alone');
  await eventually(async () => expect((await editor.panes())[2]).toMatchObject({ busy: true }));
  await editor.killServer();
  editor.write({ 'project/go': '' });
  await editor.backend((client) => client.pane('three').waitFor(/^went on alone/));
  await editor.startServer();
  await window.load();
  await window.waitFor(/^went on alone$/m);
  await expectTheSameShells();
});
