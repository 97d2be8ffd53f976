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
  const workspace = 'file:///project';
  const frame = (kind: FrameKind, channel: number, body: string): Buffer =>
    encodeFrame(kind, channel, Buffer.from(body));
  const size = { cols: 40, rows: 10 };
  const older = { version: '0.0.0', id: '0.0.0-older', builtAt: 1 };
  const mark = (text: string): string => String.raw`printf '\033]633;${text}\007'`;
  const program = [
    ...['read a', 'read b', mark('E;report'), mark('C')],
    ...['echo "$a $b"', 'stty size', mark('D;0'), 'exit 3'],
  ].join('; ');
  const requests: [string, object, ...Buffer[]][] = [
    ['hello', { challenge: 'challenge' }],
    ['authenticate', { proof: PROOF, reconnects: true }],
    ['offerUpdate', { build: older, command: { program: 'false', args: [] } }],
    ['configure', { history: { lines: 500, megabytes: 2 } }],
    ['changeSettings', { history: { lines: 400 }, keepCleared: true }],
    ['status', {}],
    ['subscribe', {}],
    ['spawn', { program: 'sh', args: ['-c', program], env, cwd, name: pane, meta: { a: 1 } }],
    ['update', { pane, workspace, meta: { a: null, b: [2] } }],
    ['update', { pane, activity: 'working', resume: 'report --again' }],
    ['spawn', { program: 'false', env, cwd, name: pane, workspace, ensure: true }],
    ['waitForQuiet', { pane, quietMs: 1 }],
    ['resize', { pane, size: { cols: 50, rows: 12 } }],
    ['signal', { pane, signal: 'SIGCONT', target: 'process' }],
    ['notify', { pane, message: 'text' }],
    ['dismissAttention', { pane }],
    ['attach', { pane, channel: 1, size, mayLease: true, mayType: true, claim: true }],
    ['sessionVariables', { pane }],
    ['write', { pane, id: { stream: 'a', number: 1 } }, frame(FrameKind.payload, 0, 'caf')],
    ['send', { pane, keys: ['Enter'] }, frame(FrameKind.payload, 0, 'é')],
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
    ['text', { pane, from: 0, to: 3, all: true, containing: 'TYPED' }],
    ['commands', { pane }],
    ['commandOutput', { pane, index: -1 }],
    ['write', { pane }, frame(FrameKind.payload, 0, 'too late')],
    ['clear', { pane }],
    ['revive', { pane, program: 'cat', env }],
    ['restart', { pane, env }],
    ['shutdown', {}],
    ['close', { pane, reopenable: true }],
    ['reopen', { workspace }],
    ['close', { pane }],
    ['info', { pane }],
    ['noSuchMethod', {}],
  ];
  return requests.map(([method, params, ...before], id) => {
    const sent = Buffer.concat([...before, control({ id, method, params })]);
    return { method, id, sent: sent.toString('latin1') };
  });
}

/** Leaves a lost pane, one lost in a full-screen program, one that exited, and one that was cleared. */
async function live(client: Client): Promise<object[]> {
  await client.configure({ keepFinished: { days: 90, count: 100 } });
  const scripts = {
    build: String.raw`seq 1500; printf '\033[1;32mé漢\033[0m \033]8;;https://example.com\007link\033]8;;\007\n'
      printf '\033]2;a title\007\033]633;A\007$ \033]633;B\007make all\n\033]633;E;make  all\007\033]633;C\007END\n'; read _`,
    editor: String.raw`seq 40; printf '\033[?1049h\033[?1000h\033[5;5HEND\n'; read _`,
    failed: 'echo END; exit 3',
    cleared: String.raw`printf '\033]633;E;seq 50\007\033]633;C\007'; seq 50
      printf '\033]633;D;4\007\033[H\033[2J\033[3JEND\n'; read _`,
  };
  const expected = [];
  for (const [name, source] of Object.entries(scripts)) {
    const options = { name, cwd, baseEnv: env, meta: { place: name.length } };
    const pane = await client.spawn({ program: 'sh', args: ['-c', source], ...options });
    await pane.waitFor(/END$/);
    if (name === 'failed') await pane.wait();
    if (name === 'cleared') await pane.update({ resume: 'agent --continue' });
    const { id, state, exitCode, title, commandLine, resume, meta, cols, rows } = await pane.info();
    const info = { id, name, exitCode, title, commandLine, resume, meta, cols, rows, cwd };
    expected.push({
      info: { ...info, state: state === 'running' ? 'lost' : state },
      history: await pane.history(),
      wholeHistory: await pane.history({ all: true }),
      commands: await pane.commands(),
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
