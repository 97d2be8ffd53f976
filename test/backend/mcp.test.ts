import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as McpClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { DIST, type Instance } from '../support/instance';
import { test } from '../support/shared-backend';
import { script } from '../support/panes';
import { Viewer } from '../support/viewer';

async function agent(
  instance: Instance,
  args: string[] = [],
  env = {},
  command = [process.execPath, join(DIST, 'cli.js')],
) {
  const mcp = new McpClient({ name: 'test', version: '1' });
  const [program, ...first] = command;
  await mcp.connect(
    new StdioClientTransport({
      command: program,
      args: [...first, 'mcp', ...args],
      cwd: instance.scratch,
      env: { ...instance.env, SHELL: '/bin/bash', ...env },
    }),
  );
  onTestFinished(() => mcp.close());
  async function attempt(name: string, input = {}) {
    const { content, isError } = await mcp.callTool({ name, arguments: input });
    return { text: content[0].text as string, failed: isError === true };
  }
  async function call(name: string, input = {}) {
    const { text, failed } = await attempt(name, input);
    expect(failed, text).toBe(false);
    return text;
  }
  const names = async () => (await call('list_panes')).match(/(?<="name":")\w+/g) ?? [];
  return { mcp, attempt, call, names };
}

test('an agent starts a server that outlives it, and a later one answers and closes it', async ({
  instance,
  client,
}) => {
  const first = await agent(instance);
  const command = 'echo Listening on 8080; read -p "Stop? " answer; echo "got $answer"; exit 3';
  const { id } = JSON.parse(await first.call('start_pane', { name: 'web', command }));
  expect(await first.call('wait_for_pane', { pane: 'web', pattern: 'on \\d+' })).toBe(
    'Listening on 8080',
  );
  await first.mcp.close();
  expect(await client.pane(id).info()).toMatchObject({
    state: 'running',
    workspace: `file://${instance.scratch}`,
  });

  // The command that panes have on their PATH works too.
  const { call, attempt } = await agent(instance, [], {}, [join(instance.home, 'bin/everpane')]);
  expect(JSON.parse(await call('start_pane', { name: 'web', command }))).toMatchObject({
    id,
    alreadyRunning: true,
  });
  await call('wait_for_pane', { pane: id, pattern: 'Stop\\?' });
  expect(await attempt('send_input', { pane: id, text: 'no', if_screen: 'Delete' })).toMatchObject({
    failed: true,
  });
  await call('send_input', { pane: id, text: 'yes', keys: ['Enter'], if_screen: 'Stop\\?' });
  expect(await call('wait_for_pane', { pane: id })).toMatch(/"exitCode":3.*\ngot yes\n/s);
  expect(await call('read_pane', { pane: id, lines: 1 })).toBe('got yes\n');
  await call('start_pane', { name: 'web', command: 'echo again; exec cat' });
  expect(await call('wait_for_pane', { pane: 'web', pattern: '\\w' })).toBe('again');
  for (const pane of ['web', id]) await call('close_pane', { pane });
  expect(await client.list()).toEqual([]);
});

test('commands run in a shell, output is bounded, and the size stays with the person', async ({
  instance,
  client,
}) => {
  const { call, attempt } = await agent(instance);
  const { id: pane } = JSON.parse(await call('start_pane'));
  const person = await Viewer.drive(client.pane(pane), 70, 20);
  expect(await call('run_command', { pane, command: 'stty size; (exit 4)' })).toBe(
    'Exit code: 4\n20 70\n',
  );
  const long = await call('run_command', { pane, command: 'seq 9000' });
  expect(long).toMatch(
    /^Exit code: 0\n\[Output cut: the first \d+ characters are left out.\]\n\d{4}\n.*\n9000\n$/s,
  );
  expect(long.length).toBeLessThan(20_200);
  expect(await call('read_pane', { pane, lines: 9000 })).toMatch(/^\[Output cut/);

  expect(await call('run_command', { pane, command: 'sleep 600', timeout: 2 })).toMatch(
    /^Timed out/,
  );
  await expect.poll(async () => (await client.pane(pane).info()).foreground).toBe('sleep');
  expect(await attempt('run_command', { pane, command: 'true' })).toMatchObject({ failed: true });
  await call('send_input', { pane, keys: ['ctrl+c'] });
  expect(await call('wait_for_pane', { pane, until: 'prompt' })).toContain('"busy":false');
  expect(person.holdsLease).toBe(true);

  for (const [name, input, cause] of [
    ['wait_for_pane', { pane, pattern: '(' }, 'Invalid regular expression'],
    ['send_input', { pane, keys: ['Entr'] }, 'Entr'],
    ['send_input', { pane, text: 'x', enter: true }, 'enter'],
    ['start_pane', { cwd: 'missing' }, 'missing'],
  ] as const) {
    expect(await attempt(name, input)).toEqual({
      failed: true,
      text: expect.stringContaining(cause),
    });
  }
});

test("only one workspace's panes are in reach, unless all are asked for", async ({
  instance,
  client,
}) => {
  const [folder, link] = [join(instance.scratch, 'my (café)'), join(instance.scratch, 'link')];
  mkdirSync(folder);
  symlinkSync(folder, link);
  const workspace = `file://${instance.scratch}/my%20%28caf%C3%A9%29`;
  const other = await script(client, 'exec cat', {
    name: 'other',
    workspace: 'everpane:folderless',
  });
  await script(client, 'exec cat', { name: 'nowhere' });

  const { call, attempt, names } = await agent(instance, ['--workspace', folder]);
  const { id } = JSON.parse(await call('start_pane', { name: 'own', command: 'cat' }));
  expect(await client.pane(id).info()).toMatchObject({ workspace, cwd: folder });
  expect(await names()).toEqual(['own']);
  for (const [name, input] of Object.entries({
    read_pane: {},
    send_input: { text: 'x' },
    run_command: { command: 'true' },
    wait_for_pane: {},
    close_pane: {},
  })) {
    for (const pane of [other.id, 'other', 'nowhere']) {
      expect((await attempt(name, { pane, ...input })).text).toContain('No pane in this workspace');
    }
  }

  const reach = async (args, env = {}) => (await agent(instance, args, env)).names();
  expect(
    await Promise.all([
      reach(['--workspace', link]),
      reach(['--workspace', 'everpane:folderless']),
      reach([], { EVERPANE_PANE: id }),
      reach([]),
      reach(['--all']),
    ]),
  ).toEqual([['own'], ['other'], ['own'], [], ['other', 'nowhere', 'own']]);
  expect(await instance.cli(['mcp', '--workspace', 'missing'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not exist'),
  });
});

test('tools that type or close say so, and the docs name each', async ({ instance }) => {
  const { tools } = await (await agent(instance)).mcp.listTools();
  const named = (hint) =>
    tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  expect(named('destructiveHint')).toEqual([
    'start_pane',
    'run_command',
    'send_input',
    'close_pane',
  ]);
  expect(named('readOnlyHint')).toEqual([
    'list_panes',
    'read_pane',
    'list_commands',
    'read_command',
    'search_panes',
    'wait_for_pane',
  ]);
  const docs = readFileSync(join(DIST, '../docs/agents.md'), 'utf8');
  for (const { name } of tools) expect(docs).toContain(`\`${name}\``);
  expect(readFileSync(join(DIST, 'cli.js'), 'utf8')).not.toContain('tools/call');
});

test('the server exits when its host goes, even in the middle of a wait', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'exec cat');
  const server = instance.startCli(['mcp', '--all']);
  const params = { name: 'wait_for_pane', arguments: { pane: pane.id, timeout: 3000 } };
  server.stdin.write(
    `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`,
  );
  await expect.poll(async () => (await client.status()).connections).toBe(2);
  server.stdin.end();
  expect(await once(server, 'exit')).toEqual([0, null]);
});

test("an agent's panes have the user's PATH, no pager and no history, and it sees nothing cleared", async ({
  instance,
}) => {
  const file = (name: string) => join(instance.scratch, name);
  mkdirSync(file('tools'));
  writeFileSync(file('tools/mine'), '#!/bin/sh\necho mine runs', { mode: 0o755 });
  const startUp = 'PATH=~/tools:$PATH; export PAGER=less; PROMPT_COMMAND="history -a"';
  writeFileSync(file('.bashrc'), `[[ $- == *i* ]] || return\n${startUp}\n`);
  const { mcp, call } = await agent(instance);
  await call('start_pane', { name: 'job', command: 'mine' });
  expect(await call('wait_for_pane', { pane: 'job' })).toMatch(/"exitCode":0.*\nmine runs\n$/);

  const { id: pane } = JSON.parse(await call('start_pane'));
  const run = (command: string) => call('run_command', { pane, command });
  const commit = 'git -c user.name=a -c user.email=a@b commit -q --allow-empty -m "$(seq 99)"';
  expect(await run(`git init -q repo; cd repo; ${commit}; git log`)).toMatch(
    /^Exit code: 0.* 99\n$/s,
  );
  await run('echo hunter2');
  expect(await call('search_panes', { text: '^hunter', regex: true })).toMatch(/^\w+:\d+:hunter2$/);
  expect(await call('read_command', { pane })).toBe(
    'Command: echo hunter2\nExit code: 0\nhunter2\n',
  );
  const afterClear = [
    await run(String.raw`echo hunter3; printf '\033[H\033[2J\033[3J'; echo shown`),
    await call('search_panes', { text: 'hunter' }),
    await call('read_command', { pane, index: 2 }),
    await call('read_command', { pane }),
    await call('list_commands', { pane }),
    await call('read_pane', { pane, lines: 999 }),
  ].join();
  expect(afterClear).toContain('shown');
  expect(afterClear).not.toContain('hunter');

  const progress: number[] = [];
  // The SDK drops progress that it reads together with the result.
  const command = 'until [ -e ~/go ]; do sleep 0.02; done; exit';
  await mcp.callTool({ name: 'run_command', arguments: { pane, command } }, undefined, {
    onprogress(each) {
      progress.push(each.progress);
      writeFileSync(file('go'), '');
    },
  });
  expect(progress[0]).toBe(2);
  expect(existsSync(file('.bash_history'))).toBe(false);
});

test('each git work tree has its own pane of a name, for the command line and the tools alike', async ({
  instance,
}) => {
  const [main, linked] = [instance.scratch, join(instance.scratch, 'trees/linked')];
  mkdirSync(join(main, '.git'));
  mkdirSync(join(linked, 'sub'), { recursive: true });
  writeFileSync(join(linked, '.git'), 'gitdir: ../../.git/worktrees/linked');
  const cli = async (cwd: string, ...args: string[]) =>
    (await instance.cli(args, { cwd })).stdout.trim();
  const ensure = (cwd: string, name = 'web') =>
    cli(cwd, 'new', '--ensure', '--name', name, '--', 'sh', '-c', 'pwd; exec cat');
  const [first, second] = [await ensure(main), await ensure(linked)];
  expect(first).not.toBe(second);
  expect(await ensure(join(linked, 'sub'))).toBe(second);
  expect(await cli(linked, 'wait', 'web', '--for', '/')).toBe(linked);

  const { call } = await agent(instance);
  const start = async (name: string) =>
    JSON.parse(await call('start_pane', { name, command: 'cat' })).id;
  expect(await start('web')).toBe(first);
  expect(await start('db')).toBe(await ensure(main, 'db'));
  await cli(main, 'close', 'web');
  expect(await cli(main, 'ls', '--json')).toMatch(new RegExp(`^\\[{"id":"${second}"`));
});
