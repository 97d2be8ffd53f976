import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type TestContext, vi } from 'vitest';

/** A FUSE mount whose server can be suspended, which makes every call on it hang. */
export async function fuseMount({
  skip,
  onTestFinished,
}: Pick<TestContext, 'skip' | 'onTestFinished'>) {
  skip(spawnSync('bindfs', ['--version']).status !== 0, 'needs bindfs');
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ep-')));
  const [source, path] = [join(scratch, 'source'), join(scratch, 'mount')];
  mkdirSync(join(source, 'work'), { recursive: true });
  mkdirSync(path);
  writeFileSync(join(source, 'ready'), '');
  const options = 'attr_timeout=0,entry_timeout=0';
  const server = spawn('bindfs', ['-f', '--no-allow-other', '-o', options, source, path]);
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGCONT');
    server.kill('SIGTERM');
    await exited;
    rmSync(scratch, { recursive: true });
  });
  await vi.waitUntil(() => server.exitCode !== null || existsSync(join(path, 'ready')), 20_000);
  skip(server.exitCode !== null, 'needs the right to mount FUSE');
  return { path, suspend: () => server.kill('SIGSTOP'), resume: () => server.kill('SIGCONT') };
}
