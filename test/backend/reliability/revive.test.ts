import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/instance';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { Viewer } from '../../support/viewer';
import { directoryOf, eventually, printed, restart, warningsOf } from './support';

const DIVIDER = /^Everpane: .* a new shell$/;
const running = (source: string) => ({ program: 'sh', args: ['-c', `${source}; exec cat`] });

test.concurrent(
  'everpane revive starts a shell in the last directory, under the same id and name',
  async ({ client, instance }) => {
    const directory = join(instance.scratch, 'a b é');
    mkdirSync(directory);
    const pane = await plainShell(client, { name: 'web', cwd: instance.scratch });
    await pane.write(`cd 'a b é'; echo old-$((1 + 1))\n`);
    await pane.waitFor(/^old-2$/);
    const next = await restart(instance, client);

    const result = await instance.cli(['revive', 'web'], { env: { SHELL: '/bin/sh', PS1: '' } });
    expect(result).toEqual({ code: 0, stdout: `${pane.id}\n`, stderr: '' });
    const revived = next.pane(pane.id);
    await revived.write('echo "in $PWD"\n');
    await revived.waitFor(/in \/.*é$/);
    expect(await revived.history()).toMatch(/old-2\n[^]*a new shell\n[^]*in \/.*\/a b é\n/);
    expect(await revived.info()).toMatchObject({ name: 'web', state: 'running', cwd: directory });
    await expect(revived.revive()).rejects.toMatchObject({ code: 'PaneRunning' });
  },
);

test.concurrent(
  'a directory that has gone gives way to its parent, and says so',
  async ({ client, instance }) => {
    const cwd = join(instance.scratch, 'gone');
    mkdirSync(cwd);
    const { id } = await plainShell(client, { cwd, size: { cols: 200, rows: 24 } });
    const next = await restart(instance, client, 'SIGTERM', () => rmSync(cwd, { recursive: true }));
    expect(await next.pane(id).revive(running('true'))).toMatchObject({
      missingDirectory: cwd,
      pane: { cwd: instance.scratch },
    });
    expect(await next.pane(id).screen()).toContain(`gone is gone, so it starts in`);
  },
);

