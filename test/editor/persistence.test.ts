import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';
import { copyEditor, packNewerBuild } from '../support/editor/updates';

let editor: Editor;
let window: EditorWindow;
withEditor(
  { settings: { 'terminal.integrated.stickyScroll.enabled': true } },
  (...started) => ([editor, window] = started),
);

const NAMES = ['one', 'two', 'three'];
const shells = new Map<string, { id: string; pid: number | null }>();

const agents = new AbortController();
let installedEditor: string;
afterAll(() => agents.abort());

/** Starts an ssh-agent that holds one key, for the next server. */
async function startAgent(key: string) {
  const socket = editor.path(`${key}.sock`);
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { signal: agents.signal });
  await once(agent.on('error', () => {}).stdout, 'data');
  editor.server.env.SSH_AUTH_SOCK = socket;
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', key, '-f', editor.path(key)]);
  execFileSync('ssh-add', ['-q', editor.path(key)], { env: editor.server.env });
}

/** Exactly the three tabs, each with its own shell, its earlier text, and a working keyboard. */
async function expectTheSameShells() {
  await expect.poll(() => window.terminals()).toEqual(NAMES);
  await expect.poll(() => window.tabLabels()).toEqual(NAMES);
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
    await window.run(`seq -f line%g 300; echo I am ${name}`);
    await window.waitFor(new RegExp(`^I am ${name}$`, 'm'));
  }
  await window.reload();
  await window.waitFor('I am three');
  await window.show('three');
  const lines = Array.from({ length: 300 }, (_, index) => `line${index + 1}`);
  expect((await window.scrollback()).slice(1, 301)).toEqual(lines);
  await expectTheSameShells();
});

test('killing the extension host twice leaves exactly the same live tabs', async () => {
  await window.killHost();
  await expect
    .poll(async () => (await editor.panes()).map((pane) => pane.clients))
    .toEqual([1, 1, 1]);
  await expect.poll(() => window.terminals()).toEqual(NAMES);
  // The last host's hidden terminal never gets a process, if that host was killed as it asked for it.
  await window.api((vscode) =>
    Promise.all(
      vscode.window.terminals.map((one) => 'pty' in one.creationOptions && one.processId),
    ),
  );
  await window.killHost();
  await expectTheSameShells();
});

test("a job outlives SIGKILL of the editor's server, and its output meanwhile is there", async () => {
  await window.run('until [ -e go ]; do sleep 0.05; done; echo went on alone');
  await eventually(async () => expect((await editor.panes())[2]).toMatchObject({ busy: true }));
  // The next server is the one that the update below replaces.
  installedEditor = editor.server.program;
  editor.server.program = await copyEditor(editor, window, 'old-editor');
  await startAgent('old-key');
  await editor.killServer();
  editor.write({ 'project/go': '' });
  await editor.backend((client) => client.pane('three').waitFor(/^went on alone/));
  await editor.startServer();
  await window.load();
  await window.waitFor(/^went on alone$/m);
  await expectTheSameShells();
});

describe('after updating the editor and the extension, and deleting their old folders', () => {
  let old: { id: string; pid: number | null };

  test('every shell is the same, and new panes open', async () => {
    old = await window.newTerminal('everpane.newTerminal', { name: 'old' });
    expect(await window.ask('ssh-add -l')).toContain('old-key');
    expect(await window.ask('readlink $GIT_ASKPASS')).toContain('old-editor');
    const [folder] = readdirSync(editor.path('server/extensions')).filter((name) =>
      name.startsWith('everpane.'),
    );
    const helper = editor.path(
      'server/extensions',
      folder!,
      'dist/prebuilds/darwin-arm64/spawn-helper',
    );
    expect(statSync(helper).mode & 0o100, "The macOS helper's run bit").toBeTruthy();

    await editor.killServer();
    editor.server.program = installedEditor;
    editor.install(await packNewerBuild(editor, '99.0.0'));
    for (const path of [editor.path('old-editor'), editor.path('server/extensions', folder!)])
      rmSync(path, { recursive: true });
    await startAgent('new-key');
    await editor.startServer();
    await window.load();

    await window.newTerminal();
    expect(await window.ask('everpane --version')).toContain('99.0.0');
    await window.show(old.id);
    expect(await window.ask('echo $$')).toBe(String(old.pid));
    for (const { id, pid } of shells.values()) expect(await editor.pane(id)).toMatchObject({ pid });
  });

  test("the editor's command works in a pane whose tab has not been shown", async () => {
    editor.write({ 'project/unseen': '' });
    await editor.cli('send', 'two', '--enter', 'code-server unseen');
    await expect
      .poll(() => window.api((vscode) => vscode.window.activeTextEditor?.document.fileName))
      .toBe(editor.path('project/unseen'));
    await window.show(old.id);
  });

  test('an old shell reaches the new ssh-agent', async () => {
    expect(await window.ask('ssh-add -l')).toContain('new-key');
  });

  test("Git's askpass asks in the new window", async () => {
    await window.run(`echo "got $($GIT_ASKPASS "Username for 'https://example.invalid': ")"`);
    await window.page.getByPlaceholder('Username').fill('someone');
    await window.press('Enter');
    await window.waitFor('got someone');
  });

  test("the editor's command opens a file in the new window", async () => {
    await window.show(old.id);
    await window.run('code-server go');
    await expect
      .poll(() => window.api((vscode) => vscode.window.activeTextEditor?.document.fileName))
      .toBe(editor.path('project/go'));
  });
});

