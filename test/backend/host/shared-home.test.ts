import { chownSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { connect } from 'everpane';
import { expect } from 'vitest';
import { type Instance, test } from '../../support/instance';
import { untilGone } from '../../support/processes';

const MACHINE_ID = { 'etc/machine-id': 'a1\n' };

const container = (digit: string, machineId: string) => ({
  '.dockerenv': '',
  'etc/machine-id': machineId,
  'proc/self/mountinfo': `9 8 8:1 /docker/containers/${digit.repeat(64)}/hostname /etc/hostname rw\n`,
});

const toolbox = (name: string) => ({
  ...MACHINE_ID,
  'run/.toolboxenv': '',
  'run/.containerenv': `engine="podman"\nname="${name}"\n`,
});

/** A system that is made of these files, and whose user has the instance's home. */
function system(instance: Instance, name: string, files: Record<string, string>) {
  const root = join(instance.scratch, name);
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const env = { EVERPANE_HOME: undefined, XDG_STATE_HOME: undefined, EVERPANE_SYSTEM_ROOT: root };
  const cli = async (...args: string[]) => (await instance.cli(args, { env })).stdout;
  const home = async () => JSON.parse(await cli('doctor', '--json')).home;
  return {
    cli,
    home,
    names: async () => JSON.parse(await cli('ls', '--json')).map((pane) => pane.name),
    async stop() {
      const client = await connect({ home: await home(), start: false }).catch(() => undefined);
      await client?.shutdown({ force: true });
      if (client) await untilGone(client.backend.pid);
    },
  };
}

const onLinux = (skip) => skip(process.platform !== 'linux', 'needs Linux');

test.concurrent('a rebuilt container finds its history', async ({ instance, skip }) => {
  onLinux(skip);
  const before = system(instance, 'before', container('1', 'b1'));
  const after = system(instance, 'after', container('2', 'b2'));
  await before.cli('new', '--name', 'old', '--', 'cat');
  const home = await before.home();
  await before.stop();
  expect([await after.home(), await after.names()]).toEqual([home, ['old']]);
  await after.stop();
});

test.concurrent.for([
  ['two containers of one image', container('1', 'b1'), container('2', 'b1')],
  ['two containers of different images', container('1', 'b1'), container('2', 'b2')],
  ['a machine and its toolbox', MACHINE_ID, toolbox('fedora')],
] as const)('%s never share a backend', async ([, first, second], { instance, skip }) => {
  onLinux(skip);
  const [a, b] = [system(instance, 'a', first), system(instance, 'b', second)];
  try {
    await a.cli('new', '--name', 'a', '--', 'cat');
    await b.cli('new', '--name', 'b', '--', 'cat');
    expect([await a.names(), await b.names()]).toEqual([['a'], ['b']]);
    expect(await b.cli('doctor')).toContain(`EVERPANE_HOME=${await a.home()}`);
  } finally {
    await Promise.all([a.stop(), b.stop()]);
  }
});

test.concurrent("release 0.1's directory is used where it is", async ({ instance, skip }) => {
  onLinux(skip);
  // The start of the SHA-256 of "everpane:a1".
  const released = join(instance.scratch, '.local/state/everpane/384fa7bd');
  mkdirSync(released, { recursive: true, mode: 0o700 });
  const only = system(instance, 'only', toolbox('fedora'));
  await only.cli('new', '--', 'cat');
  await only.stop();
  expect(readdirSync(dirname(released))).toEqual([basename(released)]);
});

test.concurrent("a home in another account's folder is accepted", async ({ instance, skip }) => {
  skip(process.getuid?.() !== 0, 'needs root');
  const HOME = join(instance.scratch, 'cluster/me');
  mkdirSync(HOME, { recursive: true });
  chownSync(dirname(HOME), 4321, 4321);
  instance.home = join(HOME, 'state');
  const directory = async (env) =>
    JSON.parse((await instance.cli(['doctor', '--json'], { env })).stdout).findings[0].level;
  expect([await directory({ HOME }), await directory({})]).toEqual(['ok', 'problem']);
  expect(await instance.cli(['new', '--', 'true'], { env: { HOME } })).toMatchObject({ code: 0 });
  await instance.cli(['shutdown', '--force'], { env: { HOME } });
});
