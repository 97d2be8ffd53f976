import { beforeAll, describe, expect, test } from 'vitest';
import type { PaneInfo } from '../../src/client';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
withEditor(
  {
    settings: {
      'terminal.integrated.stickyScroll.enabled': true,
      'workbench.colorCustomizations': { 'terminal.background': '#fafafd' },
      'terminal.integrated.defaultProfile.linux': 'bash',
    },
    files: {
      'home/.zshrc': "PS1='%% '\n",
      'home/.config/fish/config.fish': "set fish_greeting; function fish_prompt; echo '> '; end\n",
      'project/sub/linked.txt': 'the linked file\n',
      'project/notes.txt': Array.from({ length: 200 }, (_, n) => `note ${n + 1}\n`).join(''),
    },
  },
  (...started) => ([editor, window] = started),
);

/** What runs in each pane while the window reloads, and what shows that it is ready. */
const PROGRAMS: Record<string, [string, string | RegExp]> = {
  edge: [
    String.raw`clear; printf '%*s\e[999G' $COLUMNS '' | tr ' ' -; read -s; printf X; read`,
    '----',
  ],
  region: [String.raw`clear; printf 'HEAD\e[3;8r\e[8;1H'; read -s; seq 50; read`, /^HEAD/],
  link: [String.raw`printf '\e]8;;https://example.com/a\e\\text\e]8;;\e\\\n'`, /^text\n\$$/m],
  wheel: [String.raw`clear; printf '\e[?1000h\e[?1006hready\n'; cat -v`, /^ready/],
  modes: [String.raw`clear; printf '\e[?2004h\e[?1hready\n'; cat -v`, /^ready/],
  queries: [String.raw`clear; printf '\e[?1004h\e[c\e[6n\e]11;?\a\a'; cat -v`, /rgb:/],
  vim: [`vim -u NONE -N -c 'set mouse=a ttymouse=sgr ruler' notes.txt`, 'note 5'],
  htop: ['htop -p $$', 'F10'],
  less: ['less notes.txt', 'note 5'],
  fzf: ['fzf < notes.txt', '200/200'],
};
const SHELLS = ['bash', 'zsh', 'fish'];

const before = new Map<string, { text: string; pane: PaneInfo }>();
let atFirst: { active: string | undefined; focused: number; panes: PaneInfo[]; labels: string[] };

const open = (name: string) => window.newTerminal('everpane.newTerminal', { name });

async function pauseHtop() {
  await window.type('Z');
  await window.waitFor('PAUSED');
}

async function remember(name: string) {
  await window.show(name);
  before.set(name, { text: await window.text(), pane: await editor.pane(name) });
}

/** One reload serves every test, so each pane is first brought into the state that its test needs. */
beforeAll(async () => {
  await open('cleared');
  await window.run('echo OLD; seq 200');
  await window.waitFor(/^200\n\$$/m);
  await window.palette('Terminal: Clear');
  await window.waitFor(/^\$$/);

  await open('detached');
  await window.command('everpane.detach');

  await open('left');
  await window.newTerminal('workbench.action.terminal.split');
  await window.command('workbench.action.terminal.renameWithArg', { name: 'right' });
  await window.command('everpane.changeIcon', 'left', 'rocket');
  await window.command('everpane.changeColor', 'left', 'terminal.ansiRed');
  await window.show('right');

  for (const [name, [command, ready]] of Object.entries(PROGRAMS)) {
    await open(name);
    await window.run(command);
    await window.waitFor(ready);
    if (name === 'htop') await pauseHtop();
    await remember(name);
  }
  for (const shell of SHELLS) {
    await window.set('everpane.profile', shell);
    await open(shell);
    for (const command of ['true', 'false', 'cd sub', 'ls', 'head -n 1']) {
      await eventually(async () =>
        expect(await editor.pane(shell)).toMatchObject({ phase: 'prompt' }),
      );
      await window.waitFor(/[$%>]$/);
      await window.run(command);
      await window.waitFor(
        command === 'head -n 1' ? command : new RegExp(`${command}\\n[^]*[$%>]$`),
      );
    }
    await remember(shell);
  }
  await window.set('everpane.profile', undefined);

  await open('moved');
  await window.command('workbench.action.terminal.moveToEditor');
  await eventually(async () =>
    expect(JSON.stringify((await editor.pane('moved')).meta)).toContain('column'),
  );
  await window.show('vim');
  await eventually(async () => {
    const { meta } = await editor.pane('vim');
    expect(JSON.stringify(meta)).toContain(`"front":"${meta.tabKey}"`);
  });
  await window.command('workbench.action.focusSideBar');

  editor.hosts.onActivation((vscode, _, context) => {
    context.environmentVariableCollection.replace('ACTIVATION', String(process.pid));
    // One extension types at once, and another waits for the shell, as Python's does.
    vscode.window.onDidOpenTerminal((terminal) => {
      if (terminal.name !== 'vim') return;
      terminal.sendText('iat once');
      setTimeout(() => terminal.sendText('ia moment later'), 2000);
    });
    const ends: string[] = [];
    vscode.window.onDidEndTerminalShellExecution(
      ({ terminal, execution: { commandLine }, exitCode }) => {
        ends.push(`${terminal.name} ${commandLine.value} ${exitCode} ${commandLine.isTrusted}`);
        void context.workspaceState.update('ends', ends);
      },
    );
  });
  await window.reload();
  await eventually(async () => {
    expect(await window.screens.locator('.xterm-rows').allTextContents()).toContainEqual(
      expect.stringMatching(/note.5/),
    );
    expect(await window.terminals()).toHaveLength(before.size + 4);
  });
  atFirst = {
    active: await window.page.locator('.tabs-list .is-active .label-name').innerText(),
    focused: await window.page.locator('.xterm.focus').count(),
    panes: await editor.panes(),
    labels: await window.tabLabels(),
  };
});

