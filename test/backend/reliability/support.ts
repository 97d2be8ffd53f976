import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client, Pane } from 'everpane';
import { expect, vi } from 'vitest';
import { type Instance, test } from '../../support/instance';
import { script } from '../../support/panes';
import { cutPower, untilGone } from '../../support/processes';

/** Stands in for `expect.poll`, which cannot tell concurrent tests apart. */
export function eventually(look: () => unknown) {
  const until = (check) => vi.waitFor(async () => check(expect(await look())), { timeout: 30_000 });
  return {
    toBe: (value: unknown) => until((found) => found.toBe(value)),
    toEqual: (value: unknown) => until((found) => found.toEqual(value)),
    toMatch: (pattern: RegExp) => until((found) => found.toMatch(pattern)),
  };
}

/**
 * Ends the backend and its keeper, and connects to the next. SIGKILL stands for a power cut, and takes
 * both at once. `between` runs while there is none.
 */
export async function restart(
  instance: Instance,
  client: Client,
  signal = 'SIGTERM',
  between = () => {},
) {
  const { pid, keeperPid } = client.backend;
  if (signal === 'SIGKILL') cutPower(client);
  else process.kill(pid, signal);
  await Promise.all([pid, keeperPid].map(untilGone));
  between();
  return instance.connect();
}

/** A pane that has run this script, and then waits. */
export async function printed(client: Client, source: string, options = {}) {
  const pane = await script(client, `${source}; echo END; exec cat`, options);
  await pane.waitFor(/^END$/);
  return pane;
}

export function filesIn(directory: string) {
  return (existsSync(directory) ? readdirSync(directory, { recursive: true }) : [])
    .map((name) => join(directory, String(name)))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** All that the files under a directory hold. A save may replace one meanwhile. */
export function contentOf(directory: string) {
  for (;;) {
    try {
      return filesIn(directory)
        .map((file) => readFileSync(file, 'utf8'))
        .join('\n');
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
  }
}

export function directoryOf(instance: Instance, pane: Pane) {
  return join(instance.home, 'panes', pane.id);
}

/**
 * The copy of the screen is the last of a terminal's files, and the description follows it. That copy
 * also holds the pane's command line, so give a text that is only in its output, such as `END\r`.
 */
export async function untilStored(instance: Instance, pane: Pane, text: string) {
  const directory = directoryOf(instance, pane);
  await eventually(() => readFileSync(join(directory, 'screen.copy'), 'utf8').includes(text)).toBe(
    true,
  );
  await eventually(() => existsSync(join(directory, 'pane.json'))).toBe(true);
}

export async function warningsOf(client: Client) {
  return (await client.status()).warnings.map(({ key }) => key);
}

export function succeeds(program: string, args: string[], options = {}) {
  return spawnSync(program, args, options).status === 0;
}

export function mustRun(program: string, ...args: string[]) {
  const { status, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
}

/** Declares a test that not every machine can run, or else one that is skipped with the reason. */
export function needing(what: string, available: boolean): typeof test.concurrent {
  if (available) return test.concurrent;
  return (name) => test(name, ({ skip }) => skip(`needs ${what}`));
}

export function canMount() {
  const directory = mkdtempSync(join(tmpdir(), 'ep-'));
  const mounted = succeeds('mount', ['-t', 'tmpfs', 'tmpfs', directory]);
  if (mounted) mustRun('umount', directory);
  rmdirSync(directory);
  return mounted;
}

/** Changes a running process's soft limit, such as `fsize`. */
export function limit(pid: number, resource: string, value: number | string) {
  mustRun('prlimit', `--pid=${pid}`, `--${resource}=${value}:`);
}

export const withPrlimit = needing('prlimit', succeeds('prlimit', ['--version']));

/** The pids of the keepers and backends that run from this state directory, also while they start. */
export function processesOf(home: string) {
  return spawnSync('ps', ['-Aww', '-o', 'pid=,args='], { encoding: 'utf8' })
    .stdout.split('\n')
    .filter((line) => line.includes(home))
    .map((line) => parseInt(line))
    .sort();
}
