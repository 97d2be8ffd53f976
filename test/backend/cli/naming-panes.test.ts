import { readlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { script } from '../../support/panes';
import { SHELLS, userShell, writeHome } from './shells';
import { test } from './terminals';

test('the start of an id names a pane, unless it is short, is a name, or is for close', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'echo by id; cat');
  await pane.waitFor(/by id/);
  const start = pane.id.slice(0, 4);
  const [read, short, close] = await Promise.all([
    instance.cli(['read', start]),
    instance.cli(['read', start.slice(0, 3)]),
    instance.cli(['close', start]),
  ]);
  expect([read.stdout, short.code, close.code]).toEqual(['by id\n', 1, 1]);
  await (await script(client, 'echo by name', { name: start })).wait();
  expect((await instance.cli(['read', start])).stdout).toBe('by name\n');
});

test('close takes several panes, and goes on past one that is missing', async ({
  instance,
  client,
}) => {
  for (const name of ['a', 'b', 'kept']) await script(client, 'cat', { name });
  expect(await instance.cli(['close', 'a', 'missing', 'b'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"missing"'),
  });
  expect(await client.list()).toMatchObject([{ name: 'kept' }]);
});

test('revive --all starts a shell in each lost pane, and in no other', async ({
  instance,
  client,
}) => {
  const lost = [await script(client, 'cat'), await script(client, 'cat')];
  await (await script(client, 'true')).wait();
  await client.shutdown({ force: true });
  const { stdout } = await instance.cli(['revive', '--all'], { env: { SHELL: '/bin/sh' } });
  expect(stdout).toBe(lost.map(({ id }) => `${id}\n`).join(''));
  const states = (await (await instance.connect()).list()).map(({ state }) => state);
  expect(states).toEqual(['running', 'running', 'exited']);
  expect((await instance.cli(['revive'])).code).toBe(2);
});

test('panes from new and revive follow the ssh-agent of whoever drives them', async ({
  instance,
  client,
}) => {
  const env = { SHELL: '/bin/sh', SSH_AUTH_SOCK: '/first/agent' };
  await (await script(client, 'true', { name: 'revive' })).wait();
  await instance.cli(['new', '--name', 'new'], { env });
  await instance.cli(['revive', 'revive'], { env });
  await client.pane('new').write('everpane new --name inner\r');
  await expect.poll(() => client.list()).toHaveLength(3);
  for (const name of ['new', 'revive', 'inner']) {
    const pane = client.pane(name);
    await pane.write('echo; echo "=$SSH_AUTH_SOCK"\r');
    const link = (await pane.waitFor(/^=\//)).slice(1);
    expect(readlinkSync(link)).toBe('/first/agent');
    const links = { SSH_AUTH_SOCK: '/second/agent' };
    await pane.attach({ size: { cols: 80, rows: 24 }, mayLease: true, links });
    expect(readlinkSync(link)).toBe('/second/agent');
  }
});

const LOAD_COMPLETION = {
  bash: { '.bashrc': 'eval "$(everpane completion bash)"' },
  zsh: { '.zshrc': 'autoload compinit; compinit -uD; eval "$(everpane completion zsh)"' },
  fish: { '.config/fish/config.fish': 'everpane completion fish | source' },
};

test.for(SHELLS)(
  '%s completes commands, flags and pane names',
  async (shell, { instance, client }) => {
    writeHome(instance, LOAD_COMPLETION[shell]);
    const target = await script(client, 'cat', { name: 'my $(web)' });
    const pane = await userShell(instance, client, shell);
    await pane.run('true');
    await pane.write('everpane sen\tmy\thello --ent\t\r');
    expect(await target.waitFor(/hello/)).toBe('hello');
    await target.update({ name: 'dev:web' });
    await pane.waitForPrompt();
    await pane.write('everpane set dev:w\t--activity=wa\t\r');
    await expect.poll(() => target.info()).toMatchObject({ activity: 'waiting' });
  },
);

test('send --enter at a terminal presses Enter, and still sends what is piped', async ({
  client,
  terminal,
}) => {
  const pane = await script(client, 'read a; read b; echo "[$a] [$b]"', { name: 'p' });
  await terminal('everpane send p --enter; printf piped | everpane send p --enter');
  expect(await pane.waitFor(/]/)).toBe('[] [piped]');
});

test.for([
  ['its program', 'everpane attach shown'],
  ['a job that ignores the hang-up', 'trap "" HUP; set -m; everpane attach shown; sleep 60'],
])(
  'an attach that is %s in a pane leaves when that pane is closed',
  async ([, source], { client }) => {
    const shown = await script(client, 'echo ready; cat', { name: 'shown' });
    const outer = await script(client, source);
    await outer.waitFor(/ready/);
    await outer.close();
    await expect.poll(() => shown.info()).toMatchObject({ clients: 0 });
    await expect.poll(() => client.status()).toMatchObject({ connections: 1 });
  },
);