/** Shows a pane, which has to look as it did. */
async function comeBackTo(name: string) {
  await window.show(name);
  expect(await window.text()).toBe(before.get(name)!.text);
  expect((await editor.pane(name)).pid).toBe(before.get(name)!.pane.pid);
}

describe('layout', () => {
  test('order, splits, names and the active terminal come back, and take no focus', () => {
    const labels = ['cleared', '┌ left', '└ right', ...Object.keys(PROGRAMS)];
    expect(atFirst.labels.slice(0, 10)).toEqual(labels.slice(0, 10));
    expect(atFirst.active.trim()).toBe('vim');
    expect(atFirst.focused).toBe(0);
  });

  test('a terminal in the editor area, an icon and a colour come back', async () => {
    await expect
      .poll(() => window.page.locator('.editor-group-container .tab').allInnerTexts())
      .toEqual([expect.stringContaining('moved')]);
    const left = window.tabList.filter({ hasText: 'left' });
    expect(await left.locator('.terminal-icon-terminal_ansiRed .codicon-rocket').count()).toBe(1);
  });

  test('no hidden pane is resized, and a detached one stays detached', async () => {
    for (const [name, { pane }] of before)
      expect(atFirst.panes.find((now) => now.name === name)).toMatchObject({
        cols: pane.cols,
        rows: pane.rows,
      });
    expect(await window.terminals()).not.toContain('detached');
    expect(await editor.pane('detached')).toMatchObject({ state: 'running', clients: 0 });
  });
});

