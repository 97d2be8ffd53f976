import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { refreshCommand } from 'everpane';
import { expect } from 'vitest';
import { DIST, type Instance, test } from '../../support/instance';
import { describeRelease, libraryIn, releaseDist } from '../../support/releases';

const BUILD = JSON.parse(readFileSync(join(DIST, 'build.json'), 'utf8'));

/** This build under another version. */
function relabelled({ scratch }: Instance, version: string) {
  const dist = join(scratch, version);
  cpSync(DIST, dist, { recursive: true, filter: (file) => !file.endsWith('.map') });
  writeFileSync(join(dist, 'build.json'), JSON.stringify({ ...BUILD, version, id: version }));
  return dist;
}

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text);
}

test('an older client never downgrades the command', ({ instance }) => {
  libraryIn(relabelled(instance, '900.0.0')).refreshCommand(instance.home);
  const command = refreshCommand(instance.home);
  expect(execFileSync(command, ['--version'], { encoding: 'utf8' })).toBe('900.0.0\n');
});

describeRelease('0.1.0', (version) => {
  test('the backend repairs a command that it has pointed at itself', async ({
    instance,
    client,
  }) => {
    const command = libraryIn(releaseDist(version)).refreshCommand(instance.home);
    await expect
      .poll(() => execFileSync(command, ['--version'], { encoding: 'utf8' }))
      .toBe(`${BUILD.version}\n`);
    expect(readdirSync(join(client.home.runtimes, BUILD.id))).toContain('keeper.js');
  });
});

test("cleaning keeps the builds in use, and the scripts of a pane's shell", ({ instance }) => {
  const { home } = instance;
  const record = { build: { id: '0.0.1' }, buildsInUse: ['0.0.2'] };
  write(join(home, 'run/backend-1.json'), JSON.stringify(record));
  for (const version of ['0.0.1', '0.0.2', '0.0.3'])
    libraryIn(relabelled(instance, version)).refreshCommand(home);
  refreshCommand(home);
  for (const id of ['0.0.1', '0.0.2', BUILD.id])
    expect(readdirSync(join(home, 'builds', id))).toContain('backend.js');
  expect(readdirSync(join(home, 'builds/0.0.3'))).toEqual(['shell']);
});

test("the command ignores the user's NODE_OPTIONS, and passes them on", async ({ instance }) => {
  const NODE_OPTIONS = '--require "/no such/file.js"';
  const { status, stdout, stderr } = spawnSync(
    refreshCommand(instance.home),
    ['new', '--', 'sh', '-c', 'env | grep NODE_OPTIONS'],
    { env: { ...instance.env, NODE_OPTIONS }, encoding: 'utf8' },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const pane = (await instance.connect()).pane(stdout.trim());
  await pane.wait();
  expect((await pane.history()).trim()).toBe(`NODE_OPTIONS=${NODE_OPTIONS}`);
});

test("the installed command keeps to the editor's EVERPANE_HOME", async ({ instance, client }) => {
  await client.spawn({ program: 'cat', name: 'from-the-editor' });
  const env = { ...instance.env, EVERPANE_HOME: undefined };
  const listing = execFileSync(refreshCommand(instance.home), ['ls'], { env, encoding: 'utf8' });
  expect(listing).toContain('from-the-editor');
});

test.for([
  ['/lib/ld-musl-x86_64.so.1', 'uses musl'],
  ['/usr/lib64/libc-2.17.so', 'has glibc 2.17'],
])('with %s, the refusal names the cause', async ([library, cause], { instance }) => {
  write(join(instance.scratch, 'proc/self/maps'), `7f00-7f10 r-xp 0 08:01 1 ${library}\n`);
  const env = { EVERPANE_SYSTEM_ROOT: instance.scratch };
  const { code, stderr } = await instance.cli(['new'], { env });
  expect(code).not.toBe(0);
  expect(stderr).toContain(`this system ${cause}`);
});

test("on musl the editor's own addon is used if it fits", ({ instance }) => {
  const { scratch } = instance;
  write(join(scratch, 'proc/self/maps'), '/lib/ld-musl-x86_64.so.1\n');
  const host = join(scratch, 'editor/out/bootstrap-fork.js');
  write(host, `require(${JSON.stringify(join(DIST, 'client.js'))}).refreshCommand()`);
  const activate = () =>
    spawnSync(process.execPath, [host], {
      env: { ...instance.env, EVERPANE_SYSTEM_ROOT: scratch },
    });
  const addon = join(scratch, 'editor/node_modules/node-pty/build/Release/pty.node');
  const prebuild = `prebuilds/${process.platform}-${process.arch}/pty.node`;
  const installed = join(instance.home, 'builds', BUILD.id, prebuild);

  write(addon, 'not an addon');
  expect(String(activate().stderr)).toContain('found none that fits');
  expect(existsSync(installed)).toBe(false);

  const theirs = Buffer.concat([readFileSync(join(DIST, prebuild)), Buffer.from('theirs')]);
  writeFileSync(addon, theirs);
  expect(activate().status).toBe(0);
  expect(readFileSync(installed).equals(theirs)).toBe(true);
});
