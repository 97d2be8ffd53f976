/** Whatever one pane or request does, the echo in another must stay quick. */
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { compare, figure, inTurn, median, timed, type Result, type Row } from '../measure';
import { type Everpane, everpane, using } from '../peers';
import { storedPanes } from '../stored-panes';
import { withEcho } from './echo';

const SLOWEST_ECHO_MS = 100;
const FLOOD_MS = 2000;
const LINES = 1_000_000;

/** The slowest echo of keys that are typed for as long as `work` takes. */
export function echoDuring(peer: Everpane, what: string, work: () => Promise<unknown>) {
  return withEcho(peer, async (type): Promise<Result> => {
    let working = true;
    const times: number[] = [];
    const typing = (async () => {
      while (working) times.push(await type());
    })();
    const time = await timed(work).finally(() => (working = false));
    await typing;
    return {
      work: `echo in another pane, ms: ${what}`,
      figures: `${times.length} keys in ${figure(time)} ms, median ${figure(median(times))} ms`,
      value: Math.max(...times),
      limit: SLOWEST_ECHO_MS,
    };
  });
}

/** Gives the time that the pane then takes to close. */
async function flood(peer: Everpane, sequence: string) {
  const pane = await peer.open(`exec yes "$(printf '${sequence}')"`);
  await delay(FLOOD_MS);
  return timed(() => pane.close());
}

/** The output is counted by another process, so that reading it delays no key here. */
async function quietly({ command, env }: Everpane, ...args: string[]) {
  const script = ['-c', 'set -o pipefail; "$@" | wc -c', 'bash', command, ...args];
  await promisify(execFile)('bash', script, { env });
}

/** A pane works on a FUSE mount whose server is suspended, and others are asked to start there. */
async function deadMount(peer: Everpane, scratch: string): Promise<Result> {
  const [source, mount] = ['source-', 'mount-'].map((name) => mkdtempSync(join(scratch, name)));
  mkdirSync(join(source, 'work'));
  const cwd = join(mount, 'work');
  const options = ['-f', '--no-allow-other', '-o', 'attr_timeout=0,entry_timeout=0'];
  const server = spawn('bindfs', [...options, source, mount]);
  const exited = once(server, 'exit');
  try {
    while (!existsSync(cwd)) {
      if (server.exitCode !== null)
        throw new Error('The row "stalls" needs the right to mount FUSE.');
      await delay(20);
    }
    const pane = await peer.client.spawn({ program: 'cat', cwd });
    const result = await echoDuring(peer, 'a dead mount', async () => {
      server.kill('SIGSTOP');
      const calls = Promise.allSettled([
        pane.write(`\x1b]7;file://${cwd}\x07\n`),
        peer.cli('ls'),
        peer.cli('new', '--cwd', cwd, '--', 'true'),
        peer.cli('new', '--env', `PATH=${cwd}:${process.env.PATH}`, '--', 'true'),
      ]);
      await delay(FLOOD_MS);
      server.kill('SIGCONT');
      await calls;
    });
    await pane.close();
    return result;
  } finally {
    server.kill('SIGCONT');
    server.kill('SIGTERM');
    await exited;
  }
}

export const stalls: Row = async (scratch) => {
  if (spawnSync('bindfs', ['--version']).error) throw new Error('The row "stalls" needs bindfs.');
  const { home, id } = await storedPanes(scratch, 1, LINES);
  return using(everpane(scratch, LINES, home), async (peer) => [
    await echoDuring(peer, 'a million lines, read', () => quietly(peer, 'read', id, '--history')),
    await echoDuring(peer, 'a million lines, as ANSI', () => quietly(peer, 'read', id, '--ansi')),
    await echoDuring(peer, 'a million lines, revived', () => peer.cli('revive', id)),
    await echoDuring(peer, 'a flood of REP', () => flood(peer, 'x\\033[65535b')),
    await echoDuring(peer, 'a flood of RIS', () => flood(peer, '\\033c')),
    await deadMount(peer, scratch),
  ]);
};

export const close: Row = (scratch) =>
  using(everpane(scratch), async (peer) => {
    const floods = ['y', 'x\\033[65535b', '\\033c'].map((text) => () => flood(peer, text));
    const [yes, REP, RIS] = await inTurn(floods, 3);
    return [
      compare('closing a pane in a flood of REP', 'ms', { REP, yes }, 2, 3.5),
      compare('closing a pane in a flood of RIS', 'ms', { RIS, yes }, 2),
    ];
  });
