import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor({ files: { 'other/.keep': '' } }, (...started) => ([editor, window] = started));

const rows = () => window.page.locator('.sidebar .monaco-list-row[aria-level="1"]');
const wishes = () =>
  window.page.locator('.sidebar .monaco-list-row[aria-level="2"]').allInnerTexts();
const row = (name: string) => rows().filter({ has: window.page.getByText(name, { exact: true }) });
/** Each row's label and description, without the times. */
const listed = () =>
  rows().evaluateAll((all) =>
    all.map((element) =>
      [...element.querySelectorAll('.label-name, .label-description')]
        .map(({ textContent }) => textContent.replace(/ · (quiet \d+m|<?\d+m ago)/, ''))
        .join(' '),
    ),
  );
const badge = () =>
  window.page.locator('.activitybar [aria-label^="Everpane"] .badge-content').first().innerText();
const statusItem = () => window.page.locator('.statusbar-item[id="everpane.everpane.status"]');
const marked = async () =>
  (await editor.panes()).filter((pane) => pane.attention).map((pane) => pane.name);
const picks = () => window.page.locator('.quick-input-list .monaco-list-row');

function start(name: string, script: string, ...flags: string[]) {
  return editor.cli('new', '--name', name, '--cwd', '/', ...flags, '--', 'sh', '-c', script);
}

test('with no panes, the view says how to start', async () => {
  await window.command('everpane.panes.focus');
  await window.page.getByText('There are no panes.').waitFor();
  await window.screenshot('panes-view-empty');
  expect(await statusItem().count()).toBe(0);
});

test("the view and the picker list every pane with its state, this workspace's first", async () => {
  await start('[x](y) $(bug)', 'exec sleep 1000');
  await window.newTerminal('everpane.newTerminal', { name: 'work' });
  const work = 'work project · idle · bash';
  await expect.poll(listed).toEqual([work, '[x](y) $(bug) / · busy, detached · sleep']);
  await expect.poll(() => statusItem().innerText()).toMatch(/^\s*1$/);

  await window.run('cd ../other');
  await window.run('cat -v');
  await expect.poll(async () => (await listed())[0]).toBe('work other · busy · cat -v');
  await window.palette('Everpane: Attach to Pane…');
  await expect
    .poll(() => picks().allInnerTexts())
    .toEqual([
      expect.stringMatching(/^work\s*busy · cat -v\s*\/.*other$/),
      expect.stringMatching(/\$.?\(bug\)\s*busy, detached · sleep/),
    ]);
  await window.press('Escape');
});

test('a pane that nobody looks at gets a badge and a notification, until it is shown', async () => {
  await start('agent', 'echo "May I?"; everpane notify "Needs your answer"; exec cat');
  await expect.poll(() => window.notifications()).toEqual(['agent: Needs your answer']);
  await expect.poll(badge).toBe('1');
  await window.screenshot('panes-view-light');
  await window.click('Show');
  await expect.poll(marked).toEqual([]);
  await window.waitFor('May I?');
});

test('what happens while the editor is closed gives one summary, and each pane is visited', async () => {
  await window.page.goto('about:blank');
  await start('build', 'echo compiled; exit 2');
  await expect.poll(marked).toEqual(['build']);
  await start('deploy', "printf '\\033]9;Deployed\\a'; exec cat");
  await expect.poll(marked).toEqual(['build', 'deploy']);
  await window.load();
  await expect
    .poll(() => window.notifications())
    .toEqual([
      'While you were away. 2 panes need attention. build: The program exited with status 2; deploy: Deployed',
    ]);
  await window.click('Show');
  await expect.poll(listed).toContain('build / · exited (2) · sh');
  await expect.poll(wishes).toEqual(['The program exited with status 2', 'Deployed']);
  await window.set('workbench.colorTheme', 'Visual Studio Dark');
  await window.page.locator('.monaco-workbench.vs-dark').waitFor();
  await window.screenshot('panes-view-dark');

  await window.palette('Everpane: Go to Next Pane Needing Attention');
  await window.waitFor('compiled');
  expect(await marked()).toEqual(['deploy']);
  // The pane that has been seen goes down the list, and the others move up.
  await expect.poll(async () => (await listed()).at(-1)).toContain('build');
  await row('deploy').click();
  await expect.poll(marked).toEqual([]);
  expect(await window.notifications()).toEqual([]);
});

