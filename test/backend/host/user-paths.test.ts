import { mkdirSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { directoryProblem, realDirectory, resolveProgram } from '../../../src/host/user-paths';
import { test } from '../../support/instance';
import { childrenOf, isAlive } from '../../support/processes';
import { fuseMount } from './dead-mount';

test('a directory of any name is found, and its name is never run', async ({ instance }) => {
  const odd = join(instance.scratch, `é 'a' "$(exit)" \\ \`exit\` *\n`);
  mkdirSync(odd);
  symlinkSync(odd, join(instance.scratch, 'link'));
  expect(await realDirectory(join(instance.scratch, 'link'))).toBe(odd);
  expect(await directoryProblem(odd)).toBeUndefined();
  expect(await directoryProblem(join(odd, 'a/b'))).toBe('there is no such directory');
  expect(await directoryProblem('/\0')).toBe('there is no such directory');
  expect(await directoryProblem(__filename)).toBe('it is not a directory');
  expect(await directoryProblem('work')).toBe('the path is not absolute');
});

test('a dead mount holds up neither other questions nor the thread pool', async ({
  skip,
  onTestFinished,
}) => {
  const mount = await fuseMount({ skip, onTestFinished });
  const work = join(mount.path, 'work');
  mount.suspend();
  let answered = 0;
  const stuck = Array.from({ length: 8 }, (_, n) =>
    directoryProblem(join(work, String(n))).finally(() => answered++),
  );
  expect(await realDirectory('/usr/')).toBe('/usr');
  await readFile(__filename);
  expect(answered).toBe(0);

  const env = { PATH: `${work}:/bin` };
  expect(await resolveProgram({ program: 'sh', cwd: '/', env })).toBe('/bin/sh');
  await expect(resolveProgram({ program: 'zssh', cwd: '/', env })).rejects.toThrow(
    `${work}/zssh does not answer`,
  );
  for (const problem of await Promise.all(stuck)) expect(problem).toMatch(/does not answer/);
  mount.resume();
  expect(await directoryProblem(work)).toBeUndefined();
});

test('a helper that is stuck is given up, and none is left behind', async () => {
  await directoryProblem('/');
  const helpers = () => childrenOf(process.pid).filter(isAlive);
  const [helper, ...others] = helpers();
  for (const pid of [helper!, ...others]) process.kill(pid, 'SIGSTOP');
  const lookup = { program: 'sh', cwd: '/', env: { PATH: '/bin' } };
  await expect(resolveProgram(lookup)).rejects.toThrow('/bin/sh does not answer');
  await vi.waitFor(() => expect(helpers()).toEqual([]), 20_000);
  await expect.poll(() => resolveProgram(lookup)).toBe('sh');
});
