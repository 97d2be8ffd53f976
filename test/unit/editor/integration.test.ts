import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { integrate } from '../../../src/extension/shell/integration';

const scripts = mkdtempSync(join(tmpdir(), "everpane it's-"));
for (const name of ['shellIntegration.ps1', 'shellIntegration-bash.sh'])
  writeFileSync(join(scripts, name), '');
afterAll(() => rmSync(scripts, { recursive: true }));

const start = (shell: string, ...args: string[]) =>
  integrate({ shell, args, env: {}, scripts, zshFolder: join(scripts, 'zsh'), pathPrefix: '' });

test('PowerShell keeps its arguments, and loads the script from a path with a quote in it', () => {
  const script = join(scripts, 'shellIntegration.ps1').replace("'", "''");
  expect(start('PowerShell', '-NoLogo')?.args).toEqual([
    '-NoLogo',
    '-noexit',
    '-command',
    `try { . '${script}' } catch {}`,
  ]);
});

test('Git Bash, which is a login shell, leaves the logging in to the script', () => {
  expect(start('bash', '--login', '-i')).toMatchObject({
    args: ['--init-file', join(scripts, 'shellIntegration-bash.sh')],
    env: { VSCODE_SHELL_LOGIN: '1', VSCODE_INJECTION: '1' },
  });
});

test('cmd has no script, which is no fault', () => {
  expect(start('cmd', '/k', 'chcp 65001')).toBeUndefined();
});

test('a missing script, or an argument that the script would lose, is named', () => {
  expect(() => start('fish')).toThrow('shellIntegration.fish');
  expect(() => start('bash', '--rcfile', 'mine')).toThrow('--rcfile');
});