describe('when the backend ends', () => {
  const backendPid = () => editor.backend(async (client) => client.backend.pid);

  test('the sticky header of a command that was lost with its pane is the command alone', async () => {
    await editor.closePanes();
    const { id } = await window.newTerminal();
    await window.run('seq 1000 1100; sleep 600');
    await expect.poll(() => editor.pane(id)).toMatchObject({ foreground: 'sleep' });
    process.kill(await backendPid(), 'SIGTERM');
    await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('sleep 600')]);
    await window.command('notifications.clearAll');
    await window.show(id);
    await window.waitFor(/new shell[^]*\$$/);
    await window.xterm((xterm) => xterm.scrollToLine(50));
    const header = window.page.locator('.terminal-sticky-scroll.visible:visible .xterm-rows');
    await expect
      .poll(async () => (await header.innerText()).replace(/\s+/g, ' ').trim())
      .toBe('$ seq 1000 1100; sleep 600');
  });

  test('a lost pane is revived in place, and its command is offered but not run', async () => {
    await editor.closePanes();
    const lost = await window.newTerminal();
    const command = `cd project && echo 'ran  é' >> ~/runs; sleep 600`;
    await window.run('cd ..; echo remembered');
    await window.waitFor(/^remembered\n\$$/m);
    await window.run(command);
    await expect.poll(() => editor.pane(lost.id)).toMatchObject({ foreground: 'sleep' });
    rmSync(editor.path('home/runs'));

    // The message is on screen for only about a second, so the page has to notice it.
    await window.xterm((xterm) => {
      xterm.onLineFeed(() => {
        const { active } = xterm.buffer;
        const row = active.getLine(active.baseY + active.cursorY - 1)?.translateToString();
        if (row?.includes('Reconnecting')) Object.assign(globalThis, { sawReconnecting: true });
      });
    });
    process.kill(await backendPid(), 'SIGTERM');
    await expect.poll(() => window.page.evaluate(() => 'sawReconnecting' in globalThis)).toBe(true);
    await expect.poll(() => window.notifications()).toEqual([expect.stringContaining('sleep 600')]);
    await window.show(lost.id);
    await window.waitFor(/remembered[^]*\$$/);
    const revived = await editor.pane(lost.id);
    expect(revived).toMatchObject({ state: 'running', cwd: editor.workspace });
    expect(revived.pid).not.toBe(lost.pid);
    expect(await window.terminals()).toEqual(['bash']);
    expect(existsSync(editor.path('home/runs'))).toBe(false);

    await window.click('Resume…');
    // Only an agent is ticked unasked.
    await window.page
      .locator('.quick-input-list .monaco-list-row', { hasText: 'sleep 600' })
      .click();
    await window.press('Enter');
    await expect
      .poll(() => editor.pane(lost.id))
      .toMatchObject({ commandLine: command, foreground: 'sleep' });
    expect(editor.read('home/runs')).toBe('ran  é\n');
  });

  test('Stop Backend names what is running, and nothing starts again unasked', async () => {
    await window.palette('Everpane: Stop Backend');
    expect(await window.page.locator('.dialog-message-detail').innerText()).toContain('sleep 600');
    await window.click('Stop Backend');
    await window.waitFor('The backend was stopped');
    await expect
      .poll(async () => JSON.parse(await editor.cli('status', '--json')).running)
      .toBe(false);

    await window.api(async (vscode) => {
      await vscode.commands.executeCommand('everpane.newTerminal');
      vscode.window.terminals
        .findLast(({ name }) => name === 'bash')!
        .sendText('echo once >> early');
    });
    // Keys that come before the first prompt are also echoed above it, before anything has run.
    await window.waitFor(/\$ echo once >> early\n\$$/);
    expect(editor.read('project/early')).toBe('once\n');
    const [stopped] = await editor.panes();
    expect(stopped).toMatchObject({ state: 'lost' });

    await window.command('everpane.attach', stopped!.id);
    await window.waitFor('Press Enter to start a new shell');
    await window.untilFocused();
    await window.press('Enter');
    await expect.poll(() => editor.pane(stopped!.id)).toMatchObject({ state: 'running' });
  });

  test('a state directory that is unsafe is reported, and the tabs return once it is mended', async () => {
    const names = await window.terminals();
    await window.page.goto('about:blank');
    chmodSync(editor.path('state'), 0o777);
    await window.load();
    await expect
      .poll(() => window.notifications())
      .toContainEqual(expect.stringMatching(/cannot reach your panes.*every user can write/));
    chmodSync(editor.path('state'), 0o700);
    await expect.poll(() => window.terminals()).toEqual(expect.arrayContaining(names));
  });
});
