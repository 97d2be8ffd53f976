import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Client, Pane } from 'everpane';
import { expect } from 'vitest';
import { Question } from '../../src/extension/panes-view/question';
import { statusWord } from '../../src/protocol/status';
import { type Instance, test } from '../support/instance';
import { nodeScript, plainShell, script } from '../support/panes';
import { cutPower, untilGone } from '../support/processes';
import { Viewer } from '../support/viewer';

const stateOf = async (pane: Pane) => statusWord(await pane.info());
const report = (body: string) => `printf '\\033]7501;${body}\\007'`;

/** A shell that has a Node script on its PATH under this name. */
async function shellWith(instance: Instance, client: Client, name: string, source: string) {
  const bin = join(instance.scratch, 'bin');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, name), `#!${process.execPath}\n${source}`);
  chmodSync(join(bin, name), 0o755);
  const env = { HOME: instance.scratch, PATH: `${bin}:${process.env.PATH}`, SHELL: 'bash' };
  const pane = await client.spawn({ env, cwd: instance.scratch, size: { cols: 100, rows: 30 } });
  await pane.waitForPrompt();
  return { pane, env };
}

/** Each pane is saved in its own time, so this waits for the conversation of each. */
async function reboot(instance: Instance, client: Client, panes: Pane[], conversations: unknown[]) {
  const storedAgent = ({ id }: Pane) =>
    JSON.parse(readFileSync(join(instance.home, 'panes', id, 'pane.json'), 'utf8')).agent;
  await expect
    .poll(() => panes.map(storedAgent))
    .toMatchObject(conversations.map((conversation) => ({ conversation, interactive: true })));
  cutPower(client);
  await untilGone(client.backend.pid);
}

test.for([
  ['claude', 'No', 'Scripted'],
  ['codex', 'No, and tell Codex what to do differently (esc)', 'Scripted'],
  ['gemini', 'No, suggest changes (esc)', null],
  ['opencode', 'Reject', 'Scripted'],
])(
  'a recording of %s shows each of its states',
  async ([name, no, topic], { instance, client }) => {
    const file = join(__dirname, `../agents/recordings/${name}.json.gz`);
    const steps = JSON.parse(gunzipSync(readFileSync(file)).toString());
    const { pane } = await shellWith(
      instance,
      client,
      name,
      `const steps = JSON.parse(require('zlib').gunzipSync(require('fs').readFileSync('${file}')));
    process.stdin.setRawMode(true).on('data', (keys) => {
      if (keys.includes('q')) process.exit();
      for (const key of String(keys)) if (key === 'n') process.stdout.write(steps.shift().output);
    });
    console.log('replaying');`,
    );
    await pane.write(`${name} --model=m\r`);
    await pane.waitFor(/^replaying/);
    expect(steps.map(({ state }) => state).join(' ')).toBe(
      'idle waiting idle waiting working done working idle error',
    );
    expect(steps[1].asks).toBe(true);
    const lastChoice = async () => (await new Question(pane).look()).menu?.choices.at(-1)?.label;
    for (const { state, asks } of steps) {
      await pane.write('n');
      await expect.poll(() => stateOf(pane)).toBe(state);
      expect((await pane.info()).attention !== null).toBe(/waiting|done|error/.test(state));
      if (asks) await expect.poll(lastChoice).toBe(no);
    }
    expect(await pane.info()).toMatchObject({
      foreground: name,
      agent: { name, topic },
      resume: expect.stringMatching(`^${name} .* --model=m$`),
    });
    await pane.write('q');
    await expect.poll(() => pane.info()).toMatchObject({ busy: false, agent: null, resume: null });
  },
);

test('a report outranks "set", outlasts the backend, and ends with its command', async ({
  instance,
}) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await client.spawn({ program: 'bash', env: { HOME: instance.scratch } });
  const message = 'Run [it](x) \u202e?';
  const blocked = report(
    `state=blocked:kind=permission:msg=${Buffer.from(message).toString('base64')}`,
  );
  await pane.waitForPrompt();
  await pane.write(
    `${blocked}; everpane set --activity working --resume again; echo asked; read\r`,
  );
  await pane.waitFor(/^asked/);
  await instance.cli(['restart-backend']);
  expect(JSON.parse((await instance.cli(['ls', '--json'])).stdout)).toMatchObject([
    { activity: 'waiting', resume: 'again', programStatus: { state: 'blocked', message } },
  ]);
  expect((await instance.cli(['ls'])).stdout).toContain('Run [it](x) \\u202e?');
  expect((await instance.cli(['wait', pane.id, '--activity', 'done,Waiting'])).stdout).toBe(
    'waiting\n',
  );
  await instance.cli(['notify', '--dismiss', '--pane', pane.id]);
  expect(await pane.info()).toMatchObject({ activity: 'waiting', attention: null });
  await pane.write('\r');
  await expect.poll(() => pane.info()).toMatchObject({ activity: null, resume: null });

  const after = async (command: string) => {
    await pane.run(command);
    const { resume } = await pane.info();
    return [await stateOf(pane), resume];
  };
  expect(await after(report('state=error'))).toEqual(['error', null]);
  expect(await after('true; everpane set --activity done')).toEqual(['done', null]);
  expect(await after('true')).toEqual([undefined, null]);
  expect(await after(`everpane set --activity working --resume 'a; b'`)).toEqual([
    'working',
    'a; b',
  ]);
  await pane.write('echo next; read\r');
  await pane.waitFor(/^next/);
  expect(await pane.info()).toMatchObject({ activity: 'working', resume: 'a; b' });
  await pane.write('\r');
  await expect.poll(() => pane.info()).toMatchObject({ activity: null, resume: null });
});

