import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { portableWord } from '../../../src/shells/quoting';
import { type Editor, type EditorWindow, eventually, withEditor } from '../../support/editor';
import type { ProbeReport } from './program';

let editor: Editor;
let window: EditorWindow;
withEditor(
  // A list of tabs would come and go, and change the terminals' width.
  { settings: { 'terminal.integrated.tabs.enabled': false } },
  async (...started) => {
    [editor, window] = started;
    // The terminal that opens the panel can be a row or a column off, whichever kind it is.
    await window.builtInTerminal();
    buildSync({
      entryPoints: [join(__dirname, 'program.ts')],
      outfile: editor.path('probe.js'),
      bundle: true,
      platform: 'node',
    });
  },
);

/** What may differ between a pane and a built-in terminal, and why. */
const DIFFERENCES: [name: RegExp, reason: string][] = [
  [/^\$(EVERPANE_\w+|PATH)$/, 'A pane has the everpane command, which knows its pane.'],
  [
    /^\$(VSCODE_IPC_HOOK_CLI|BROWSER|NODE_EXEC_PATH|GIT_ASKPASS|VSCODE_GIT_(ASKPASS_(NODE|MAIN)|IPC_HANDLE))$/,
    'These paths die with a window, so a pane has links that follow the current one.',
  ],
];

interface Addon {
  getImageAtBufferCell?(x: number, y: number): { width: number } | undefined;
  progress?: { value: number };
}

interface WithAddons {
  _addonManager: { _addons: { instance: Addon }[] };
}

const hasImageAddon = () =>
  window.xterm((xterm) =>
    (xterm as unknown as WithAddons)._addonManager._addons.some(
      ({ instance }) => 'storageLimit' in instance,
    ),
  );

async function setTheme(name: 'Monokai' | 'Quiet Light') {
  await window.set('workbench.colorTheme', name);
  const id = name.replace(' ', '').toLowerCase();
  await window.page.locator(`.monaco-workbench[class*="theme-${id}"]`).waitFor();
}

let runs = 0;

/** Runs the probe in a new terminal, and closes that terminal. */
async function probe(open: () => Promise<unknown>, images: boolean): Promise<ProbeReport> {
  const before = await window.page.locator('.terminal-wrapper').first().elementHandle();
  await open();
  await expect.poll(() => window.terminals()).toHaveLength(2);
  await before!.waitForElementState('hidden');
  await window.page.locator('.xterm.focus').waitFor();
  // The editor loads its image add-on some time after it has shown the terminal.
  await expect.poll(hasImageAddon).toBe(images);
  await expect.poll(async () => (await window.scrollback())[0]).toMatch(/^\$/);
  const file = `report-${++runs}.json`;
  const words = [process.execPath, editor.path('probe.js'), editor.path(file)];
  await window.run(`${words.map(portableWord).join(' ')}; exit`);
  const report = await eventually(() => JSON.parse(editor.read(file)));
  await expect.poll(() => window.terminals()).toHaveLength(1);
  return report;
}

/** What may differ besides, in editors before 1.114. */
const OLDER_DIFFERENCES: typeof DIFFERENCES = [
  [/^PTY in pixels$/, 'The built-in terminal gives 0×0, and a pane the real size.'],
  [/^mode 12 once set$/, 'Their xterm lets a program make the cursor blink, and ours does not.'],
];

function comparable(report: ProbeReport, allowed: typeof DIFFERENCES): ProbeReport {
  return Object.fromEntries(
    Object.entries(report).filter(([name]) => !allowed.some(([each]) => each.test(name))),
  );
}

test.each([
  { theme: 'Light', images: false },
  { theme: 'Dark', images: false },
  { theme: 'Dark', images: true },
  { theme: 'Light', images: true },
])(
  'a program learns the same in a pane as in a built-in terminal: $theme, images $images',
  async ({ theme, images }) => {
    await setTheme(theme === 'Dark' ? 'Monokai' : 'Quiet Light');
    // The editor shows images only with its WebGL renderer.
    await window.set('terminal.integrated.gpuAcceleration', images ? 'on' : 'off');
    await window.set('terminal.integrated.enableImages', images);

    const builtIn = await probe(
      () => window.api((vscode) => vscode.window.createTerminal({ shellPath: '/bin/bash' }).show()),
      images,
    );
    const pane = await probe(() => window.command('everpane.newTerminal'), images);
    expect(builtIn.DA1).toMatch(images ? /;4[;c]/ : /^\x1b\[\?1;2c$/);
    const allowed = DIFFERENCES.concat(
      (await window.isOlderThan('1.114')) ? OLDER_DIFFERENCES : [],
    );
    expect(comparable(pane, allowed)).toEqual(comparable(builtIn, allowed));
  },
);

describe('in a pane', () => {
  beforeAll(async () => {
    await window.api((vscode) => vscode.window.terminals.forEach((terminal) => terminal.dispose()));
    await setTheme('Quiet Light');
    await window.set('terminal.integrated.gpuAcceleration', 'on');
    await window.set('terminal.integrated.enableImages', true);
    await window.command('everpane.newTerminal');
    await window.page.locator('.xterm.focus').waitFor();
    await eventually(async () =>
      expect([await hasImageAddon(), await lastRow()]).toEqual([true, '$']),
    );
  });

  const lastRow = async () => (await window.scrollback()).findLast(Boolean)?.trim();

  test('a program that asked is told of a new theme once', async () => {
    await window.run("printf '\\e[?2031hasked\\n'; head -1 > told; printf '\\e[?2031l'");
    await expect.poll(lastRow).toBe('asked');
    await window.set('workbench.colorTheme', 'Monokai');
    await expect.poll(lastRow).toContain('997');
    await window.run('end');
    await expect.poll(() => editor.read('project/told')).toBe('\x1b[?997;1nend\n');
  });

  test('an image and a progress report come back after a reload, with the cursor where it was', async () => {
    const sixel = `\\ePq#0;2;100;0;0#0${'!60~-'.repeat(10)}\\e\\\\`;
    await window.run(`clear; printf '${sixel}\\e]9;4;1;40\\a\\nbelow\\n'; cat`);
    await expect.poll(lastRow).toBe('below');
    const shown = () =>
      window.xterm((xterm) => {
        const addons = (xterm as unknown as WithAddons)._addonManager._addons;
        const all = addons.map(({ instance }) => instance);
        const { baseY, cursorY } = xterm.buffer.active;
        return {
          cursorY,
          imageWidth: all.find((each) => each.getImageAtBufferCell)?.getImageAtBufferCell(0, baseY)
            ?.width,
          progress: all.find((each) => each.progress)?.progress.value,
        };
      });
    const before = await shown();
    expect(before).toMatchObject({ imageWidth: 60, progress: 40 });
    await window.reload();
    await expect.poll(shown).toEqual(before);
  });
});
