import { spawn } from 'node-pty';
import { expect, onTestFinished } from 'vitest';
import { plainShell } from '../../support/panes';
import { CLI, test } from './terminals';

/**
 * Runs a command under a shell that ignores SIGHUP and exits with the command's status. `hangUp`
 * closes the terminal, as sshd does when its link drops.
 */
function inTerminal(instance, args: string[]) {
  const pty = spawn('sh', ['-c', 'trap "" HUP; "$@"; exit $?', 'sh', ...CLI, ...args], {
    env: instance.env,
  });
  const terminal = {
    text: '',
    status: new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode))),
    hangUp: () => pty.destroy(),
  };
  pty.onData((data) => (terminal.text += data));
  onTestFinished(() => pty.kill('SIGKILL'));
  return terminal;
}

test.for(['work', '--menu'])(
  '"attach %s" exits as for SIGHUP when its terminal hangs up, and the pane runs on',
  async (argument, { instance, client }) => {
    const pane = await plainShell(client, { name: 'work' });
    const terminal = inTerminal(instance, ['attach', argument]);
    await expect.poll(() => terminal.text).toContain(argument === '--menu' ? 'work' : '$ ');
    terminal.hangUp();
    expect(await terminal.status).toBe(129);
    await expect.poll(() => pane.info()).toMatchObject({ state: 'running', clients: 0 });
  },
);

test('a command that outlives its terminal exits with its own status', async ({
  instance,
  client,
}) => {
  const pane = await plainShell(client);
  const terminal = inTerminal(instance, ['wait', pane.id]);
  await expect.poll(async () => (await client.status()).connections).toBe(2);
  terminal.hangUp();
  await pane.write('exit 7\r');
  expect(await terminal.status).toBe(7);
});