test.concurrent(
  'the command that was running is offered exactly as typed, and is not run',
  async ({ client, instance }) => {
    const typed = String.raw`touch  "ran é"; echo 'a;b\n' && sleep 600`;
    const options = { program: 'bash', cwd: instance.scratch, env: { HOME: instance.scratch } };
    const pane = await client.spawn(options);
    await eventually(async () => (await pane.info()).phase).toBe('prompt');
    await pane.write(`${typed}\n`);
    await pane.waitFor(/^a;b/);
    // The screen's file holds the command sooner, but this one is what the next backend reads.
    const description = join(directoryOf(instance, pane), 'pane.json');
    await eventually(() => readFileSync(description, 'utf8')).toMatch(/"commandLine":"/);
    const next = await restart(instance, client, 'SIGKILL');
    rmSync(join(instance.scratch, 'ran é'));

    const revived = next.pane(pane.id);
    expect((await revived.revive(options)).interrupted).toBe(typed);
    await eventually(async () => (await revived.info()).phase).toBe('prompt');
    expect((await revived.run('ls')).output).not.toContain('ran');
    expect(await revived.history()).toContain(`Was running: ${typed}`);

    const last = await restart(instance, next);
    expect((await last.pane(pane.id).revive(options)).interrupted).toBeNull();
  },
);

test.concurrent(
  'a program that was not a shell is offered as a command line',
  async ({ client, instance }) => {
    const { id } = await client.spawn({ program: 'tail', args: ['-f', '/dev/null', "it's"] });
    const next = await restart(instance, client);
    const { interrupted } = await next.pane(id).revive(running('true'));
    expect(interrupted).toBe(String.raw`tail -f /dev/null 'it'\''s'`);
  },
);

test.concurrent(
  'a pane can be revived again and again, at any size, and keeps each line once',
  async ({ client: first, instance }) => {
    let client = first;
    const { id } = await printed(client, 'seq 100');
    const sizes = [
      [120, 60],
      [30, 5],
      [90, 200],
      [80, 24],
      [20, 2],
      [200, 40],
    ];
    for (const [round, [cols, rows]] of sizes.entries()) {
      client = await restart(instance, client);
      const pane = client.pane(id);
      const [from, to] = [100 * round + 101, 100 * round + 200];
      await pane.revive({
        ...running(`seq ${from} ${to}; echo end${round}`),
        size: { cols, rows },
      });
      await pane.waitFor(new RegExp(`^end${round}$`));
      // This pulls stored lines back onto the screen, or pushes others off it.
      await pane.resize({ cols: cols + 7, rows: round % 2 ? rows + 150 : 3 });
    }
    client = await restart(instance, client);
    const lines = linesOf(await client.pane(id).history());
    expect(lines.filter((line) => /^\d+$/.test(line))).toEqual(numbers(1, 700));
    expect(lines.filter((line) => DIVIDER.test(line))).toHaveLength(sizes.length);
    expect(await warningsOf(client)).toEqual([]);
  },
);

test.concurrent(
  'a pane lost inside a full-screen program shows it, and is revived with sane modes',
  async ({ client, instance }) => {
    const wild = String.raw`\033[?1049h\033[?1000h\033[?2004h\033[?1h\033[?25l\033[?7l\033[4h\033[3;9r\033[41m`;
    const { id } = await printed(client, String.raw`seq 50; printf '${wild}FULL\n'`);
    const next = await restart(instance, client);
    const pane = next.pane(id);
    expect(await pane.screen()).toContain('FULL');

    await pane.revive(running('seq 51 100'));
    await pane.waitFor(/^100$/);
    const lines = linesOf(await pane.history());
    expect(lines.filter((line) => /^\d+$/.test(line))).toEqual(numbers(1, 100));
    expect(lines[50]).toMatch(DIVIDER);
    const fresh = await printed(next, 'true');
    const [revived, plain] = await Promise.all([Viewer.attach(pane), Viewer.attach(fresh)]);
    expect(revived.terminal.terminal.modes).toEqual(plain.terminal.terminal.modes);
    expect(revived.terminal.terminal.buffer.active.type).toBe('normal');
  },
);

test.concurrent(
  'a revival that cannot start leaves the pane as it was',
  async ({ client, instance }) => {
    const pane = await script(client, 'echo last words; exit 4');
    await pane.wait();
    const program = join(instance.scratch, 'plain');
    writeFileSync(program, '');
    await expect(pane.revive({ program })).rejects.toMatchObject({ code: 'ProgramNotFound' });
    expect(await pane.info()).toMatchObject({ state: 'exited', exitCode: 4 });
    expect(await pane.screen()).toBe('last words\n');
  },
);

test.concurrent(
  'after a reboot, a program is not started again without the variables that it was given',
  async ({ client, instance }) => {
    const program = ['sh', '-c', 'echo "port $PORT."; exec cat'];
    await instance.cli(['new', '--name', 'web', '--env', 'PORT=8080', '--', ...program]);
    await client.pane('web').waitFor(/^port 8080/);
    const pane = (await restart(instance, client)).pane('web');
    const refusal = { code: 2, stderr: expect.stringMatching(/needs PORT in its environment/) };
    const env = { SHELL: '/bin/bash', PORT: undefined };
    expect(await instance.cli(['restart', 'web'], { env })).toMatchObject(refusal);
    expect(await instance.cli(['revive', 'web', '--run'], { env })).toMatchObject(refusal);
    expect(await instance.cli(['restart', 'web'], { env: { PORT: '81' } })).toMatchObject({
      code: 0,
    });
    await pane.waitFor(/^port 81/);
    expect(await pane.history()).not.toContain('port .');
  },
);

test.concurrent(
  'a revived shell restarts once the variables that it was given are set again',
  async ({ client, instance }) => {
    await instance.cli(['new', '--name', 'web', '--env', 'PORT=8080', '--', 'sh']);
    await client.pane('web').write('echo "port $PORT."\n');
    await client.pane('web').waitFor(/port 8080/);
    const pane = (await restart(instance, client)).pane('web');
    const env = { SHELL: '/bin/sh', PORT: undefined };
    expect(await instance.cli(['revive', 'web'], { env })).toMatchObject({ code: 0 });
    expect(await instance.cli(['restart', 'web'], { env })).toMatchObject({ code: 2 });
    expect(await instance.cli(['restart', 'web'], { env: { PORT: '81' } })).toMatchObject({
      code: 0,
    });
    await pane.write('echo "port $PORT."\n');
    await pane.waitFor(/port 81/);
  },
);

test.concurrent('a lost pane no longer waits for an answer', async ({ client, instance }) => {
  const pane = await printed(client, 'true');
  await pane.update({ activity: 'waiting' });
  expect((await pane.info()).attention).toMatchObject({ message: 'Waiting for you' });
  const lost = await (await restart(instance, client)).pane(pane.id).info();
  expect(lost).toMatchObject({ state: 'lost', activity: null, attention: null });
});