test('a window that sleeps is not taken to be looking, and gets one summary as it wakes', async () => {
  await window.show('deploy');
  const notified = async () => {
    await editor.backend((client) => client.pane('deploy').notify());
    return marked();
  };
  await expect.poll(notified).toEqual([]);
  const debug = await editor.context.newCDPSession(window.page);
  await debug.send('Debugger.enable');
  await debug.send('Debugger.pause');
  try {
    await editor.backend((client) => client.pane('work').notify('First'));
    await editor.backend((client) => client.pane('agent').notify('Second'));
    await expect.poll(notified, { interval: 500 }).toContain('deploy');
  } finally {
    await debug.detach();
  }
  await expect.poll(marked).toEqual(['work', 'agent']);
  await expect
    .poll(() => window.notifications())
    .toEqual(['While you were away. 2 panes need attention. work: First; agent: Second']);
  await window.command('notifications.clearAll');
  for (const name of ['work', 'agent']) await window.command('everpane.dismissAttention', name);
});

test('a title that never stops changing neither freezes the view nor loses a click', async () => {
  const script = String.raw`while :; do i=$((i + 1)); printf '\033]0;spin %s\007' $i; sleep 0.02; done`;
  const id = (await editor.cli('new', '--', 'sh', '-c', script)).trim();
  const active = () => window.api((vscode) => vscode.window.activeTerminal?.name);
  await window.command('everpane.attach', id);
  const labels = async () => (await listed()).map((text) => text.split(' ')[0]);
  await expect.poll(labels).toEqual(['work', 'agent', 'deploy', 'spin', '[x](y)', 'build']);
  const { x, y } = await rows()
    .filter({ hasText: 'spin' })
    .evaluate((element) => element.getBoundingClientRect().toJSON());
  for (let round = 0; round < 4; round++) {
    await window.page.mouse.click(x + 60, y + 10, { delay: 120 });
    await expect.poll(active).toMatch(/^(spin|sh|sleep)/);
    await row('deploy').click();
    await expect.poll(active).toBe('deploy');
  }
  expect(await window.notifications()).toEqual([]);
  await window.command('everpane.rename', id, 'renamed');
  await row('renamed').waitFor();
  await editor.cli('close', id);
});

test("a row drops a job's title when the job ends", async () => {
  await window.newTerminal();
  await window.run(String.raw`sh -c 'printf "\033]0;Compiling\007"; read x'`);
  await row('Compiling').waitFor();
  await window.press('Enter');
  await row('bash').waitFor();
  await window.run('exit');
  await row('bash').waitFor({ state: 'detached' });
});

test('several panes are closed at once, after a question that names what is running', async () => {
  await row('build').click();
  await window.waitFor('compiled');
  await row('[x](y) $(bug)').click({ modifiers: ['ControlOrMeta'] });
  await window.contextMenu(row('build'), 'Close Pane…');
  await window.page.getByText('sleep in /').waitFor();
  await window.click('Close Panes');
  await expect
    .poll(async () => (await editor.panes()).map((pane) => pane.name))
    .toEqual(['work', 'agent', 'deploy']);
});

test('a signal goes to every selected pane', async () => {
  for (const name of ['first', 'second']) await start(name, 'echo ready; exec cat');
  await expect.poll(async () => (await listed()).at(-1)).toContain('second');
  for (const name of ['first', 'second']) await row(name).click({ modifiers: ['ControlOrMeta'] });
  await window.contextMenu(row('first'), 'Terminate');
  await expect
    .poll(async () => (await editor.panes()).map((pane) => pane.signal))
    .toEqual([null, null, null, 'SIGTERM', 'SIGTERM']);
});

const documentText = () =>
  window.api((vscode) => vscode.window.activeTextEditor?.document.getText());

