import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor({ files: { 'other/.keep': '' } }, (...started) => ([editor, window] = started));

const rows = () => window.page.locator('.sidebar .monaco-list-row');
const row = (name: string) => rows().filter({ has: window.page.getByText(name, { exact: true }) });
/** Each row's label and description, without the age. */
const listed = () =>
  rows().evaluateAll((all) =>
    all.map((element) =>
      [...element.querySelectorAll('.label-name, .label-description')]
        .map(({ textContent }) => textContent.replace(/ <?\d+m ·/, ''))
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
  await window.screenshot('overview-empty');
  expect(await statusItem().count()).toBe(0);
});

test("the view and the picker list every pane with its state, this workspace's first", async () => {
  await start('[x](y) $(bug)', 'exec sleep 1000');
  await window.newTerminal('everpane.newTerminal', { name: 'work' });
  const work = `work idle · bash · ${editor.workspace}`;
  await expect.poll(listed).toEqual([work, '[x](y) $(bug) busy, detached · sleep · /']);
  await expect.poll(() => statusItem().innerText()).toMatch(/^\s*1$/);

  await window.run('cd ../other; cat');
  await expect
    .poll(async () => (await listed())[0])
    .toBe(`work busy · cat · ${editor.path('other')}`);
  await window.palette('Everpane: Attach to Pane…');
  await expect
    .poll(() => picks().allInnerTexts())
    .toEqual([
      expect.stringMatching(/^work\s*busy · cat · <?\dm\s*\/.*other$/),
      expect.stringMatching(/\$.?\(bug\)\s*busy, detached · sleep/),
    ]);
  await window.press('Escape');
});

test('a pane that nobody looks at gets a badge and a notification, until it is shown', async () => {
  await start('agent', 'echo "May I?"; everpane notify "Needs your answer"; exec cat');
  await expect.poll(() => window.notifications()).toEqual(['agent: Needs your answer']);
  expect(await badge()).toBe('1');
  await window.screenshot('overview-light');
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
  await expect.poll(listed).toContain('build needs attention, exited (2) · sh · /');
  await window.set('workbench.colorTheme', 'Dark Modern');
  await window.page.locator('.monaco-workbench.vs-dark').waitFor();
  await window.screenshot('overview-dark');

  await window.palette('Everpane: Go to Next Pane Needing Attention');
  await window.waitFor('compiled');
  expect(await marked()).toEqual(['deploy']);
  await row('deploy').click();
  await expect.poll(marked).toEqual([]);
  expect(await window.notifications()).toEqual([]);
});

test('a window that has stopped answering is not taken to be looking', async () => {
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
    await expect.poll(notified, { interval: 500 }).toEqual(['deploy']);
  } finally {
    await debug.detach();
  }
  await expect.poll(marked).toEqual([]);
});

test('several panes are closed at once, after a question that names what is running', async () => {
  // The rows may still be moving, since a pane that has got a tab here goes up the list.
  await expect.poll(async () => (await listed()).at(-1)).toContain('$(bug)');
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
  await expect.poll(listed).toHaveLength(5);
  for (const name of ['first', 'second']) await row(name).click({ modifiers: ['ControlOrMeta'] });
  await window.contextMenu(row('first'), 'Terminate');
  await expect
    .poll(async () => (await editor.panes()).map((pane) => pane.signal))
    .toEqual([null, null, null, 'SIGTERM', 'SIGTERM']);
});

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
  await window.page.getByPlaceholder('Text to find').fill('(0+)+x');
  await window.page.getByText('takes too long to match').waitFor();
  await window.page.getByPlaceholder('Text to find').fill('^39[0-4]0$');
  await window.page.getByText('Regular Expression: 10 lines').waitFor();
  await window.press('Escape');
});
