import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { test } from '../../support/shared-backend';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { SHELLS, userShell } from './shells';

describe.for(SHELLS)('in %s', (shell) => {
  test('each command gives just its output and its status', async ({ instance, client }) => {
    const pane = await userShell(instance, client, shell);
    const long = 'wrapped '.repeat(700).trim();
    for (const [command, output, exitCode = 0] of [
      ['echo first', 'first\n'],
      ['true', ''],
      ['sh -c "echo out; echo err >&2; exit 42"', 'out\nerr\n', 42],
      ['printf "no newline"', 'no newline'],
      [String.raw`printf '%080d' 0`, '0'.repeat(80)],
      [String.raw`printf '%079d' 0`, '0'.repeat(79)],
      [String.raw`printf '\n  a  \n\n\033[31mb é 字\033[0m\n\n'`, '\n  a  \n\nb é 字\n\n'],
      [`echo ${long}`, `${long}\n`],
      ['seq 5000', `${numbers(1, 5000).join('\n')}\n`],
      ['echo "hi!there" !!', 'hi!there !!\n'],
      ['echo kept # a comment', 'kept\n'],
      ['# only a comment', ''],
      ['echo one\n\techo "two!"\nfalse', 'one\ntwo!\n', 1],
      ['echo one\r\necho two\r', 'one\ntwo\n'],
      [shell === 'fish' ? 'set kept 1' : 'kept=1', ''],
      ['echo $kept', '1\n'],
      ['cd /usr', ''],
      ['pwd', '/usr\n'],
    ] as [string, string, number?][]) {
      expect({ command, ...(await pane.run(command)) }).toEqual({
        command,
        output,
        exitCode,
        truncated: false,
      });
    }
    for (let round = 0; round < 20; round++)
      expect((await pane.run(`echo ${round}`)).output).toBe(`${round}\n`);

    for (const broken of ['echo "open', 'if true', 'echo )', 'echo a |', '--nothing', 'no-such']) {
      const { output, exitCode } = await pane.run(broken);
      expect([broken, output !== '', Number(exitCode) > 0]).toEqual([broken, true, true]);
    }
    expect(await pane.run('echo bye; exit 9')).toMatchObject({
      output: expect.stringMatching(/^bye\n/),
      exitCode: 9,
    });
  });

  test('several words reach the program as they were given', async ({ instance, client }) => {
    const pane = await userShell(instance, client, shell);
    const words = ['a b', "it's", '', '\\', "\\'", '$HOME', '*', '!x', '%self', '=ls', '~', 'é\n"'];
    expect(await instance.cli(['run', pane.id, '--', 'printf', '[%s]', ...words])).toEqual({
      code: 0,
      stdout: words.map((word) => `[${word}]`).join(''),
      stderr: '',
    });
  });

  test('what someone else has typed is refused, and not disturbed', async ({
    instance,
    client,
  }) => {
    const pane = await userShell(instance, client, shell);
    const refused = () => expect(pane.run('echo mine')).rejects.toMatchObject({ code: 'PaneBusy' });
    // This is sent before the shell has even started.
    await pane.write('cat\r');
    await refused();
    // Ctrl+D is only a byte until the shell has given the terminal to the command.
    await expect.poll(() => pane.info()).toMatchObject({ foreground: 'cat' });
    await pane.write('\x04');
    await expect.poll(async () => (await pane.info()).phase).toBe('prompt');
    await pane.run('true');

    await pane.write('echo half');
    await refused();
    await pane.write('\x01');
    await refused();
    await pane.write('\x05-typed\r');
    await pane.waitFor(/^half-typed$/);
    await pane.write('erased\x15');
    expect((await pane.run('echo free')).output).toBe('free\n');
    expect(await pane.history()).not.toContain('mine');
  });
});

test('it works straight after new, in a shell that is named with no arguments', async ({
  instance,
}) => {
  await instance.cli(['new', '--name', 'work', '--', 'bash']);
  expect(await instance.cli(['run', 'work', '--', 'echo a | tr a b; (exit 3)'])).toEqual({
    code: 3,
    stdout: 'b\n',
    stderr: '',
  });
});

test('of two commands at once, one runs and the other is refused', async ({ instance, client }) => {
  const pane = await userShell(instance, client, 'bash');
  const go = join(instance.scratch, 'go');
  const first = pane.run(`until [ -e ${go} ]; do sleep 0.01; done; echo one`);
  await expect(pane.run('echo two')).rejects.toMatchObject({ code: 'PaneBusy' });
  writeFileSync(go, '');
  expect(await first).toMatchObject({ output: 'one\n' });
});

test('a timeout leaves the command running, and the pane busy', async ({ instance, client }) => {
  const pane = await userShell(instance, client, 'bash');
  await pane.run('true');
  const run = (...args: string[]) => instance.cli(['run', pane.id, ...args]);
  expect((await run('--timeout', '2', '--', 'sleep 600')).code).toBe(124);
  await expect
    .poll(() => pane.info())
    .toMatchObject({ commandLine: 'sleep 600', busy: true, foreground: 'sleep' });
  expect(await run('--', 'true')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('busy with "sleep 600"'),
  });
  await pane.interrupt();
  expect(await run('--', 'echo again')).toMatchObject({ code: 0, stdout: 'again\n' });
});

test('a timeout before the first prompt says that nothing was run, and nothing is', async ({
  instance,
  client,
}) => {
  const home = join(instance.scratch, 'slow');
  mkdirSync(home);
  writeFileSync(join(home, '.bashrc'), 'until [ -e ~/go ]; do sleep 0.1; done\n');
  const pane = await userShell(instance, client, 'bash', { cwd: home, env: { HOME: home } });
  expect(await instance.cli(['run', pane.id, '--timeout', '0.3', '--', '> ran'])).toMatchObject({
    code: 124,
    stderr: expect.stringContaining('the command was not run'),
  });
  writeFileSync(join(home, 'go'), '');
  expect(await pane.run('ls')).toMatchObject({ output: 'go\n' });
});

test('a reader that leaves early does not hide the status', async ({ instance, client }) => {
  const pane = await userShell(instance, client, 'bash');
  const child = instance.startCli(['run', pane.id, '--', 'echo unread; (exit 3)']);
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([3, null]);
});

test('output that outgrew the history says so', async ({ instance, client }) => {
  const pane = await userShell(instance, client, 'bash', { history: { lines: 100 } });
  const { stdout, stderr } = await instance.cli(['run', pane.id, '--', 'seq 9000']);
  expect(linesOf(stdout).slice(-100)).toEqual(numbers(8901, 9000));
  expect(stderr).toContain('Some of the output is missing');
});

test('a pane with no marks is refused, and nothing is typed into it', async ({ client }) => {
  for (const pane of [await script(client, 'cat'), await plainShell(client)]) {
    await expect(pane.run('echo mine')).rejects.toMatchObject({ code: 'NoShellMarks' });
    expect(await pane.screen()).not.toContain('mine');
  }
});
