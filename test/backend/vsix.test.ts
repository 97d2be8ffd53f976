import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readZip } from '@vscode/vsce/out/zip';
import { expect, onTestFinished, test } from 'vitest';
import { packForRegistries } from '../../scripts/tools/vsix';

const REPOSITORY = 'https://github.com/OWNER/NAME';

test("a package for the registries names its repository, and its README's links lead there", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ep-vsix-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await packForRegistries(`${REPOSITORY}.git`, join(folder, 'test.vsix'));
  const files: Map<string, Buffer> = await readZip(join(folder, 'test.vsix'), () => true);

  expect(JSON.parse(String(files.get('extension/package.json')))).toMatchObject({
    repository: { url: `${REPOSITORY}.git` },
    bugs: { url: `${REPOSITORY}/issues` },
  });
  for (const name of ['license.txt', 'changelog.md', 'media/icon.png', 'dist/extension.js'])
    expect([...files.keys()]).toContain(`extension/${name}`);

  const commit = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).trim();
  const readme = String(files.get('extension/readme.md'));
  const links = [...readme.matchAll(/\]\(([^)#]+)/g)].map(([, link]) => link!);
  expect(links).toContain(`${REPOSITORY}/raw/${commit}/media/screenshot.png`);
  for (const link of links) {
    expect(link).toMatch(/^https:/);
    if (link.startsWith(REPOSITORY))
      expect(existsSync(link.split(`${commit}/`)[1]!), link).toBe(true);
  }
});

test('an address from which no link can be made is refused', async () => {
  await expect(packForRegistries('everpane', 'unused.vsix')).rejects.toThrow('EVERPANE_REPOSITORY');
});
