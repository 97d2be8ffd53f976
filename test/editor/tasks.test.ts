import { existsSync, readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';

const pattern = { regexp: '^(\\S+):(\\d+): (.*)$', file: 1, line: 2, message: 3 };
const matcher = (owner: string, more = {}) => ({
  owner,
  fileLocation: 'relative',
  pattern,
  ...more,
});

const TASKS = [
  {
    label: 'build',
    type: 'everpane',
    command: 'sh',
    args: [
      '-c',
      'echo "a.c:1: $WHAT in ${PWD##*/}"; seq 5000; echo "a.c:2: $0"; exit 3',
      'two  words',
    ],
    cwd: 'sub',
    env: { WHAT: '${workspaceFolderBasename}' },
    problemMatcher: matcher('build', { fileLocation: ['relative', '${workspaceFolder}/sub'] }),
  },
  {
    label: 'watch',
    type: 'everpane',
    command: 'echo $$ >> starts; echo begin; echo "b.c:7: watched"; echo end; exec cat',
    isBackground: true,
    problemMatcher: matcher('watch', {
      background: { beginsPattern: '^begin', endsPattern: '^end' },
    }),
  },
  {
    label: 'after watch',
    type: 'shell',
    command: 'touch after',
    dependsOn: 'watch',
    problemMatcher: [],
  },
  { label: 'prepare', type: 'shell', command: 'echo once >> prepared', problemMatcher: [] },
  {
    label: 'serve',
    type: 'everpane',
    command: 'echo serving; exec cat',
    dependsOn: 'prepare',
    problemMatcher: [],
  },
  {
    label: 'converted',
    type: 'everpane',
    command: 'echo "$WHAT in ${PWD##*/} on $PORT"; exec cat',
    options: { cwd: '${workspaceFolder}/sub', env: { WHAT: 'options', PORT: 80 } },
    problemMatcher: [],
  },
  { label: 'late', type: 'everpane', command: 'echo waiting; read x; exit 2', problemMatcher: [] },
  {
    label: 'file',
    type: 'everpane',
    command: 'echo "on ${fileBasename}"; exec cat',
    problemMatcher: [],
  },
  {
    label: 'automatic',
    type: 'everpane',
    command: 'echo $$ >> automatic; exec cat',
    runOptions: { runOn: 'folderOpen' },
    presentation: { reveal: 'always' },
    problemMatcher: [],
  },
  { label: 'converted (more)', type: 'everpane', command: 'exec cat', problemMatcher: [] },
  { label: 'broken', type: 'everpane', command: 'zssh', args: ['x'], problemMatcher: [] },
];

let editor: Editor;
let window: EditorWindow;
withEditor(
  {
    settings: { 'task.allowAutomaticTasks': 'off' },
    files: {
      'project/sub/.keep': '',
      'project/.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: TASKS }),
    },
  },
  (...started) => ([editor, window] = started),
);

const runTask = (label: string | undefined) =>
  window.api(
    (vscode, label) => void vscode.commands.executeCommand('workbench.action.tasks.runTask', label),
    label,
  );
/** The editor drops Run Task in silence until it has connected to its terminals. */
beforeAll(async () => {
  const picker = window.page.locator('.quick-input-widget:visible');
  await eventually(async () => {
    await runTask(undefined);
    await picker.getByText('broken').first().waitFor({ timeout: 5000 });
  });
  await window.press('Escape');
  await picker.waitFor({ state: 'detached' });
});

const active = () =>
  window.api((vscode) => vscode.tasks.taskExecutions.map(({ task }) => task.name).sort());
const problems = () =>
  window.api((vscode) =>
    vscode.languages
      .getDiagnostics()
      .flatMap(([, list]) => list.map(({ message }) => message))
      .sort(),
  );
const panesOf = async (name: string) => (await editor.panes()).filter((pane) => pane.name === name);
const read = (name: string) => readFileSync(editor.path('project', name), 'utf8');

function statusOf(label: string) {
  return window.api(
    (vscode, label) =>
      new Promise((resolve) => {
        vscode.tasks.onDidEndTaskProcess(({ exitCode }) => resolve(exitCode));
        void vscode.commands.executeCommand('workbench.action.tasks.runTask', label);
      }),
    label,
  );
}

test('a task reports its status, and its problem matcher reads every line', async () => {
  expect(await statusOf('build')).toBe(3);
  await expect.poll(problems).toEqual(['project in sub', 'two  words']);
  expect(
    await window.api((vscode) => vscode.languages.getDiagnostics().map(([uri]) => uri.path)),
  ).toContain(editor.path('project/sub/a.c'));
  expect(await statusOf('build')).toBe(3);
  await expect
    .poll(() => panesOf('build'))
    .toMatchObject([{ state: 'exited', exitCode: 3, attention: null }]);
});

test('a task that cannot start fails, and says why', async () => {
  expect(await statusOf('broken')).toBe(1);
  await window.waitFor('Cannot start "zssh": not found on PATH');
});

test("a task takes its directory and variables from the editor's own options too", async () => {
  await runTask('converted');
  await window.waitFor('options in sub on 80');
});

test("the commands on a pane act on a task's terminal without asking", async () => {
  await window.palette('Everpane: Detach');
  await expect.poll(() => panesOf('converted')).toMatchObject([{ state: 'running', clients: 0 }]);
  await expect.poll(active).toEqual([]);
  await runTask('converted');
  await expect.poll(() => panesOf('converted')).toMatchObject([{ clients: 1 }]);
  await window.waitFor('options in sub');
  await window.palette('Everpane: Kill');
  await expect.poll(() => panesOf('converted')).toMatchObject([{ signal: 'SIGKILL' }]);
});

test('a task that fails out of sight is marked, and runs again after its pane was revived', async () => {
  await runTask('late');
  await window.waitFor('waiting');
  const [{ id }] = await panesOf('late');
  const other = await window.newTerminal();
  await editor.cli('send', id, '--enter', 'go');
  await expect.poll(active).toEqual([]);
  expect(await editor.pane(id)).toMatchObject({ exitCode: 2, attention: { reason: 'exit' } });

  await editor.cli('revive', id);
  await runTask('late');
  await expect
    .poll(() => panesOf('late'))
    .toMatchObject([{ id, state: 'running' }, { state: 'running' }]);
  await editor.backend(async (client) => {
    for (const pane of [other, ...(await panesOf('late'))]) await client.pane(pane.id).close();
  });
  await expect.poll(active).toEqual([]);
});

test('a background task releases the tasks that wait for it', async () => {
  await runTask('after watch');
  await expect.poll(() => existsSync(editor.path('project/after'))).toBe(true);
  await expect.poll(problems).toContain('watched');
});

test('after a reload a task is still running, as one process, and nothing is run unasked', async () => {
  await runTask('serve');
  await window.waitFor('serving');
  const [{ pid }] = await panesOf('serve');
  await window.reload();
  await expect.poll(active).toEqual(['watch']);
  await expect.poll(problems).toEqual(['watched']);
  await expect.poll(async () => (await window.terminals()).sort()).toEqual(['serve', 'watch']);
  expect(read('prepared')).toBe('once\n');
  await window.screenshot('tasks');

  await runTask('serve');
  await expect.poll(active).toEqual(['serve', 'watch']);
  await window.waitFor('serving');
  await expect.poll(() => panesOf('serve')).toMatchObject([{ pid, clients: 1 }]);
  expect(read('starts').trim()).toBe(String((await panesOf('watch'))[0].pid));
});

test('a task outlives its extension host', async () => {
  const [{ pid }] = await panesOf('watch');
  await window.killHost();
  await expect.poll(active).toEqual(['watch']);
  await expect.poll(() => panesOf('watch')).toMatchObject([{ pid, clients: 1 }]);
  await expect
    .poll(async () => (await window.terminals()).filter((name) => /watch|serve/.test(name)).sort())
    .toEqual(['serve', 'watch']);
});

test('Restart Running Task gives a new process, and Terminate Task ends it', async () => {
  const [{ pid }] = await panesOf('watch');
  await window.command('workbench.action.tasks.restartTask');
  await expect.poll(() => read('starts').trim().split('\n').length).toBe(2);
  await expect
    .poll(() => panesOf('watch'))
    .toMatchObject([{ state: 'running', pid: expect.toSatisfy((now) => now !== pid) }]);
  await window.palette('Tasks: Terminate Task');
  await window.pick('watch');
  await expect.poll(() => panesOf('watch')).toEqual([]);
  expect(await panesOf('serve')).toMatchObject([{ state: 'running' }]);
});

test('a task whose backend dies says so, and is not started again', async () => {
  await runTask('converted');
  await window.waitFor('options in sub');
  process.kill(await editor.backend(async (client) => client.backend.pid), 'SIGTERM');
  await window.waitFor('The task was lost with the backend');
  expect(await panesOf('converted')).toMatchObject([{ state: 'lost' }]);
});

test('after a reload an automatic task is attached, one with ${file} says why not, and neither comes forward', async () => {
  await window.api(
    async (vscode, path) => void (await vscode.window.showTextDocument(vscode.Uri.file(path))),
    editor.path('project/sub/.keep'),
  );
  await editor.closePanes();
  await runTask('file');
  await window.waitFor('on .keep');
  await window.command('workbench.action.closeAllEditors');
  await runTask('automatic');
  await runTask('converted');
  await expect.poll(active).toEqual(['automatic', 'converted', 'file']);
  await expect.poll(() => editor.panes()).toHaveLength(3);
  const front = await window.newTerminal('everpane.newTerminal', { name: 'front' });
  await window.set('task.allowAutomaticTasks', 'on');

  await window.reload();
  await expect.poll(active).toEqual(['automatic', 'converted']);
  await expect
    .poll(async () => (await editor.panes()).map(({ clients }) => clients))
    .toEqual([1, 1, 1, 1]);
  await expect
    .poll(() => window.notifications())
    .toContainEqual(expect.stringMatching(/"file".*plain terminal.*variables/));
  await expect.poll(() => window.layout()).toMatchObject({ panelFront: 'front', focus: 'panel' });
  expect(await window.ask('echo $$')).toBe(String(front.pid));
  expect((await window.terminals()).sort()).toEqual(['automatic', 'converted', 'file', 'front']);
  expect(await window.page.locator('.quick-input-widget:visible').count()).toBe(0);
  expect(read('automatic').trim()).toBe(String((await panesOf('automatic'))[0].pid));
});

test('after Stop Backend a task has ended, and can be run again', async () => {
  await editor.cli('shutdown', '--force');
  await expect.poll(active).toEqual([]);
  await runTask('converted');
  await expect.poll(() => panesOf('converted')).toMatchObject([{ state: 'running', clients: 1 }]);
});

test("Detach closes a task's own terminal, also if another's name begins with its label", async () => {
  await window.command('everpane.detach', 'converted');
  await expect.poll(active).toEqual([]);
  for (const label of ['converted (more)', 'converted']) {
    await runTask(label);
    await expect.poll(() => panesOf(label)).toMatchObject([{ clients: 1 }]);
  }
  await window.waitFor('options in sub');
  await window.command('everpane.detach', 'converted');
  await expect.poll(() => window.terminals()).not.toContain('converted');
  await expect.poll(active).toEqual(['converted (more)']);
});

// This comes last, since the editor takes up a change of the default profile only after a while.
test('with another default profile, a reload gives the same tabs with the task in front', async () => {
  await window.set('terminal.integrated.defaultProfile.linux', 'bash');
  await window.set('task.allowAutomaticTasks', 'off');
  await editor.closePanes();
  // Kill All Terminals would wait for the exit of each, also of one that is exiting already.
  await window.api((vscode) => vscode.window.terminals.forEach((one) => one.dispose()));
  await expect.poll(() => window.terminals()).toEqual([]);
  for (const name of ['one', 'two']) await window.newTerminal('everpane.newTerminal', { name });
  await runTask('converted');
  await window.waitFor('options in sub');
  const { tabKey } = (await panesOf('converted'))[0].meta;
  await expect
    .poll(async () => JSON.stringify(await editor.panes()))
    .toContain(`"front":"${tabKey}"`);
  await window.reload();
  await expect.poll(active).toEqual(['converted']);
  await expect.poll(() => window.terminals()).toEqual(['one', 'two', 'converted']);
  await window.waitFor('options in sub');
});