test('in a shell without marks, a status ends with its job', async ({ client }) => {
  const pane = await plainShell(client);
  await pane.write(
    `sh -c "${report('state=working')}; everpane set --resume x; echo set; read x"\r`,
  );
  await pane.waitFor(/^set/);
  expect(await pane.info()).toMatchObject({ activity: 'working', resume: 'x' });
  await pane.write('\r');
  await expect.poll(() => pane.info()).toMatchObject({ activity: null, resume: null });
});

/** Like an agent's menu: a digit answers, a paste is ignored, Enter takes Yes, and a clock runs. */
const MENU = String.raw`
  let [round, frame, said] = [1, 0, ''];
  const draw = () => process.stdout.write('\x1b[H\x1b[2J' + said + '\r\n' + '|/-'[frame++ % 3] +
    ' ' + new Date().toISOString().slice(11, 19) + '\r\nDelete file' + round + '?\r\n> 1. Yes\r\n  2. No\r\n');
  process.stdout.write('\x1b[?2004h\x1b]7501;state=blocked\x07');
  setInterval(draw, 50);
  process.stdin.setRawMode(true).on('data', (data) => {
    for (const key of String(data).replace(/\x1b\[200~.*?\x1b\[201~/gs, '')) {
      const answer = { 1: 'yes', y: 'yes', '\r': 'yes', 2: 'no' }[key];
      if (answer) [said, round] = [said + answer + ',', round + 1];
    }
  });`;

test('Enter follows only text that a waiting program has taken', async ({ instance, client }) => {
  const menu = await nodeScript(client, MENU);
  const send = (pane: Pane, args: string[], input?: string) =>
    instance.cli(['send', pane.id, ...args], { input });
  await menu.waitFor(/No/);
  const refused = await Promise.all([
    send(menu, ['no way', '--enter']),
    send(menu, ['no', '--paste', '--enter']),
    send(menu, ['3', '--enter']),
    send(menu, [], 'no\r'),
    send(menu, [], 'no\ruse git'),
  ]);
  for (const result of refused)
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('press the key') });
  expect(await send(menu, ['--key', '2', '--enter'])).toMatchObject({ code: 0 });
  expect(await menu.screen()).toMatch(/^no,\n.*\nDelete file2/);

  const reader = await client.spawn({
    program: 'bash',
    args: ['-c', `${report('state=blocked')}; read -s a; read -e -p 'Name: ' b; echo "got $a $b"`],
  });
  await reader.waitForActivity(['waiting']);
  expect(await send(reader, ['--enter'], 'hunter2\n')).toMatchObject({ code: 0 });
  await reader.waitFor(/Name/);
  expect(await send(reader, ['Zoë', '--enter'])).toMatchObject({ code: 0 });
  expect(await reader.waitFor(/^got/)).toBe('got hunter2 Zoë');
});

test('a question is answered through an animation, but not once it has changed or gone', async ({
  client,
}) => {
  const menu = await nodeScript(client, MENU);
  await menu.waitFor(/No/);
  const question = new Question(menu);
  const no = (await question.look()).menu!.choices[1];
  await menu.write('1');
  await menu.waitFor(/file2/);
  await expect(question.answer({ choice: no })).rejects.toThrow('The question has changed');
  const { screen } = await question.look();
  await expect.poll(() => menu.screen()).not.toContain(/\d\d:\d\d:\d\d/.exec(screen)![0]);
  await question.answer({ choice: no });
  expect(await menu.screen()).toMatch(/^yes,no,\n.*\nDelete file3/);

  const shell = await client.spawn({ program: 'bash', env: { HOME: '/nonexistent' } });
  await shell.waitForPrompt();
  await shell.write('echo asks; read\r');
  await shell.waitFor(/^asks/);
  const gone = new Question(shell);
  await gone.look();
  await shell.write('\r');
  await shell.waitForPrompt();
  await expect(gone.answer({ line: 'reboot-me' })).rejects.toThrow('The program has ended');
  expect(await shell.screen()).not.toContain('reboot-me');
});

