/**
 * Records what this version's keeper answers to every request, in test/fixtures/VERSION/keeper.json.
 * Every later keeper must answer the same. Run it once, after `scripts/record-fixtures.ts`.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROOF } from '../test/support/exchange';
import {
  BACKEND,
  KeeperExchange,
  type KeeperStep,
  SECRET,
  SOCKET_PATH,
  frame,
} from '../test/support/keeper-exchange';
import { main, root } from './tools/programs';

/** A step's name, what is done, and how many messages the keeper sends in return. */
type Plan = [name: string, action: Partial<KeeperStep>, messages: number];

function conversation(): Plan[] {
  let id = 0;
  const ask = (type: string, fields = {}, data = '') => ({
    sent: frame({ type, id: ++id, ...fields }, data),
  });
  const size = { cols: 40, rows: 10, width: 400, height: 200 };
  const script = 'stty raw -echo; printf "$(stty size) $(umask) $PWD $WORD"; exec cat';
  const env = { PATH: '/usr/bin:/bin', WORD: 'café' };
  const launch = { program: '/bin/sh', args: ['-c', script], cwd: '/', env, size, umask: 0o27 };
  const named = (NAME: string) => ({ ...BACKEND, env: { NAME } });
  const greet = {
    event: 'client connects',
    sentToSocket: frame({ type: 'hello', challenge: 'challenge' }),
  } as const;
  const demand = (type: string, command?: object) => ({
    sentToSocket: frame({ type, proof: PROOF, command }),
  });
  const run = 7;
  const put = Object.entries({ kept: 3, dropped: 2 });
  return [
    ['the first backend starts', {}, 2],
    ['healthy', ask('healthy'), 1],
    ['store', ask('store', { put }, '\0\xff\x80no'), 1],
    ['a request without an id', { sent: frame({ type: 'store', drop: ['dropped'] }) }, 0],
    ['spawn, with a record', ask('spawn', { run, ...launch, put: [['pane', 3]] }, 'old'), 4],
    [
      'write, with a record',
      ask('write', { run, key: 'a', put: [['pane', 3]] }, 'newtyped\xe9'),
      2,
    ],
    ['the outcome of a write', ask('writeOutcome', { key: 'a' }), 1],
    ['foreground', ask('foreground', { run }), 1],
    ['resize', ask('resize', { run, size: { ...size, cols: 50 } }), 2],
    ['no credit', ask('credit', { run, offset: 0 }), 1],
    ['write without credit', ask('write', { run, key: 'b' }, 'held'), 1],
    ['credit', ask('credit', { run, offset: 1000 }), 2],
    ['drain', ask('drain', { run }), 1],
    ['cancel', ask('cancel', { run, key: 'b' }), 1],
    ['clear', ask('clear', { run }), 1],
    // The start takes one offset, and the first output 18.
    ['release', ask('release', { run, offset: 19 }), 1],
    ['an unknown field', ask('store', { unknown: true }), 1],
    ['an unknown request', ask('unknown'), 1],
    ['an unknown request for a program', ask('unknown', { run }), 1],
    ['write to an unknown run', ask('write', { run: 99, key: 'c' }, 'lost'), 1],
    ['watch', { sent: frame({ type: 'watch' }) }, 1],
    ['the backend crashes', { event: 'backend exits' }, 8],
    ["the outcome of the last backend's failed write", ask('writeOutcome', { key: 'c' }), 1],
    ['healthy again', ask('healthy'), 1],
    ['signal', ask('signal', { run, signal: 'SIGTERM', target: 'foreground' }), 2],
    ['releasing the exit', ask('release', { run, offset: 1000, drop: ['pane'] }), 1],
    ['hand over', ask('handOver', { command: named('successor') }), 1],
    ['the successor starts', { event: 'backend exits' }, 3],
    ['the successor is healthy', ask('healthy'), 1],
    ['listen', ask('listen', { path: SOCKET_PATH, secret: SECRET }), 1],
    ['a client greets', greet, 1],
    ['the client asks for a check', demand('check'), 1],
    ['another client greets', greet, 1],
    ['that client asks for a restart', demand('restart', named('restarted')), 4],
    ['spawn again', ask('spawn', { run: 8, ...launch }), 4],
    ['end', ask('end', { run: 8 }), 2],
    ['the keeper is told to end', { event: 'SIGTERM' }, 1],
    // No backend ends after this, so the file is never written.
    ['keep an endpoint', ask('keepEndpoint', { path: '/nonexistent/endpoint', content: '' }), 1],
    ['stop', ask('stop'), 1],
    ['exit', ask('exit'), 0],
  ];
}

main(async () => {
  const { version } = JSON.parse(readFileSync(join(root, 'dist/build.json'), 'utf8'));
  const exchange = new KeeperExchange(join(root, 'dist'));
  try {
    const steps: KeeperStep[] = [];
    for (const [name, action, messages] of conversation())
      steps.push(await exchange.take({ name, ...action }, messages));
    const file = join(root, 'test/fixtures', version, 'keeper.json');
    // A recording is never replaced.
    writeFileSync(file, `${JSON.stringify(steps, null, 2)}\n`, { flag: 'wx' });
  } finally {
    exchange.dispose();
  }
});
