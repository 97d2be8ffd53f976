import { expect } from 'vitest';
import { test } from '../../support/shared-backend';
import { linesOf, nodeScript, numbers, script } from '../../support/panes';
import { SHELLS, userShell } from './shells';
import { started } from './terminals';

test('keys follow the modes that the program has set, and a wrong name types nothing', async ({
  instance,
  client,
}) => {
  const pane = await script(client, String.raw`stty raw -echo; printf '\033[?1hready '; cat -v`);
  await pane.waitFor(/ready/);
  expect((await instance.cli(['send', pane.id, 'lost', '--key', 'Up', 'Upp'])).code).toBe(2);
  await instance.cli(['send', pane.id, 'a', '--key', 'Up', 'ctrl+c', '--key', 'y', '--enter']);
  expect(await pane.waitFor(/\^M/)).toBe('ready a^[OA^Cy^M');
});

/** Like an agent's interface, it is slow, and submits only on an Enter that comes well after the paste. */
const AGENT = String.raw`
  process.stdin.setRawMode(true);
  console.log('\x1b[?2004hready');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  let [text, pastedAt] = ['', 0];
  process.stdin.on('data', (data) => {
    if (String(data) === '\r' && Date.now() - pastedAt > 120) console.log('submitted', JSON.stringify(text));
    else console.log('pasted', (text += data).length, (pastedAt = Date.now()));
  });`;

test('a paste is bracketed, and the Enter after it submits', async ({ instance, client }) => {
  const pane = await nodeScript(client, AGENT);
  await pane.waitFor(/ready/);
  await instance.cli(['send', pane.id, '--paste', '--enter'], { input: 'one\ntwo' });
  expect(await pane.waitFor(/submitted/)).toBe(
    String.raw`submitted "\u001b[200~one\rtwo\u001b[201~"`,
  );
});

test('text is typed only if the screen matches, or is still the one that was seen', async ({
  instance,
  client,
}) => {
  const pane = await script(client, 'echo "Proceed?"; read a; echo "got $a"; cat');
  await pane.waitFor(/Proceed/);
  const seen = await pane.screen();
  const send = (text, pattern) =>
    instance.cli(['send', pane.id, text, '--enter', '--if-screen', pattern]);
  expect(await send('no', 'Delete')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing was typed'),
  });
  expect((await send('yes', '^Proceed\\?$')).code).toBe(0);
  expect(await pane.waitFor(/got/)).toBe('got yes');
  await expect(pane.send({ text: 'late', ifScreen: seen })).rejects.toMatchObject({
    code: 'ScreenMismatch',
  });
  await pane.send({ text: 'fresh', ifScreen: await pane.screen() });
  expect(await pane.waitFor(/fresh/)).toBe('fresh');
});

test('read --follow prints the last lines, then each new line once, until the pane ends', async ({
  instance,
  client,
}) => {
  const pane = await script(
    client,
    String.raw`stty -echo; seq 50; printf 5; read _; echo 1; read _; seq 52 30000;
    printf '\033[H\033[2J\033[3J'; echo 30001; printf 30002`,
  );
  await expect.poll(() => pane.screen()).toMatch(/\n50\n5\n$/);
  expect((await instance.cli(['read', pane.id, '--lines', '3'])).stdout).toBe('49\n50\n5\n');
  const follow = started(instance, ['read', pane.id, '--lines', '2', '--follow']);
  await expect.poll(() => follow.stdout).toBe('49\n50\n');
  await pane.write('\r');
  await expect.poll(() => follow.stdout).toBe('49\n50\n51\n');
  await pane.resize({ cols: 40, rows: 40 });
  await pane.write('\r');
  expect(await follow.exit).toBe(0);
  expect(linesOf(follow.stdout)).toEqual(numbers(49, 30_002));
});

test('a wait for new text passes over what is there, also as it scrolls or grows', async ({
  client,
}) => {
  const pane = await script(
    client,
    'stty -echo; echo ok 1; printf "ok 2"; read _; echo .; seq 99; echo ok 3; cat',
  );
  await pane.waitFor(/ok 2/);
  const waiting = pane.waitFor(/ok/, { from: 'now' });
  await pane.write('\r');
  expect(await waiting).toBe('ok 3');
});

