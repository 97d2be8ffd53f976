import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/instance';
import { WINDOWS, scriptFile, start, wrapper } from './programs';

const REPORT = `fs.writeFileSync('report', JSON.stringify({
  args: process.argv.slice(2), cwd: process.cwd(), env: process.env }))`;

function reportIn(folder: string) {
  return JSON.parse(readFileSync(join(folder, 'report'), 'utf8'));
}

test('a program gets its arguments, directory and environment intact', async ({ instance }) => {
  const cwd = join(instance.scratch, 'café au lait');
  mkdirSync(cwd);
  const args = ['', 'a b', '"quoted"', 'end\\', 'a b\\', '\\"', "it's", '*', '%PATH%', '$HOME'];
  args.push('a&b|c', '日本語', 'two\nlines', '--name=a b');
  const pane = await start(instance, REPORT, { args, cwd, env: { GREETING: 'ça va = 1' } });
  expect(await pane.wait()).toEqual({ exitCode: 0, signal: null });
  expect(reportIn(cwd)).toMatchObject({
    args,
    cwd,
    env: { GREETING: 'ça va = 1', EVERPANE_PANE: pane.id },
  });
});

test("a script is found on the pane's own PATH, and gets its arguments", async ({
  instance,
  client,
}) => {
  const bin = join(instance.scratch, 'my tools (x86)');
  mkdirSync(bin);
  wrapper(bin, 'tool', scriptFile(instance, REPORT));
  const args = ['plain', 'a b', 'a&b', '<in>', 'k=v', '', 'C:\\work\\'];
  const pane = await client.spawn({
    program: 'tool',
    args,
    cwd: instance.scratch,
    env: { PATH: bin },
  });
  expect(await pane.wait()).toEqual({ exitCode: 0, signal: null });
  expect(reportIn(instance.scratch).args).toEqual(args);
});

test('what cannot start is a typed error, and leaves no pane', async ({ instance, client }) => {
  const cwd = instance.scratch;
  const tool = wrapper(cwd, 'tool', 'unused');
  writeFileSync(join(cwd, 'notes.txt'), '');
  writeFileSync(join(cwd, 'broken.exe'), 'not a program');
  const cases = [
    [{ program: 'tool' }, 'ProgramNotFound', /not found on PATH/],
    [{ program: './notes.txt' }, 'ProgramNotFound', /is not an/],
    [{ program: tool, cwd: join(cwd, 'gone') }, 'DirectoryNotFound', /no such directory/],
    ...(WINDOWS
      ? [
          [{ program: 'C:tool' }, 'ProgramNotFound', /relative to a drive/],
          [{ program: tool, args: ['"&calc'] }, 'InvalidArgument', /batch file/],
          [{ program: './broken.exe' }, 'SpawnFailed', /Windows refused/],
        ]
      : []),
  ];
  for (const [options, code, message] of cases) {
    const error = await client.spawn({ cwd, ...options }).catch((error) => error);
    expect([error.code, error.message]).toEqual([code, expect.stringMatching(message)]);
  }
  expect(await client.list()).toEqual([]);
});

test('all output is there once the status is', async ({ instance }) => {
  const source = `for (let n = 1; n <= 300; n++) say('é ' + n); process.exitCode = 42`;
  const pane = await start(instance, source);
  expect(await pane.wait()).toEqual({ exitCode: 42, signal: null });
  const lines = (await pane.history()).trim().split(/ *\n/);
  expect(lines).toEqual(Array.from({ length: 300 }, (_, index) => `é ${index + 1}`));
});

test('a paste reaches the program whole and in order', async ({ instance }) => {
  const text = Array.from({ length: 4000 }, (_, index) => `${index}é`).join(',') + '!';
  const pane = await start(
    instance,
    `let got = '';
     keyboard().setRawMode(true).setEncoding('utf8').on('data', (more) => {
       if ((got += more).endsWith('!')) fs.writeFileSync('got', got), process.exit();
     });
     say('ready')`,
  );
  await pane.waitFor(/ready/);
  await pane.write(text);
  await pane.wait();
  expect(readFileSync(join(instance.scratch, 'got'), 'utf8')).toBe(text);
});

test('a program sees the size that it starts with', async ({ instance }) => {
  const size = { cols: 100, rows: 30 };
  const pane = await start(instance, `say(screen.columns + 'x' + screen.rows)`, { size });
  expect(await pane.waitFor(/\dx\d/)).toMatch(/^100x30/);
});

test("the default program is the user's shell, with the everpane command on its PATH", async ({
  instance,
}) => {
  instance.home = join(instance.scratch, 'José (state)');
  const client = await instance.connect();
  const shell = WINDOWS ? { PATH: 'C:\\windows\\system32' } : { SHELL: '/bin/sh' };
  const pane = await client.spawn({ cwd: instance.scratch, env: shell });
  expect((await pane.info()).program).toMatch(WINDOWS ? /cmd\.exe$/i : /\/sh$/);
  const line = 'everpane ls --json > panes.json';
  const inner = await client.spawn({
    cwd: instance.scratch,
    ...(WINDOWS ? { program: 'cmd', args: ['/c', line] } : { program: 'sh', args: ['-c', line] }),
  });
  expect(await inner.wait()).toEqual({ exitCode: 0, signal: null });
  const listed = JSON.parse(readFileSync(join(instance.scratch, 'panes.json'), 'utf8'));
  expect(listed.map(({ id }) => id)).toEqual([pane.id, inner.id]);
});