test('a program that asked for focus reports hears when its last viewer leaves', async ({
  client,
}) => {
  const pane = await script(
    client,
    String.raw`stty -icanon -echo; printf '\033[?1004hready\n'; cat -v`,
  );
  await pane.waitFor(/ready/);
  const viewers = [await Viewer.drive(pane, 80, 24), await Viewer.drive(pane, 80, 24)];
  for (const [at, viewer] of viewers.entries()) {
    await viewer.attachment.detach();
    await expect.poll(async () => (await pane.info()).clients).toBe(1 - at);
    await pane.write(`left${at}`);
  }
  expect(await pane.waitFor(/left1/)).toMatch(/^(\^\[\[I)*left0\^\[\[Oleft1$/);
});

test('after a reboot, two agents in one folder each resume their own conversation, once', async ({
  instance,
  client,
}) => {
  const codex = String.raw`
    const say = (state) => process.stdout.write('\x1b]7501;state=' + state + '\x07');
    console.log('started with', process.argv.slice(2).join(' '), 'in', require('path').basename(process.cwd()));
    say('idle');
    process.stdin.on('data', (text) => {
      const entry = { session_id: 'id-of-' + String(text).split(' ')[0], ts: Date.now() / 1000, text: String(text) };
      require('fs').appendFileSync(process.env.CODEX_HOME + '/history.jsonl', JSON.stringify(entry) + '\n');
      say('working');
    });`;
  mkdirSync(join(instance.scratch, 'sub'));
  const panes: Pane[] = [];
  let env;
  for (const prompt of ['first prompt', 'second prompt', '']) {
    let pane: Pane;
    ({ pane, env } = await shellWith(instance, client, 'codex', codex));
    await pane.run('cd sub');
    await pane.write(`CODEX_HOME="$HOME" nice codex -m 'a b' 'do not repeat'\r`);
    await pane.waitForActivity(['idle']);
    if (prompt) await pane.write(`${prompt}\r`);
    panes.push(pane);
  }
  const commands = ['resume id-of-first', 'resume id-of-second', 'resume'].map(
    (words) => `CODEX_HOME="$HOME" nice codex ${words} -m 'a b'`,
  );
  await expect
    .poll(async () => (await client.list()).map(({ resume }) => resume))
    .toEqual(commands);
  await reboot(instance, client, panes, ['id-of-first', 'id-of-second', null]);

  const cli = (...args: string[]) => instance.cli(args, { env });
  const offers = async () =>
    JSON.parse((await cli('ls', '--json')).stdout).map(({ interrupted }) => interrupted?.command);
  expect(await offers()).toEqual(commands);
  await cli('revive', panes[0].id);
  expect(await offers()).toEqual(commands);
  expect(await cli('revive', '--all', '--run')).toMatchObject({ code: 0 });
  expect((await cli('revive', '--all', '--run')).stderr).toContain('No pane is lost');
  const next = await instance.connect();
  const started = panes.map(({ id }) => next.pane(id).waitFor(/^started/, { from: 'run' }));
  expect(await Promise.all(started)).toEqual(
    ['resume id-of-first', 'resume id-of-second', 'resume'].map(
      (words) => `started with ${words} -m a b in sub`,
    ),
  );
});

test('after a revival, --ensure and restart start the program, and no earlier run satisfies a wait', async ({
  instance,
  client,
}) => {
  const cli = (...args: string[]) => instance.cli(args, { env: { SHELL: 'bash' } });
  // Like a development server, it draws from the top of the screen.
  const server =
    'sleep 0.5; [ -e top ] && printf "\\033[H\\033[J"; echo "Listening $$"; exec sleep 600';
  const ensure = () => cli('new', '--ensure', '--name', 'web', '--', 'sh', '-c', server);
  const expectListening = async () => {
    const { stdout } = await cli('wait', 'web', '--for', '^Listening');
    expect(stdout).toBe(`Listening ${JSON.parse((await cli('ls', '--json')).stdout)[0].pid}\n`);
  };
  const id = (await ensure()).stdout.trim();
  await expectListening();
  await cli('shutdown', '--force');
  await untilGone(client.backend.pid);
  await cli('revive', '--all');
  expect((await ensure()).stdout.trim()).toBe(id);
  await expectListening();

  await cli('shutdown', '--force');
  await cli('revive', '--all');
  await cli('run', 'web', '--', 'sleep 600 &');
  expect(await ensure()).toMatchObject({ code: 1, stderr: expect.stringContaining('restart') });
  writeFileSync(join(instance.scratch, 'top'), '');
  await cli('restart', 'web');
  await expectListening();

  await cli('shutdown', '--force');
  await cli('revive', '--all', '--run');
  const { stdout } = await cli('wait', 'web', '--for', '^Listening');
  expect(await ensure()).toMatchObject({ code: 0 });
  expect((await cli('wait', 'web', '--for', '^Listening')).stdout).toBe(stdout);
});
