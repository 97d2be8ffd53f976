import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { EXECUTABLE, copyNode } from '../../../src/host/runtime/node-copy';
import { DIST, test } from '../../support/instance';
import { plainShell } from '../../support/panes';
import { childrenOf } from '../../support/processes';
import { crash } from '../keeper/support';

test("panes, the command and the next backend outlive the editor's runtime", async ({
  instance,
  onTestFinished,
}) => {
  const server = join(instance.scratch, 'Stable-0f1e2d');
  mkdirSync(server);
  copyNode(realpathSync(process.execPath), server);
  renameSync(join(server, EXECUTABLE), join(server, 'bin/node'));
  const activate = `require(${JSON.stringify(join(DIST, 'client.js'))}).connect().then(() => console.log())`;
  const editor = spawn(join(server, 'bin/node'), ['-e', activate], { env: instance.env });
  onTestFinished(() => void editor.kill());
  await once(editor.stdout, 'data');

  const client = await instance.connect({ start: false });
  const before = await plainShell(client);
  const { pid } = await before.info();
  // An editor that ends its process tree finds nothing there, and nor does a search for its folder.
  await expect.poll(() => childrenOf(editor.pid!)).toEqual([]);
  const pids = `${client.backend.pid},${client.backend.keeperPid}`;
  expect(String(execFileSync('ps', ['-ww', '-o', 'args=', '-p', pids]))).not.toContain('0f1e2d');
  expect(readFileSync(join(client.home.bin, 'everpane'), 'utf8')).not.toContain('0f1e2d');
  editor.kill();
  rmSync(server, { recursive: true });

  const after = await plainShell(client, { name: 'opened-later' });
  const next = await crash(instance, client);
  expect(await next.pane(before.id).info()).toMatchObject({ state: 'running', pid });
  await next.pane(after.id).write('everpane ls\n');
  await next.pane(after.id).waitFor(/opened-later/);
});