describe('the screen', () => {
  test('a cursor on the last column of a full row is still there', async () => {
    await comeBackTo('edge');
    await window.press('Enter');
    expect((await window.waitFor(/^-+X$/))[0]).toHaveLength(before.get('edge')!.pane.cols);
  });

  test('a scroll region still holds', async () => {
    await comeBackTo('region');
    await window.press('Enter');
    await window.waitFor(/^HEAD\n\n46\n47\n48\n49\n50$/);
  });

  test('a link has the same target', async () => {
    await comeBackTo('link');
    const target = await window.xterm(({ _core, buffer }) => {
      const { urlId } = buffer.active.getLine(1).getCell(0).extended;
      return _core._oscLinkService.getLinkData(urlId).uri;
    });
    expect(target).toBe('https://example.com/a');
  });

  test('the wheel is still reported in the SGR encoding', async () => {
    await comeBackTo('wheel');
    await window.page.locator('.xterm.focus').hover();
    await window.page.mouse.wheel(0, 200);
    await window.waitFor(/^\^\[\[<65;/m);
  });

  test('a paste is still bracketed, and the arrows still in application mode', async () => {
    await comeBackTo('modes');
    await window.paste('pasted');
    await window.waitFor('^[[200~pasted^[[201~');
    await window.press('ArrowUp');
    await window.waitFor('^[[201~^[OA');
  });

  test("what the editor's own Clear removed does not come back", async () => {
    await window.show('cleared');
    expect((await window.scrollback()).join('')).toBe('$ ');
    expect(await editor.cli('read', 'cleared', '--history')).not.toContain('OLD');
  });

  test('each query was answered once, with the theme, and a replay provokes nothing', async () => {
    const answers = async () => (await editor.cli('read', 'queries')).replace(/\^\[\[[IO]/g, '');
    const once = /^\^\[\[\?1;2c\^\[\[1;1R\^\[\]11;rgb:(fafa\/fafa\/fdfd)(\^G|\^\[\\)\n$/;
    expect(await answers()).toMatch(once);
    const heard = await editor.cli('read', 'queries');
    await window.api((vscode) =>
      vscode.window.terminals.find(({ name }) => name === 'queries')!.show(true),
    );
    await expect
      .poll(() => window.screens.locator('.xterm-rows').allTextContents())
      .toContainEqual(expect.stringContaining('rgb:'));
    await window.api((vscode) => vscode.window.activeTerminal!.sendText('end', false));
    await expect.poll(() => editor.cli('read', 'queries')).toBe(heard.replace('\n', 'end\n'));
    expect(await window.tabList.locator('.codicon-bell').count()).toBe(0);
  });
});

describe('full-screen programs', () => {
  test('vim keeps its screen and its mouse, and other extensions type nothing into it', async () => {
    await comeBackTo('vim');
    await window.focusedScreen.click({ position: await window.cell(0, 6) });
    await window.type('dd');
    await window.waitFor(/^note 1\n[^]*^note 6\nnote 8$/m);
  });

  test('htop keeps its screen and its keys', async () => {
    // Pausing stops htop's lists but not its meters.
    await window.show('htop');
    await window.waitFor(new RegExp(`^ *${before.get('htop')!.pane.pid} [^]*PAUSED`, 'm'));
    await window.type('h');
    await window.waitFor('Released under');
  });

  test('less keeps its screen and its keys', async () => {
    await comeBackTo('less');
    await window.press('ArrowDown');
    await window.waitFor(/^note 2\n/);
  });

  test('fzf keeps its screen and its keys', async () => {
    await comeBackTo('fzf');
    await window.type('177');
    await window.waitFor(' 1/200');
    await window.press('Enter');
    await window.waitFor(/^note 177\n\$$/m);
  });
});

describe('shell integration', () => {
  test.each(SHELLS)(
    'in %s, earlier commands are back, and a running one ends once',
    async (shell) => {
      await comeBackTo(shell);
      await window.run('last');
      const ends = async () => {
        const all = await window.api((_, __, context) =>
          context.workspaceState.get<string[]>('ends'),
        );
        return all?.filter((end) => end.startsWith(`${shell} `));
      };
      // The editor gives no status for a command that the next follows at once, as in a replay.
      const replayed = ['true', 'false', 'cd sub', 'ls'].map((line) =>
        expect.stringMatching(`^${shell} ${line} \\w+ true$`),
      );
      await expect.poll(ends).toEqual([...replayed, `${shell} head -n 1 0 true`]);
      const marks = (kind: string) =>
        window.page.locator(`.xterm.focus .terminal-command-decoration.${kind}`).count();
      await expect.poll(() => marks('codicon-terminal-decoration-success')).toBe(4);
      expect(await marks('error')).toBe(1);
      const cwd = await window.api(
        (vscode) => vscode.window.activeTerminal?.shellIntegration?.cwd?.fsPath,
      );
      expect(cwd).toBe(`${editor.workspace}/sub`);
    },
  );

  test('command navigation stops at each command', async ({ skip }) => {
    // Older ones move the prompt that follows a silent command down a line, in any terminal
    // (commandDetectionCapability.ts, `handlePromptStart`).
    skip(await window.isOlderThan('1.114'), 'needs an editor that places every prompt rightly');
    await window.show('bash');
    // A terminal is asked its size just after it is shown, and any input restarts the navigation.
    await eventually(async () => {
      await window.xterm((xterm) => xterm.input(''));
      const visited = [];
      for (let step = 0; step < 5; step++) {
        await window.command('workbench.action.terminal.selectToPreviousCommand');
        visited.push(await window.xterm((xterm) => xterm.getSelection().split('\n')[0]));
      }
      expect(visited).toEqual(['$ head -n 1', '$ ls', '$ cd sub', '$ false', '$ true']);
    });
  });

  test('Run Recent Command, relative links and sticky scroll work', async () => {
    await window.show('bash');
    await window.palette('Terminal: Open Detected Link');
    await window.pick('linked.txt');
    await expect
      .poll(() => window.api((vscode) => vscode.window.activeTextEditor?.document.getText()))
      .toBe('the linked file\n');

    await window.show('bash');
    await window.palette('Terminal: Run Recent Command');
    await window.pick('cd sub');
    await window.waitFor('cd: sub: No such file');
    await window.run('seq 100');
    await expect
      .poll(() => window.page.locator('.terminal-sticky-scroll.visible:visible').innerText())
      .toMatch(/seq.100/);
  });
});

test('a new pane gets what an extension contributed in this activation', async () => {
  await window.newTerminal();
  expect(await window.ask('echo $ACTIVATION')).toBe(String(await window.api(() => process.pid)));
});
