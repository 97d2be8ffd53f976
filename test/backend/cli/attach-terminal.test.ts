import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { expect, onTestFinished } from 'vitest';
import { plainShell, script } from '../../support/panes';
import { childrenOf, cutPower, untilGone } from '../../support/processes';
import { CLI, DETACH, test } from './terminals';

/** All that a full-screen program might leave behind. */
const MESS = [
  '\x1b[>1u\x1b[22;0t\x1b]2;theirs\x07\x1b[?1049h\x1b[>5u\x1b[>4;2m\x1b[?1;1002;1004;1006;2004h',
  '\x1b[?7;25l\x1b[4h\x1b=\x1b[5 q\x1b]11;#123456\x07\x1b]4;1;#654321\x07\x1b[3g',
  '\x1b[3;9r\x1b[?6h\x1b[1;41mmessy\x1b(0',
].join('');

const QUERIES = [
  ...[1, 6, 7, 25, 66, 1002, 1004, 1006, 1049, 2004].map((mode) => `\x1b[?${mode}$p`),
  ...['m', 'r', ' q'].map((setting) => `\x1bP$q${setting}\x1b\\`),
  '\x1b[4$p\x1b[?u\x1b]11;?\x07\x1b]4;1;?\x07\x1b[c',
].join('');

/** Writes the terminal's answers about its state to a file. */
const ASK = `
  process.stdin.setRawMode(true);
  process.stdout.write(${JSON.stringify(QUERIES)});
  let answers = '';
  process.stdin.on('data', (data) => {
    if (!/\\[\\?[\\d;]+c$/.test((answers += data))) return;
    require('fs').writeFileSync(process.argv[1], answers);
    process.exit();
  });`;

const WAYS_OUT = {
  detaching: [0, ({ outer }) => outer.write(DETACH)],
  SIGTERM: [143, ({ pid }) => process.kill(pid, 'SIGTERM')],
  SIGHUP: [129, ({ pid }) => process.kill(pid, 'SIGHUP')],
  "the program's death": [137, ({ pane }) => pane.kill()],
  "the keeper's death": [1, ({ client }) => cutPower(client)],
};

test.for(Object.keys(WAYS_OUT))(
  'after %s, the terminal has its own modes, colours, title and settings back',
  async (way, { instance, client, terminal }) => {
    const [status, leave] = WAYS_OUT[way];
    const pane = await script(client, 'echo ready; read _; printf %s "$MESS"; cat', {
      name: 'tui',
      env: { MESS },
    });
    const outer = await terminal(
      `printf '\\033]2;mine\\007\\033]11;#102030\\007'; stty erase ^H
      state() { "$node" -e "$ASK" "$1"; stty -g >> "$1"; }
      state before; everpane attach tui; status=$?; state after; printf 'q\\tq\\n'; exit $status`,
      { env: { ASK } },
    );
    await outer.waitFor(/ready/);
    await outer.write('\r');
    await outer.waitFor(/messy/);
    const [pid] = childrenOf((await outer.info()).pid);
    await leave({ outer, pid, pane, client });

    expect((await outer.wait()).exitCode).toBe(status);
    const [before, after] = ['before', 'after'].map((name) =>
      readFileSync(join(instance.scratch, name), 'utf8'),
    );
    expect(before).toContain('rgb:1010/2020/3030');
    expect(after).toBe(before);
    expect(await outer.screen()).toMatch(/^q {7}q$/m);
    expect(await outer.snapshot().then(String)).not.toContain('messy');
  },
);

/** A terminal that answers nothing, and keeps all that it is sent. */
function muteTerminal(instance, args: string[]) {
  const pty = spawn(CLI[0], [CLI[1], ...args], { env: instance.env, cols: 80, rows: 24 });
  const terminal = { pty, text: '', exit: new Promise((resolve) => pty.onExit(resolve)) };
  pty.onData((data) => (terminal.text += data));
  onTestFinished(() => pty.kill('SIGKILL'));
  return terminal;
}

