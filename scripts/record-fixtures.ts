/**
 * Records this version's wire protocol and stored files in test/fixtures/VERSION, which every later
 * release must accept. Run it once, after `npm run build`, for a release that changes either.
 */
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../src/client';
import { FrameKind, encodeFrame } from '../src/protocol/frames';
import { PROOF, type Step, play } from '../test/support/exchange';
import { control } from '../test/support/raw';
import { main, root } from './tools/programs';

/** Nothing of the machine that records may show: no variable of its own, and no directory. */
const env = { PATH: '/usr/bin:/bin' };
const cwd = '/';

function conversation(): Step[] {
  const pane = 'recorded';
  const frame = (kind: FrameKind, channel: number, body: string): Buffer =>
    encodeFrame(kind, channel, Buffer.from(body));
  const size = { cols: 40, rows: 10 };
  const program = 'read a; read b; echo "$a $b"; stty size; exit 3';
  const requests: [string, object, ...Buffer[]][] = [
    ['hello', { challenge: 'challenge' }],
    ['authenticate', { proof: PROOF }],
    ['configure', { history: { lines: 500, megabytes: 2 } }],
    ['status', {}],
    ['subscribe', {}],
    ['spawn', { program: 'sh', args: ['-c', program], env, cwd, name: pane, meta: { a: 1 } }],
    ['update', { pane, workspace: 'file:///project', meta: { a: null, b: [2] } }],
    ['resize', { pane, size: { cols: 50, rows: 12 } }],
    ['signal', { pane, signal: 'SIGCONT', target: 'process' }],
    ['notify', { pane, message: 'text' }],
    ['dismissAttention', { pane }],
    ['attach', { pane, channel: 1, size, mayLease: true, mayType: true, claim: true }],
    ['write', { pane }, frame(FrameKind.payload, 0, 'café\n')],
    [
      'wait',
      { pane },
      frame(FrameKind.notice, 1, '{"type":"update","looking":true}'),
      frame(FrameKind.ack, 1, '\0\0\0\x01'),
      frame(FrameKind.data, 1, 'typed\n'),
    ],
    ['list', {}],
    ['screen', { pane }],
    ['text', { pane, from: 0 }],
    ['write', { pane }, frame(FrameKind.payload, 0, 'too late')],
    ['clear', { pane }],
    ['revive', { pane, program: 'cat', env }],
    ['shutdown', {}],
    ['close', { pane }],
    ['info', { pane }],
    ['noSuchMethod', {}],
  ];
  return requests.map(([method, params, ...before], id) => {
    const sent = Buffer.concat([...before, control({ id, method, params })]);
    return { method, id, sent: sent.toString('latin1') };
  });
}

/** Leaves a lost pane, one lost in a full-screen program, and one that exited. */
async function live(client: Client): Promise<object[]> {
  await client.configure({ keepFinished: { days: 90, count: 100 } });
  const scripts = {
    build: String.raw`seq 1500; printf '\033[1;32mé漢\033[0m \033]8;;https://example.com\007link\033]8;;\007\n'
      printf '\033]2;a title\007\033]633;A\007$ \033]633;B\007make all\n\033]633;E;make  all\007\033]633;C\007END\n'; read _`,
    editor: String.raw`seq 40; printf '\033[?1049h\033[?1000h\033[5;5HEND\n'; read _`,
    failed: 'echo END; exit 3',
  };
  const expected = [];
  for (const [name, source] of Object.entries(scripts)) {
    const options = { name, cwd, baseEnv: env, meta: { place: name.length } };
    const pane = await client.spawn({ program: 'sh', args: ['-c', source], ...options });
    await pane.waitFor(/END$/);
    if (name === 'failed') await pane.wait();
    const { id, state, exitCode, title, commandLine, meta, cols, rows } = await pane.info();
    const info = { id, name, exitCode, title, commandLine, meta, cols, rows, cwd };
    expected.push({
      info: { ...info, state: state === 'running' ? 'lost' : state },
      history: await pane.history(),
    });
  }
  return expected;
}

main(async () => {
  const { connect }: typeof import('../src/client') = await import(join(root, 'dist/client.js'));
  const home = mkdtempSync(join(tmpdir(), 'ep-'));
  process.env.EVERPANE_SYSTEM_ROOT = home;
  const client = await connect({ home });
  const target = join(root, 'test/fixtures', client.backend.build.version);
  const save = (name: string, value: unknown): void =>
    writeFileSync(join(target, name), `${JSON.stringify(value, null, 2)}\n`);
  try {
    if (existsSync(target)) throw new Error(`${target} exists, and a recording is never replaced.`);
    mkdirSync(target, { recursive: true });
    save('exchange.json', await play(home, conversation()));
    save('panes.json', await live(client));
    await client.shutdown({ force: true });
    for (const name of ['panes', 'settings.json']) {
      cpSync(join(home, name), join(target, 'state', name), { recursive: true });
    }
  } finally {
    await client.shutdown({ force: true }).catch(() => {});
    rmSync(home, { recursive: true });
  }
});
