import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST, test } from '../../support/instance';

const ID = { uid: 54321, gid: 54321 };

test('a user id with no passwd entry gets a shell', ({ instance, skip }) => {
  skip(process.getuid?.() !== 0, 'needs root');
  skip(spawnSync(process.execPath, ['-v'], ID).status !== 0, 'needs a Node that any user can run');
  const [dist, cwd] = [join(instance.scratch, 'dist'), join(instance.scratch, 'home')];
  cpSync(DIST, dist, { recursive: true, filter: (file) => !file.endsWith('.map') });
  chmodSync(instance.scratch, 0o755);
  mkdirSync(cwd);
  chownSync(cwd, ID.uid, ID.gid);
  const cli = (variables: object, ...args: string[]) => {
    const env = { PATH: '/usr/bin:/bin', EVERPANE_SYSTEM_ROOT: '/nonexistent', ...variables };
    const options = { ...ID, env, cwd, encoding: 'utf8' } as const;
    return spawnSync(process.execPath, [join(dist, 'cli.js'), ...args], options);
  };

  expect(cli({}, 'new').stderr).toContain('This user has no home directory');
  const state = { EVERPANE_HOME: join(cwd, 'state') };
  try {
    expect(cli(state, 'new')).toMatchObject({ status: 0, stderr: '' });
    const panes = JSON.parse(cli(state, 'ls', '--json').stdout);
    expect(panes).toMatchObject([{ state: 'running' }]);
    expect(cli(state, 'doctor').stdout).not.toMatch(/^(problem|warning)/m);
  } finally {
    cli(state, 'shutdown', '--force');
  }
});
