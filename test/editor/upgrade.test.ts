import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { version as ourVersion } from '../../package.json';
import { pack } from '../../scripts/tools/vsix';
import { Editor, VSIX } from '../support/editor';
import { describeEachRelease, releaseFolder } from '../support/releases';

const COUNTER = 'i=0; while sleep 0.2; do echo "tick $((i += 1))"; done';

describeEachRelease((version) => {
  test('installing this build over it, and reloading, keeps the same shells in the same tabs', async () => {
    const editor = await Editor.start({ install: false });
    onTestFinished(() => editor.stop());
    await pack(releaseFolder(version), editor.path('release.vsix'));
    editor.install(editor.path('release.vsix'));
    const window = await editor.open();
    const installed = () =>
      window.api(
        (vscode) => vscode.extensions.getExtension('everpane.everpane')!.packageJSON.version,
      );
    expect(await installed()).toBe(version);

    // A client of this build would take the place of a backend that has no running pane.
    await window.command('everpane.newTerminal', { name: 'counter' });
    await window.waitFor(/^\$$/);
    await window.run(COUNTER);
    await window.newTerminal('everpane.split');
    await window.command('everpane.rename', undefined, 'beside');
    const editing = await window.newTerminal('everpane.newTerminal', { name: 'editing' });
    await window.run('vim -u NONE -c startinsert notes.txt');
    await window.waitFor('notes.txt');
    await window.type('unsaved');
    await window.waitFor('unsaved');
    const tabs = ['┌ counter', '└ beside', 'editing'];
    await expect.poll(() => window.tabLabels()).toEqual(tabs);
    const shells = async () => (await editor.panes()).map(({ id, pid }) => ({ id, pid }));
    const before = await shells();

    editor.install(VSIX);
    await window.reload();
    expect(await installed()).toBe(ourVersion);
    // The editor deletes the old version's folder at a time of its choosing.
    rmSync(editor.path(`server/extensions/everpane.everpane-${version}`), { recursive: true });

    await window.waitFor('unsaved');
    await expect.poll(() => window.tabLabels()).toEqual(tabs);
    expect(await shells()).toEqual(before);
    await window.show(editing.id);
    await window.type(' and more');
    await window.press('Escape');
    await window.run(':wq');
    await expect.poll(() => editor.read('project/notes.txt')).toBe('unsaved and more\n');
    const ticks = (await editor.cli('read', 'counter', '--history')).match(/^tick \d+$/gm)!;
    expect(ticks).toEqual(ticks.map((_, index) => `tick ${index + 1}`));

    await window.newTerminal();
    expect(await window.ask('everpane --version')).toContain(ourVersion);
    await window.command('everpane.openHistory', 'counter');
    await expect
      .poll(() => window.api((vscode) => vscode.window.activeTextEditor?.document.getText()))
      .toContain('tick 1\n');
    expect(await window.page.locator('.notifications-toasts .codicon-error').count()).toBe(0);
  });
});
