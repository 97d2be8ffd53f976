import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { downloadAndUnzipVSCode, runTests } from '@vscode/test-electron';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findCodeServer } from '../../../scripts/tools/obtain';
import { root } from '../../../scripts/tools/programs';
import { Editor } from '../../support/editor';
import { CASES } from './cases';
import { HOST_CASES } from './host-cases';

const folder = mkdtempSync(join(tmpdir(), 'ep-'));
const suite = join(root, '.cache/api-suite.js');
const EVERPANE_TEST_RESULTS = join(folder, 'results.json');

/**
 * On macOS, test-electron 2 names an executable that editors no longer have, and version 3 needs
 * Node 22 (https://github.com/microsoft/vscode-test/issues/349). The application itself has the name.
 */
async function desktopExecutable() {
  const guess = await downloadAndUnzipVSCode();
  if (process.platform !== 'darwin') return guess;
  const args = ['-c', 'Print CFBundleExecutable', join(dirname(guess), '../Info.plist')];
  const name = execFileSync('/usr/libexec/PlistBuddy', args, { encoding: 'utf8' }).trim();
  return join(dirname(guess), name);
}

async function inDesktop() {
  mkdirSync(join(folder, 'project'));
  await runTests({
    vscodeExecutablePath: await desktopExecutable(),
    extensionDevelopmentPath: root,
    extensionTestsPath: suite,
    extensionTestsEnv: { EVERPANE_TEST_RESULTS, EVERPANE_HOME: join(folder, 'state') },
    launchArgs: [join(folder, 'project'), `--user-data-dir=${join(folder, 'data')}`],
  });
}

async function inCodeServer() {
  // Newer editors take an extension's tests from the page's address only with this option.
  const env = { EVERPANE_TEST_RESULTS, VSCODE_OPTIONS: 'enable-smoke-test-driver' };
  const editor = await Editor.start({ install: false, env });
  try {
    const page = await editor.context.newPage();
    await page.exposeFunction('codeAutomationLog', () => {});
    const remote = (path: string) => `vscode-remote://127.0.0.1:${editor.port}${encodeURI(path)}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(root)],
      ['extensionTestsPath', remote(suite)],
    ]);
    const url = `${editor.url(editor.workspace)}&payload=${encodeURIComponent(payload)}`;
    const code = await new Promise((resolve, reject) => {
      page
        .exposeFunction('codeAutomationExit', resolve)
        .then(() => page.goto(url))
        .catch(reject);
    });
    expect(code).toBe(0);
  } finally {
    await editor.stop();
  }
}

beforeAll(async () => {
  buildSync({
    entryPoints: [join(__dirname, 'run.ts')],
    outfile: suite,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  // The desktop editor has to be downloaded, so it is used on request, or for want of code-server.
  const desktop = process.env.npm_lifecycle_event === 'test:desktop' || !findCodeServer();
  await (desktop ? inDesktop() : inCodeServer());
});

afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));

test.each(Object.keys({ ...CASES, ...HOST_CASES }))('%s', (name) => {
  expect(JSON.parse(readFileSync(EVERPANE_TEST_RESULTS, 'utf8'))[name]).toBeNull();
});
