import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client, Pane } from 'everpane';
import { expect } from 'vitest';
import { type Instance, test } from '../../support/instance';
import { untilGone } from '../../support/processes';
import { EDITOR_SCRIPTS, SHELLS, asInEditor, userShell, writeHome } from '../cli/shells';
import { directoryOf, filesIn, restart, untilStored } from '../reliability/support';

const SECRET = 'hunter2';

/** The files of the state directory that hold this text, and the requests whose replies do. */
async function placesOf(text: string, instance: Instance, client: Client, { id }: Pane) {
  const pane = client.pane(id);
  const commands = await pane.commands();
  const replies = {
    list: await client.list(),
    status: await client.status(),
    commands,
    outputs: await Promise.all(commands.map(({ index }) => pane.commandOutput(index))),
    history: await pane.history({ all: true }),
    screen: await pane.screen(),
    snapshot: String(await pane.snapshot()),
    ansi: await instance.cli(['read', '--ansi', id]),
  };
  const holds = (file: string) => {
    try {
      return readFileSync(file).includes(text);
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
  };
  const found = Object.entries(replies).filter(([, reply]) => JSON.stringify(reply).includes(text));
  return [...filesIn(instance.home).filter(holds), ...found.map(([name]) => name)];
}

/** Looks now, under the next backend, and after a reboot. */
async function expectGone(text: string, instance: Instance, client: Client, pane: Pane) {
  await expect.poll(() => placesOf(text, instance, client, pane)).toEqual([]);
  process.kill(client.backend.pid, 'SIGKILL');
  await untilGone(client.backend.pid);
  const next = await instance.connect();
  expect(await placesOf(text, instance, next, pane)).toEqual([]);
  expect(await placesOf(text, instance, await restart(instance, next), pane)).toEqual([]);
}

/** A shell that has been told the secret, which is on disk, also among files that were set aside. */
async function toldSecret(instance: Instance, client: Client, shell: string, line = '') {
  const pane = await userShell(instance, client, shell, EDITOR_SCRIPTS ? asInEditor(shell) : {});
  await pane.run(`export TOKEN=${SECRET}${line}`);
  await pane.waitForPrompt();
  await untilStored(instance, pane, SECRET);
  mkdirSync(join(directoryOf(instance, pane), 'damaged'));
  writeFileSync(join(directoryOf(instance, pane), 'damaged/screen.1'), SECRET);
  expect(await placesOf(SECRET, instance, client, pane)).toContain('ansi');
  return pane;
}

test("Everpane's Clear erases a line everywhere, also from a long command's message", async ({
  instance,
  client,
}) => {
  // A command's time counts from when its mark is read. The answer to a query shows that it has been.
  const long = String.raw`; printf '\033[c'; read -sd c; sleep 10.1`;
  const pane = await toldSecret(instance, client, 'bash', long);
  expect((await pane.info()).attention?.message).toContain(SECRET);
  await pane.clear();
  await expectGone(SECRET, instance, client, pane);
});

test.for(SHELLS)(
  'so does clear in %s, with keepCleared off',
  async (shell, { instance, client }) => {
    await client.configure({ keepCleared: false });
    const pane = await toldSecret(instance, client, shell);
    await pane.run(`echo ${SECRET}; clear`);
    await expectGone(SECRET, instance, client, pane);
  },
);

test('turning keepCleared off erases what a finished pane has hidden', async ({
  instance,
  client,
}) => {
  const pane = await toldSecret(instance, client, 'bash');
  await pane.run('clear');
  const next = await restart(instance, client);
  expect(await placesOf(SECRET, instance, next, pane)).toContain('history');
  await next.configure({ keepCleared: false });
  await expectGone(SECRET, instance, next, pane);
});

test.for([
  ['bash', ' ', 'HISTCONTROL=ignorespace'],
  ['bash', '', `HISTIGNORE='env *'`],
  ['zsh', ' ', 'setopt hist_ignore_space'],
  ['fish', '', 'set -g fish_private_mode 1'],
])('%s keeps "%s…" from us under %s', async ([shell, start, setting], { instance, client }) => {
  writeHome(instance, {
    '.bashrc': setting,
    '.zshrc': setting,
    '.config/fish/config.fish': setting,
  });
  const pane = await userShell(instance, client, shell, EDITOR_SCRIPTS ? asInEditor(shell) : {});
  await pane.run('true');
  // It erases its own echo, which is output like any other.
  await pane.write(`${start}env TOKEN=${SECRET} sh -c 'printf "\\033[H\\033[Jgone\\n"; cat'\r`);
  await pane.waitFor(/^gone/);
  expect((await pane.commands()).at(-1)).toMatchObject({ commandLine: null, endedAt: null });
  const next = await restart(instance, client);
  expect(await placesOf(SECRET, instance, next, pane)).toEqual([]);
  expect(await next.pane(pane.id).revive({ program: 'sh' })).toMatchObject({ interrupted: null });
});

test("the secret in the script's marks outlasts a backend, and goes nowhere", async ({
  instance,
  client,
}) => {
  const pane = await userShell(instance, client, 'bash');
  await pane.run('echo $__everpane_secret > secret; env > environment');
  const [secret, environment] = ['secret', 'environment'].map((name) =>
    readFileSync(join(instance.scratch, name), 'utf8').trim(),
  );
  expect(secret).toMatch(/^[\da-f]{32}$/);
  expect(environment).not.toContain(secret);
  process.kill(client.backend.pid, 'SIGKILL');
  await untilGone(client.backend.pid);
  const next = await instance.connect();
  const line = String.raw`printf '\033]633;D;0\a'; (exit 3)`;
  expect((await next.pane(pane.id).run(line)).exitCode).toBe(3);
  await expectGone(secret, instance, next, pane);
});