test('wait --idle outlasts output, and --attention prints the mark', async ({
  instance,
  client,
}) => {
  const pane = await script(
    client,
    'read _; for i in 1 2 3 4 5 6 7 8; do echo $i; sleep 0.1; done; cat',
  );
  const marked = started(instance, ['wait', pane.id, '--attention']);
  await pane.write('\r');
  expect((await instance.cli(['wait', pane.id, '--idle', '0.6'])).code).toBe(0);
  expect(await pane.screen()).toMatch(/^8$/m);
  expect((await instance.cli(['wait', pane.id, '--idle', '9', '--timeout', '0.1'])).code).toBe(124);
  await pane.notify('look here');
  expect([await marked.exit, marked.stdout]).toEqual([0, 'look here\n']);
  expect((await instance.cli(['wait', pane.id, '--idle', '1', '--prompt'])).code).toBe(2);
});

test('a wait for the prompt outlasts the commands that have just been typed', async ({
  instance,
  client,
}) => {
  const pane = await userShell(instance, client, 'bash');
  await pane.waitForPrompt();
  await pane.write('sleep 0.3\rsleep 0.5; echo $((6 * 7))\r');
  await pane.waitForPrompt();
  expect(await pane.screen()).toMatch(/^42$/m);
  const plain = await script(client, 'cat');
  expect(await instance.cli(['wait', plain.id, '--prompt'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no shell marks'),
  });
});

test.for(SHELLS)(
  'run --stream prints as the output comes, in %s',
  async (shell, { instance, client }) => {
    const pane = await userShell(instance, client, shell);
    const source = 'stty -echo; echo first; read _; seq 20000; printf end; stty echo; exit 3';
    const run = started(instance, ['run', pane.id, '--stream', '--', 'sh', '-c', source]);
    await expect.poll(() => run.stdout).toBe('first\n');
    await pane.write('\r');
    expect(await run.exit).toBe(3);
    expect(run.stdout).toBe(['first', ...numbers(1, 20_000), 'end'].join('\n'));
  },
);

test('search keeps to one pane, prints context as grep does, and with --all sees what was cleared', async ({
  instance,
  client,
}) => {
  const source = String.raw`echo x0; printf '\033[H\033[2J\033[3J'; printf '%s\n' a x1 x2 b c d x3 e x4`;
  for (const name of ['p', 'q']) await (await script(client, source, { name })).wait();
  const cli = async (...args) => linesOf((await instance.cli(args)).stdout).join(' ');
  expect(await cli('search', 'x', '--pane', 'p', '-C', '1')).toBe(
    'p-1-a p:2:x1 p:3:x2 p-4-b -- p-6-d p:7:x3 p-8-e p:9:x4',
  );
  expect([await cli('search', 'x0'), await cli('search', 'x0', '--all')]).toEqual([
    '',
    'p:1:x0 q:1:x0',
  ]);
  expect(await cli('read', 'p', '--all')).toMatch(/^x0 a x1/);
});

test("commands lists a shell's journal, and read prints one command's output", async ({
  instance,
  client,
}) => {
  const pane = await userShell(instance, client, 'bash', { name: 'work' });
  for (const line of ['echo one', 'echo two; false']) await pane.run(line);
  const [failed, text, first, last, vague] = await Promise.all([
    instance.cli(['commands', '--failed', '--since', '1h30m', '--json']),
    instance.cli(['commands', 'work']),
    instance.cli(['read', 'work', '--command', '1']),
    instance.cli(['read', 'work', '--command', '-1']),
    instance.cli(['commands', '--since', '2']),
  ]);
  const [startedAt, endedAt] = [expect.any(Number), expect.any(Number)];
  expect(JSON.parse(failed.stdout)).toEqual([
    {
      pane: pane.id,
      index: 2,
      commandLine: 'echo two; false',
      cwd: instance.scratch,
      startedAt,
      endedAt,
      exitCode: 1,
    },
  ]);
  expect(linesOf(text.stdout)[1]).toMatch(/^work +1 +[\d-]{10} [\d:]{8} +\d+s +0 +echo one$/);
  expect([first.stdout, last.stdout, vague.code]).toEqual(['one\n', 'two\n', 2]);
});
