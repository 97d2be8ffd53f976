import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  lchownSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { diagnose } from 'everpane';
import { expect } from 'vitest';
import { DIST, type Instance, test } from '../../support/instance';
import { untilGone } from '../../support/processes';
import { Raw, control } from '../../support/raw';
import {
  directoryOf,
  filesIn,
  needing,
  printed,
  restart,
  succeeds,
  untilStored,
  warningsOf,
} from './support';

const OTHER = { uid: 65534, gid: 65534, cwd: '/' };
const withOther = needing(
  'root, to act as a second account',
  process.getuid() === 0 && succeeds(process.execPath, ['-v'], OTHER),
);

/** Runs JavaScript as the second account, and gives what it prints. */
function asOther(source: string, ...args: string[]) {
  return spawnSync(process.execPath, ['-e', source, ...args], OTHER)
    .stdout.toString()
    .trim();
}
const CONNECT = `net.connect(process.argv[1], () => { console.log('connected'); process.exit(); })
  .on('error', (error) => console.log(error.code))`;
const READ = `fs.readFile(process.argv[1], (error) => console.log(error?.code ?? 'read'))`;

function theirs(path: string) {
  mkdirSync(path, { recursive: true, mode: 0o755 });
  lchownSync(path, OTHER.uid, OTHER.gid);
}

async function expectRefusal(instance: Instance, cause: string) {
  const before = readdirSync(instance.scratch, { recursive: true });
  const message = expect.stringContaining(cause);
  await expect(instance.connect()).rejects.toMatchObject({ code: 'UnsafeHome', message });
  const { findings } = await diagnose({ home: instance.home });
  expect(findings).toMatchObject([{ subject: 'directory', level: 'problem', message }]);
  expect(readdirSync(instance.scratch, { recursive: true })).toEqual(before);
}

withOther('another user can neither connect nor read a history', async ({ client, instance }) => {
  const pane = await printed(client, 'seq 100');
  await untilStored(instance, pane, 'END\r');
  chmodSync(instance.scratch, 0o755);
  writeFileSync(join(instance.scratch, 'public'), '', { mode: 0o644 });
  expect(asOther(READ, join(instance.scratch, 'public'))).toBe('read');
  // Each part guards itself, even if the state directory is opened by mistake.
  for (const mode of [0o700, 0o755]) {
    chmodSync(instance.home, mode);
    expect(asOther(CONNECT, client.backend.socket)).toBe('EACCES');
    expect(asOther(READ, join(directoryOf(instance, pane), 'screen'))).toBe('EACCES');
    expect(asOther(READ, filesIn(client.home.run)[0])).toBe('EACCES');
  }
});

const { id: BUILD } = JSON.parse(readFileSync(join(DIST, 'build.json'), 'utf8'));
for (const planted of ['', 'run', 'panes', 'bin', 'builds', `builds/${BUILD}`]) {
  const name = planted.replace(BUILD, 'BUILD');
  withOther(`a state/${name} that is another user's is refused`, async ({ instance }) => {
    theirs(join(instance.home, planted));
    await expectRefusal(instance, 'belongs to another user');
  });
}

withOther("nothing is made inside another user's directory", async ({ instance }) => {
  theirs(join(instance.scratch, 'theirs'));
  instance.home = join(instance.scratch, 'theirs/deep/state');
  await expectRefusal(instance, 'theirs belongs to another user');
});

withOther("another user's symlink is not followed", async ({ instance }) => {
  mkdirSync(join(instance.scratch, 'ours'));
  symlinkSync('ours', instance.home);
  lchownSync(instance.home, OTHER.uid, OTHER.gid);
  await expectRefusal(instance, 'belongs to another user');
});

withOther("another user's pane is not listed", async ({ client, instance }) => {
  const pane = await printed(client, 'true');
  const next = await restart(instance, client, 'SIGTERM', () =>
    theirs(directoryOf(instance, pane)),
  );
  expect(await next.list()).toEqual([]);
  expect(await warningsOf(next)).toEqual([`unreadable:${pane.id}`]);
});

/** Listens where a backend that has gone did, and keeps all that it is sent. */
async function impostorAt(path: string) {
  const heard: Buffer[] = [];
  const server = createServer((socket) =>
    socket.on('data', (data) => {
      heard.push(data);
      socket.write(control({ id: 0, result: { proof: 'a guess', challenge: 'mine' } }));
    }),
  );
  await once(server.listen(path), 'listening');
  return { server, heard };
}

withOther("a socket in another user's directory is never dialled", async ({ instance }) => {
  // A path this long sends the socket to a temporary directory, whose name is free after a reboot.
  instance.home = join(instance.scratch, 'long'.repeat(30));
  const { backend } = await instance.connect();
  process.kill(backend.pid);
  await untilGone(backend.pid);
  theirs(dirname(backend.socket));
  const { server, heard } = await impostorAt(backend.socket);
  try {
    expect((await instance.connect()).backend.socket).not.toBe(backend.socket);
    expect(heard).toEqual([]);
    expect(existsSync(backend.socket)).toBe(true);
  } finally {
    server.close();
    rmdirSync(dirname(backend.socket));
  }
});

test.concurrent(
  'a listener that lacks the secret is told nothing',
  async ({ client, instance }) => {
    await client.shutdown();
    await untilGone(client.backend.pid);
    const { server, heard } = await impostorAt(client.backend.socket);
    await expect(instance.connect().finally(() => server.close())).rejects.toThrow(
      'not your backend',
    );
    expect(String(Buffer.concat(heard)).match(/"method":"\w+"/g)).toEqual(['"method":"hello"']);
  },
);

test.concurrent('a client that lacks the secret is told nothing', async ({ client, instance }) => {
  await printed(client, 'true');
  expect(await new Raw(instance.home).call('list')).toBeUndefined();
  const guesser = new Raw(instance.home);
  const { result } = await guesser.call('hello', { challenge: 'a' });
  // The backend's own proof for its challenge is no proof for a client.
  const echo = await guesser.call('hello', { challenge: result.challenge });
  expect(await guesser.call('authenticate', { proof: echo.result.proof })).toBeUndefined();
});

test.concurrent('a directory that all can write to is refused', async ({ instance }) => {
  mkdirSync(instance.home);
  chmodSync(instance.home, 0o1777);
  await expectRefusal(instance, 'every user can write to it');
  chmodSync(instance.home, 0o700);
  chmodSync(instance.scratch, 0o777);
  await expectRefusal(instance, `every user can write to ${instance.scratch}`);
});

test.concurrent('all that is stored is private', async ({ client, instance }) => {
  await client.configure({ history: { lines: 500, megabytes: 1 } });
  await printed(client, 'seq 100');
  await client.shutdown({ force: true });
  const paths = ['.', ...readdirSync(instance.home, { recursive: true }).map(String)];
  const open = paths.filter((path) => statSync(join(instance.home, path)).mode & 0o077);
  expect(open.filter((path) => !path.startsWith('builds/'))).toEqual([]);
});