const selection = () =>
  window.api((vscode) => {
    const { document, selection } = vscode.window.activeTextEditor ?? {};
    return (
      document && {
        line: selection.start.line + 1,
        text: document.getText(selection),
        lines: document.lineCount,
      }
    );
  });

test("a pane's whole history opens read-only, and can be saved", async () => {
  await start('log', "seq 4000; printf '%0300d Needle\\n' 0; seq 4000");
  await editor.cli('wait', 'log');
  await window.command('everpane.openHistory', 'log');
  await expect.poll(selection).toEqual({ line: 8002, text: '', lines: 8002 });
  await window.type('x');
  await window.page.getByText('Cannot edit in read-only editor').first().waitFor();

  const saving = window.command('everpane.saveHistory', 'log');
  await expect
    .poll(() => window.page.locator('.quick-input-box input').inputValue())
    .toMatch(/log history\.log$/);
  await window.press('Enter');
  await saving;
  expect(readFileSync(editor.path('project/log history.log'), 'utf8')).toBe(
    await editor.cli('read', 'log', '--history'),
  );
});

test('a search finds a wrapped line in a finished pane, and opens it there', async () => {
  await window.palette('Everpane: Search All Panes');
  await window.page.getByPlaceholder('Text to find').fill('0 needle');
  await expect
    .poll(() => picks().allInnerTexts())
    .toEqual([expect.stringMatching(/^…0+ Needle\s*log, line 4001$/)]);
  await window.screenshot('search');
  await window.press('Enter');
  await expect.poll(selection).toMatchObject({ line: 4001, text: '0 Needle' });

  await window.palette('Everpane: Search All Panes');
  await window.page.getByLabel('Use Regular Expression').click();
  await window.page.getByPlaceholder('Text to find').fill(String.raw`(0+)+\d\D\D\d`);
  await window.page.getByText('takes too long to match').waitFor();
  await window.page.getByPlaceholder('Text to find').fill('^39[0-4]0$');
  await window.page.getByText('Regular Expression: 10 lines').waitFor();
  await window.press('Escape');
});

test('history that a program has cleared is opened, searched and saved, except to a given path', async () => {
  await start('cleared', String.raw`echo before-reset; printf '\033c'; echo after-reset`);
  await editor.cli('wait', 'cleared');
  await window.command('everpane.openHistory', 'cleared');
  await expect.poll(documentText).toMatch(/^before-reset\n+after-reset\n/);

  await window.palette('Everpane: Search All Panes');
  await window.page.getByPlaceholder('Text to find').fill('-reset');
  await expect.poll(() => picks().count()).toBe(2);
  await window.pick('after-reset');
  await expect.poll(selection).toMatchObject({ text: '-reset' });
  expect((await documentText())!.split('\n')[(await selection())!.line - 1]).toBe('after-reset');

  await window.command('everpane.saveHistory', 'cleared', 'given.log');
  expect(editor.read('project/given.log')).toBe('after-reset\n');
});

test("Go to Command finds any pane's command, and opens or copies its output after a clear", async () => {
  await window.newTerminal('everpane.newTerminal', { name: 'journal' });
  await window.run('echo passes');
  await window.waitFor(/^passes\n\$$/m);
  await window.run("sh -c 'echo breaks; exit 3'");
  await window.waitFor(/^breaks\n\$$/m);
  await window.run('clear');
  await window.waitFor(/^\$$/);

  await window.palette('Everpane: Go to Command…');
  await window.page.getByPlaceholder('A command, a pane').fill('journal failed');
  await expect
    .poll(() => picks().allInnerTexts())
    .toEqual([expect.stringMatching(/^sh -c 'echo breaks; exit 3'\s*journal · failed \(3\)/)]);
  await window.screenshot('go-to-command');
  await window.press('Enter');
  await expect.poll(documentText).toBe('breaks\n');

  await window.palette('Everpane: Go to Command…');
  const passed = picks().filter({ hasText: 'echo passes' });
  await passed.hover();
  await passed.getByLabel('Copy Output').click();
  await expect.poll(() => window.api((vscode) => vscode.env.clipboard.readText())).toBe('passes\n');
});

