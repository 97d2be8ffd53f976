import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findCodeServer } from '../../../scripts/tools/obtain';
import { root } from '../../../scripts/tools/programs';
import { Editor } from '../../support/editor';
import { CASES } from './cases';

const folder = mkdtempSync(join(tmpdir(), 'ep-'));
const suite = join(root, '.cache/api-suite.js');
const EVERPANE_TEST_RESULTS = join(folder, 'results.json');

async function inDesktop() {
  mkdirSync(join(folder, 'project'));
  await runTests({
    extensionDevelopmentPath: root,
    extensionTestsPath: suite,
    extensionTestsEnv: { EVERPANE_TEST_RESULTS, EVERPANE_HOME: join(folder, 'state') },
    launchArgs: [join(folder, 'project'), `--user-data-dir=${join(folder, 'data')}`],
  });
}

async function inCodeServer() {
  const editor = await Editor.start({ install: false, env: { EVERPANE_TEST_RESULTS } });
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

test.each(Object.keys(CASES))('%s', (name) => {
  expect(JSON.parse(readFileSync(EVERPANE_TEST_RESULTS, 'utf8'))[name]).toBeNull();
});
