import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { canGoAway } from '../../../src/host/runtime/node-copy';
import { eventually } from '../../support/editor/eventually';
import type { World } from './cases';

/** Runs the `everpane` command as a terminal outside the editor would. */
function everpane({ extension }: World, args: string[], variables = {}) {
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, ...variables };
  const line = [`"${extension.exports.refreshCommand()}"`, ...args].join(' ');
  return spawnSync(line, { env, shell: true, encoding: 'utf8' });
}

/** What depends on the editor's runtime, which on a desktop is Electron that runs as Node. */
export const HOST_CASES: Record<string, (world: World) => Promise<void>> = {
  async "a copy of the editor's runtime runs, where the original can go away"({
    extension,
    client,
  }) {
    extension.exports.refreshCommand();
    const shim = readFileSync(join(client.home.bin, 'everpane'), 'utf8');
    const node = /exec '?(.*?)'? '?(?:\w:)?\//.exec(shim)![1]!;
    const inPlace = node.startsWith(dirname(process.execPath).replaceAll(sep, '/'));
    assert.equal(inPlace, !canGoAway(process.execPath, process.platform));
    const script = 'process.versions.electron ?? process.versions.node';
    const env = { ELECTRON_RUN_AS_NODE: '1', SystemRoot: process.env.SystemRoot };
    const version = execFileSync(node, ['-p', script], { env, encoding: 'utf8' }).trim();
    assert.equal(version, process.versions.electron ?? process.versions.node);
  },

  async 'the command reads its arguments, and says nothing of NODE_OPTIONS'(world) {
    const { status, stdout, stderr } = everpane(world, ['status', '--json'], {
      NODE_OPTIONS: '--no-such-option',
    });
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
    assert.equal(JSON.parse(stdout).pid, world.client.backend.pid);
  },

  async 'the keeper starts the next backend, and no pane is told to run Electron as Node'(world) {
    const script =
      'console.log("as node:", process.env.ELECTRON_RUN_AS_NODE); process.stdin.resume()';
    const id = everpane(world, ['new', '--', 'node', '-e', JSON.stringify(script)]).stdout.trim();
    const pane = world.client.pane(id);
    await pane.waitFor(/as node: undefined/);
    const { pid } = await pane.info();
    const before = world.client.backend.pid;
    process.kill(before, 'SIGKILL');
    await eventually(async () => assert.notEqual((await world.client.status()).pid, before));
    assert.deepEqual(await pane.info().then((info) => [info.state, info.pid]), ['running', pid]);
    await pane.close();
  },
};