test('a waiting pane comes first with its last lines, and Reply types only into the screen it showed', async () => {
  const question = 'Delete [it](command:x)? ```';
  await start(
    'asker',
    String.raw`printf '\033]0;Refactoring\007\033]9;4;1;40\007%s\n' '${question}'
    everpane set --activity waiting; read other; echo "Sure?"; read answer; echo "got $answer"; exec cat`,
  );
  await expect
    .poll(async () => (await listed())[0])
    .toBe('asker / · waiting, detached · 40% · sh · Refactoring');
  await expect.poll(async () => (await wishes())[0]).toBe('Waiting for you');
  await expect.poll(() => statusItem().getAttribute('aria-label')).toContain('1 waiting');
  await row('asker').hover();
  const tooltip = window.page.locator('.monaco-hover:visible');
  await expect
    .poll(async () => (await tooltip.innerText()).replace(/\s/g, ' '))
    .toContain(question);
  expect(await tooltip.locator('a[data-href]').count()).toBe(0);
  await window.screenshot('panes-view-tooltip');

  await row('asker').getByLabel('Reply…').click();
  await picks().filter({ hasText: 'Delete' }).waitFor();
  await window.type('yes please');
  await editor.cli('send', 'asker', 'someone else', '--enter');
  await editor.cli('wait', 'asker', '--for', 'Sure');
  await picks().filter({ hasText: 'Sure?' }).waitFor();
  await window.press('Enter');
  await window.page.getByText('The question has changed').waitFor();
  await window.screenshot('reply');
  await window.press('Enter');
  await expect
    .poll(() => editor.cli('read', 'asker'))
    .toMatch(/Sure\?\nyes please\ngot yes please\n$/);
  expect(await window.terminals()).not.toContain('asker');

  await expect
    .poll(async () => {
      await row('work').hover();
      await row('asker').hover();
      return tooltip.filter({ hasText: 'asker' }).innerText({ timeout: 2000 });
    })
    .toMatch(/got.yes.please/);
});

test('Reply gives a menu the choice that is clicked, and a bare Enter gives it nothing', async () => {
  const menu = String.raw`stty -icanon -echo; printf 'Run it?\n> 1. Yes\n  2. No\n\033]7501;state=blocked\007'
    key=$(head -c1); printf '\033]7501;state=working\007pressed %s\n' "$key"; exec cat`;
  await start('menu', menu);
  await expect.poll(listed).toContainEqual(expect.stringContaining('menu / · waiting'));
  await row('menu').hover();
  await row('menu').getByLabel('Reply…').click();
  await picks().filter({ hasText: '2. No' }).waitFor();
  await window.press('Enter');
  await picks().filter({ hasText: '2. No' }).click();
  expect(await editor.cli('wait', 'menu', '--for', 'pressed')).toBe('pressed 2\n');
  await picks().first().waitFor({ state: 'hidden' });
});

test('Restart Backend replaces one that hangs, under a tab that carries on', async () => {
  const { pid } = await window.newTerminal();
  const terminals = await window.terminals();
  const backendPid = () => editor.backend(async (client) => client.backend.pid);
  const before = await backendPid();
  process.kill(before, 'SIGSTOP');
  await window.command('everpane.restartBackend');
  expect(await backendPid()).not.toBe(before);
  expect(await window.ask('echo $$')).toBe(String(pid));
  expect(await window.terminals()).toEqual(terminals);
  await start('later', 'exec cat');
  await row('later').waitFor();
});

test("the editor's agents are offered the MCP server, and it starts", async () => {
  await window.set('chat.disableAIFeatures', false);
  await window.api((vscode) => void vscode.commands.executeCommand('workbench.mcp.listServer'));
  await window.pick('Everpane');
  await window.pick('Start Server');
  await expect
    .poll(() => window.api((vscode) => vscode.lm.tools.map(({ name }) => name)))
    .toContainEqual(expect.stringMatching(/everpane.*list/));
});