test('a terminal that answers no query works, and gets its title back', async ({
  instance,
  client,
}) => {
  const pane = await plainShell(client);
  const terminal = muteTerminal(instance, ['attach', pane.id]);
  await expect.poll(() => terminal.text).toContain('$ ');
  // As vim does when it quits after an attach, and when it is still running at the detach.
  terminal.pty.write("printf '\\e[23;0t\\e[22;0t\\e]2;vim\\a'; seq 100000\r");
  await expect.poll(() => terminal.text).toContain('\n100000\r');
  terminal.pty.write(DETACH);
  expect(await terminal.exit).toMatchObject({ exitCode: 0 });

  const saved: string[] = [];
  let title: string | undefined = 'mine';
  for (const [, action, text] of terminal.text.matchAll(/\x1b(?:\[(2[23]);0t|\]2;(.*?)\x07)/g)) {
    if (action === '22') saved.push(title);
    else title = text ?? saved.pop();
  }
  expect({ title, saved }).toEqual({ title: 'mine', saved: [] });
});

test('a terminal that has stopped reading can still interrupt and detach', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'trap "echo stopped; exec cat" INT; echo ready; read _; yes');
  const terminal = muteTerminal(instance, ['attach', pane.id]);
  await expect.poll(() => terminal.text).toContain('ready');
  terminal.pty.pause();
  terminal.pty.write('\r');
  await expect.poll(async () => (await pane.lines().next()).value.from).toBeGreaterThan(500_000);
  terminal.pty.write('\x03');
  await pane.waitFor(/stopped/);
  terminal.pty.write(DETACH);
  await untilGone(terminal.pty.pid);
  expect(await pane.info()).toMatchObject({ state: 'running', clients: 0 });
});

test('an attach that is suspended and resumed takes keys again', async ({ client, terminal }) => {
  await script(client, 'stty raw -echo; echo ready; exec cat -v', { name: 'raw' });
  // Shells put their own settings back when a job stops, and leave it to the job to undo that.
  const outer = await terminal(
    'set -m; "$node" "$cli" attach raw; stty sane; echo suspended; fg; echo "left $?"; cat',
  );
  await outer.waitFor(/ready/);
  await outer.signal('SIGSTOP');
  await outer.waitFor(/suspended/);
  await client.pane('raw').write('resumed');
  await outer.waitFor(/resumed/);
  await outer.write('\x01');
  await client.pane('raw').waitFor(/\^A/);
  await outer.write(DETACH);
  await outer.waitFor(/^left 0$/);
});

test('a terminal larger than any pane gives it the largest size', async ({ instance, client }) => {
  const pane = await plainShell(client);
  const terminal = muteTerminal(instance, ['attach', pane.id]);
  await expect.poll(() => terminal.text).toContain('$ ');
  terminal.pty.resize(2000, 2000);
  await expect.poll(() => pane.info()).toMatchObject({ cols: 2000, rows: 500, clients: 1 });
});

test("a program's questions about colours are answered from the attached terminal", async ({
  client,
  terminal,
}) => {
  const source = `stty raw -echo; echo ready; head -c1 >/dev/null; printf '\\033]11;?\\007'; cat -v`;
  const pane = await script(client, source, { name: 'asks' });
  const outer = await terminal(`printf '\\033]11;#fdf6e3\\007'; everpane attach asks`);
  await outer.waitFor(/ready/);
  await outer.write('x');
  expect((await pane.waitFor(/rgb/)).trim()).toBe('^[]11;rgb:fdfd/f6f6/e3e3^[\\');
});

test("a program's clipboard read reaches the terminal that drives it, and the answer comes back", async ({
  instance,
  client,
}) => {
  const pane = await script(
    client,
    String.raw`stty raw -echo; echo ready; head -c1 >/dev/null; printf '\033]52;c;?\007'; cat -v`,
  );
  const terminal = muteTerminal(instance, ['attach', pane.id]);
  await expect.poll(() => terminal.text).toContain('ready');
  terminal.pty.write('x');
  await expect.poll(() => terminal.text).toContain('\x1b]52;c;?');
  terminal.pty.write('\x1b]52;c;aGk=\x07');
  expect((await pane.waitFor(/52/)).trim()).toBe('^[]52;c;aGk=^G');
});
