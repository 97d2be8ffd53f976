import { readFileSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { variantBuild } from '../../support/builds';
import { test } from '../../support/instance';

test('the command keeps its compiled code, and replaces what a power cut has torn', async ({
  instance,
}) => {
  const dist = variantBuild(instance, '9.0.0');
  const folder = join(dist, 'code-cache');
  rmSync(folder, { recursive: true, force: true });
  const status = async () =>
    expect(await instance.cli(['status'], { dist })).toEqual({
      code: 0,
      stdout: 'No backend is running.\n',
      stderr: '',
    });
  await Promise.all([status(), status(), instance.cli(['statsu'], { dist })]);
  const [name, ...others] = readdirSync(folder);
  expect(others).toEqual([]);
  const file = join(folder, name);

  // An old cache that V8 refused would be written again.
  utimesSync(file, 1, 1);
  await status();
  expect(statSync(file).mtimeMs).toBe(1000);

  writeFileSync(file, readFileSync(file).fill(0, 4096));
  utimesSync(file, 1, 1);
  await status();
  expect(statSync(file).mtimeMs).toBeGreaterThan(1000);

  // The folder grows, and may be another user's, so the build's copy does without it.
  await instance.cli(['ls'], { dist });
  expect(readdirSync(join(instance.home, 'builds/9.0.0-variant'))).not.toContain('code-cache');
});
