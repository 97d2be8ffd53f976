import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { refreshCommand } from 'everpane';
import { expect, vi } from 'vitest';
import { DIST, test } from '../../support/instance';
import { WINDOWS } from './programs';

test('a live backend that refuses connections is not replaced', async ({ instance }) => {
  // Without /proc, as on macOS, where a socket with a full backlog refuses.
  const env = { EVERPANE_WITHOUT_PROC: '1' };
  await instance.cli(['new', '--', process.execPath, '-v'], { env });
  const record = join(instance.home, 'run/backend-1.json');
  const endpoint = JSON.parse(readFileSync(record, 'utf8'));
  // Otherwise it would write its record again. Windows cannot suspend it, so there it may.
  if (!WINDOWS) process.kill(endpoint.backendPid, 'SIGSTOP');
  const refusing = `${endpoint.socket}-refusing`;
  writeFileSync(record, JSON.stringify({ ...endpoint, socket: refusing, keeperSocket: refusing }));
  const args = [join(DIST, 'keeper.js'), process.execPath, join(DIST, 'backend.js')];
  const rival = spawn(process.execPath, args, {
    env: { ...instance.env, ...env },
    stdio: 'ignore',
    timeout: 20_000,
  });
  const status = await once(rival, 'exit');
  if (!WINDOWS) process.kill(endpoint.backendPid, 'SIGCONT');
  expect(status).toEqual([0, null]);
  expect((await instance.connect()).backend.keeperPid).toBe(endpoint.pid);
});

test('a file is replaced although a scanner has it open for a moment', async ({
  instance,
  client,
}) => {
  const file = join(instance.home, 'settings.json');
  await client.configure({ history: { lines: 111, megabytes: 8 } });
  const scanner = await open(file);
  await Promise.all([
    client.configure({ history: { lines: 222, megabytes: 8 } }),
    delay(300).then(() => scanner.close()),
  ]);
  expect(JSON.parse(readFileSync(file, 'utf8')).history.lines).toBe(222);
});

test('an old runtime goes once the system lets go of it, and never by halves', async ({
  instance,
}) => {
  refreshCommand(instance.home);
  const old = join(instance.home, 'builds/old');
  const [executable, data] = [join(old, 'bin/everpane-runtime.exe'), join(old, 'a.dat')];
  mkdirSync(join(old, 'bin'), { recursive: true });
  copyFileSync(process.execPath, executable);
  writeFileSync(data, '');
  const user = spawn(WINDOWS ? executable : process.execPath, ['-e', 'process.stdin.resume()']);
  await once(user, 'spawn');
  refreshCommand(instance.home);
  expect([existsSync(executable), existsSync(data)]).toEqual([WINDOWS, WINDOWS]);
  user.stdin.end();
  await once(user, 'exit');
  await vi.waitFor(
    () => {
      refreshCommand(instance.home);
      expect(existsSync(old)).toBe(false);
    },
    { timeout: 10_000 },
  );
});
