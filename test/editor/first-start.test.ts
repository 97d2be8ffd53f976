import { chmodSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { type Editor, type EditorWindow, withEditor } from '../support/editor';

let editor: Editor;
let window: EditorWindow;
let installed: Record<string, string> = {};

withEditor({}, (...ready) => ([editor, window] = ready));

afterAll(() => editor.write(installed));

test('a first start on a slow runtime, in an editor that lacks APIs, blocks nobody and gives a terminal', async () => {
  // It stands for Electron under a virus scanner: it is as large, and its trial lasts until `scanned` exists.
  const node = await window.api(() => process.execPath);
  const runtime = editor.path('fork/bin/code');
  editor.write({
    'fork/bin/code': `#!/bin/sh
      [ "$1" = -p ] && exit
      [ "$1 $2" = '-e 0' ] && until [ -e '${editor.path('scanned')}' ]; do /bin/sleep 0.1; done
      exec '${node}' "$@"\n`,
  });
  truncateSync(runtime, 200 * 2 ** 20);
  chmodSync(runtime, 0o755);
  const folder = readdirSync(editor.path('server/extensions')).find((name) =>
    /^everpane\.everpane-/.test(name),
  );
  const bundle = `server/extensions/${folder}/dist/extension.js`;
  installed = { [bundle]: editor.read(bundle) };
  const fork = `{
    process.execPath = ${JSON.stringify(runtime)};
    const { lm, window } = require('vscode');
    delete lm.registerMcpServerDefinitionProvider;
    window.createTreeView = () => { throw new Error('This editor has no trees.'); };
  }`;
  editor.write({ [bundle]: installed[bundle]!.replace(/^#!.*/, fork) });
  await expect.poll(() => editor.panes()).toEqual([]);
  // A window that has just opened may still be writing to the state directory.
  await editor.killServer();
  await editor.cli('shutdown');
  rmSync(editor.path('state'), { recursive: true });

  await editor.startServer();
  await window.load();
  const opened = window.command('everpane.newTerminal');
  await expect
    .poll(() => window.notifications())
    .toEqual(
      expect.arrayContaining([
        expect.stringContaining("copying the editor's runtime"),
        expect.stringMatching(/without the Panes view.*This editor has no trees/),
      ]),
    );
  await window.screenshot('first-start');
  expect(await window.api(() => 'The host answers meanwhile')).toMatch(/answers/);

  editor.write({ scanned: '' });
  await opened;
  await window.waitFor(/^\$$/m);
  expect(await window.ask('grep -c everpane-runtime "$(command -v everpane)"')).toBe('1');
  await expect.poll(async () => String(await window.notifications())).not.toMatch(/copying|MCP/);
});
