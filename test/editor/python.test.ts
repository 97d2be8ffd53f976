/** Against the real Python extension. Its successor is in no registry, so `commands.test.ts` has a stand-in. */
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { obtainPythonExtension } from '../../scripts/tools/obtain';
import { Editor } from '../support/editor';

test('the environment that is selected in the Python extension is active in a new or revived pane', async ({
  skip,
}) => {
  const extension = obtainPythonExtension() ?? skip('The Python extension comes from conda-forge.');
  const editor = await Editor.start({
    settings: { 'python.languageServer': 'None', 'python.experiments.enabled': false },
  });
  onTestFinished(() => editor.stop());
  const extensions = editor.path('server/extensions');
  await editor.killServer();
  for (const name of readdirSync(extensions).filter((one) => /^ms-python|\.json$/.test(one)))
    rmSync(editor.path('server/extensions', name), { recursive: true });
  cpSync(extension, editor.path('server/extensions', basename(extension)), { recursive: true });
  const environment = editor.path('project/my env');
  execFileSync('python3', ['-m', 'venv', '--without-pip', environment]);
  await editor.startServer();
  const window = await editor.open();

  await window.api(async ({ extensions, workspace }, python) => {
    const { environments } = await extensions.getExtension('ms-python.python')!.activate();
    await environments.updateActiveEnvironmentPath(python, workspace.workspaceFolders![0]);
    await environments.resolveEnvironment(python);
  }, `${environment}/bin/python`);
  await window.newTerminal();
  expect(await window.text()).toMatch(/^[^$]*\(my env\) \$/);
  // This release also types its command into every new terminal, though not into a revived one.
  await window.waitFor(/source[^]*\n\(my env\) \$$/);
  process.kill(await editor.backend(async ({ backend }) => backend.pid), 'SIGTERM');
  await window.waitFor(/new shell.*\s+\(my env\) \$$/);
  expect(await window.ask('command -v python')).toBe(`${environment}/bin/python`);

  await window.set('python.terminal.activateEnvironment', false);
  await window.newTerminal();
  expect(await window.ask('echo "[$VIRTUAL_ENV]"')).toBe('[]');
});
