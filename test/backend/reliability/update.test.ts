import { cpSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST, test } from '../../support/instance';
import { plainShell, recordEvents } from '../../support/panes';
import { untilGone } from '../../support/processes';
import { mustRun } from './support';

const ROOT = join(DIST, '..');

/** Builds the project again from its source, as a later release. */
function buildRelease(directory: string, version: string) {
  for (const name of ['src', 'shell', 'scripts', 'tsconfig.json']) {
    cpSync(join(ROOT, name), join(directory, name), { recursive: true });
  }
  symlinkSync(join(ROOT, 'node_modules'), join(directory, 'node_modules'));
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  writeFileSync(join(directory, 'package.json'), JSON.stringify({ ...manifest, version }));
  mustRun(join(ROOT, 'node_modules/.bin/tsx'), join(directory, 'scripts/build.ts'));
  return join(directory, 'dist');
}

function libraryIn(dist: string): typeof import('everpane') {
  return createRequire(__filename)(join(dist, 'client.js'));
}

test('an update keeps every shell, and the old backend goes once they have ended', async ({
  instance,
}) => {
  const { home, scratch } = instance;
  const oldFolder = join(scratch, 'old');
  cpSync(DIST, oldFolder, { recursive: true });
  const oldWindow = await libraryIn(oldFolder).connect({ home });
  const { pid: oldBackend, build: oldBuild } = oldWindow.backend;
  const { id } = await plainShell(oldWindow, { name: 'work' });
  const { pid: shell } = await oldWindow.pane(id).info();

  const dist = buildRelease(join(scratch, 'new'), '900.0.0');
  rmSync(oldFolder, { recursive: true });
  const fromOldWindow = await oldWindow.spawn({ program: 'bash', env: { HOME: scratch } });
  await fromOldWindow.waitFor(/[$#]/);
  await fromOldWindow.close();
  oldWindow.disconnect();

  const library = libraryIn(dist);
  library.refreshCommand(home);
  const client = await library.connect({ home });
  expect(client.backend.pid).toBe(oldBackend);
  const pane = client.pane(id);
  expect(await pane.info()).toMatchObject({ state: 'running', pid: shell });
  await pane.write('echo "now $(everpane --version)"\n');
  await pane.waitFor(/^now 900\.0\.0$/);
  const fresh = await client.spawn({ program: 'echo', args: ['fresh'] });
  expect(await fresh.wait()).toEqual({ exitCode: 0, signal: null });
  expect(readdirSync(client.home.runtimes)).toContain(oldBuild.id);
  expect((await library.diagnose({ home })).findings).toContainEqual(
    expect.objectContaining({ subject: 'version', level: 'warning', needsRestart: true }),
  );

  const { next } = await recordEvents(client);
  await pane.write('exit 5\n');
  expect(await next('stopping')).toMatchObject({ reason: 'replaced' });
  await untilGone(oldBackend);
  const after = await library.connect({ home });
  expect(after.backend.build.version).toBe('900.0.0');
  expect(await after.pane(id).info()).toMatchObject({ name: 'work', exitCode: 5 });
  expect(await after.pane(id).history()).toContain('now 900.0.0');
  expect(readdirSync(client.home.runtimes)).toEqual([after.backend.build.id]);

  // An older client uses a newer backend, and never replaces it.
  expect((await instance.connect()).backend.pid).toBe(after.backend.pid);
  await after.shutdown();
  const idle = await instance.connect();
  expect(idle.backend.build).toEqual(oldBuild);
  expect((await library.connect({ home })).backend.build.version).toBe('900.0.0');
  await idle.closed;
});
