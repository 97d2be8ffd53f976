/** The three things that are measured, behind one interface. Each has its own private server. */
import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect, refreshCommand } from '../dist/client.js';
import { proportionalMb } from './measure';
import { Outer, SIZE } from './outer';

export const HISTORY_LINES = 10_000;
const exec = promisify(execFile);

export interface PeerPane {
  attach(): Outer;
  /** Returns once the text is on the pane's screen. */
  shows(text: string): Promise<unknown>;
  close(): Promise<unknown>;
}

export interface Peer {
  /** The processes that hold the panes. */
  pids: Record<string, number>;
  open(script: string): Promise<PeerPane>;
  /** What a user would run to print the lines of the only pane that hold `text`. */
  search(text: string): Promise<string>;
  stop(): Promise<unknown>;
}

export const memoryOf = (peer: Peer) => proportionalMb(Object.values(peer.pids));

export type Everpane = Awaited<ReturnType<typeof everpane>>;

export async function everpane(
  scratch: string,
  lines = HISTORY_LINES,
  home = mkdtempSync(join(scratch, 'everpane-')),
) {
  const env = { ...process.env, EVERPANE_HOME: home, EVERPANE_PANE: '' };
  const client = await connect({ home, reconnect: true });
  const { pid, keeperPid } = client.backend;
  const command = refreshCommand(home);
  const cli = async (...args: string[]) =>
    (await exec(command, args, { env, maxBuffer: Infinity })).stdout;
  return {
    pids: { backend: pid, keeper: keeperPid! },
    client,
    home,
    env,
    command,
    cli,
    async open(script: string) {
      const history = { lines };
      const pane = await client.spawn({ program: 'sh', args: ['-c', script], size: SIZE, history });
      return {
        pane,
        attach: () => new Outer([command, 'attach', pane.id], env),
        shows: (text: string) => until(async () => (await pane.screen()).includes(text)),
        close: () => pane.close(),
      };
    },
    search: (text: string) => cli('search', text),
    stop: async () => {
      await client.shutdown({ force: true });
    },
  };
}

export async function tmux(scratch: string, lines = HISTORY_LINES): Promise<Peer> {
  const directory = mkdtempSync(join(scratch, 'tmux-'));
  const config = join(directory, 'config');
  // Without the status line, a pane gets the whole terminal, as it does in Everpane.
  writeFileSync(
    config,
    `set -g history-limit ${lines}\nset -g status off\nset -s exit-empty off\n`,
  );
  const flags = ['-u', '-S', join(directory, 'socket'), '-f', config];
  const env = { ...process.env, TMUX: '', LC_ALL: 'C.UTF-8' };
  const run = async (...args: string[]) =>
    (await exec('tmux', [...flags, ...args], { env })).stdout;
  return {
    pids: { server: Number(await run('start-server', ';', 'display', '-p', '#{pid}')) },
    async open(script) {
      const size = ['-x', `${SIZE.cols}`, '-y', `${SIZE.rows}`];
      const id = (await run('new', '-dPF', '#{session_id}', ...size, 'sh', '-c', script)).trim();
      return {
        attach: () => new Outer(['tmux', ...flags, 'attach', '-t', id], env),
        shows: (text) => until(async () => (await run('capturep', '-p', '-t', id)).includes(text)),
        close: () => run('kill-session', '-t', id),
      };
    },
    async search(text) {
      const script = 'text=$1; shift; tmux "$@" capture-pane -p -J -S - | grep -iF -- "$text"';
      return (await exec('sh', ['-c', script, 'sh', text, ...flags], { env })).stdout;
    },
    stop: () => run('kill-server'),
  };
}

/** No multiplexer at all: the program starts when it is attached, right on the outer PTY. */
export const bare: Pick<Peer, 'open'> = {
  open: async (script) => ({
    attach: () => new Outer(['sh', '-c', script], process.env),
    shows: async () => {},
    close: async () => {},
  }),
};

/** tmux tells of no change to a screen, so both peers are polled alike. Nothing timed uses this. */
async function until(test: () => Promise<boolean>) {
  while (!(await test())) await delay(50);
}

/** Runs `work` with a peer, and stops the peer whatever happens. */
export async function using<P extends Peer, T>(
  starting: Promise<P>,
  work: (peer: P) => Promise<T>,
) {
  const peer = await starting;
  try {
    return await work(peer);
  } finally {
    await peer.stop();
  }
}

/** Runs `work` with both servers up, so that their runs can take turns. */
export function withPeers<T>(
  scratch: string,
  work: (ours: Everpane, theirs: Peer) => Promise<T>,
  lines?: number,
) {
  return using(everpane(scratch, lines), (ours) =>
    using(tmux(scratch, lines), (theirs) => work(ours, theirs)),
  );
}

/** Runs `work` on a pane that has a client attached, once the script has begun. */
export async function attached<T>(
  peer: Pick<Peer, 'open'>,
  script: string,
  work: (outer: Outer) => Promise<T>,
) {
  const pane = await peer.open(`stty -echo; printf READY; ${script}`);
  const outer = pane.attach();
  try {
    await outer.time('', 'READY');
    // A client's start-up goes on for a moment after its first paint.
    await delay(200);
    return await work(outer);
  } finally {
    await outer.close();
    await pane.close();
  }
}

/** Opens a pane that has printed a file and then sits idle. */
export async function filled<P extends PeerPane>(
  peer: { open(script: string): Promise<P> },
  file: string,
) {
  const pane = await peer.open(`cat '${file}'; printf FILLED; read line`);
  await pane.shows('FILLED');
  return pane;
}
