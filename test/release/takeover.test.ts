/** This build's backend takes over from a release's, under that release's keeper and running panes. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Client, type PaneInfo, restartBackend } from 'everpane';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { version as ourVersion } from '../../package.json';
import { RELEASES, whyUnavailable } from '../../scripts/releases';
import { SHELLS, userShell } from '../backend/cli/shells';
import { crash } from '../backend/keeper/support';
import { eventually, warningsOf } from '../backend/reliability/support';
import { Instance } from '../support/instance';
import { linesOf, numbers, plainShell, script } from '../support/panes';
import { isAlive } from '../support/processes';
import { describeRelease, libraryIn, releaseDist } from '../support/releases';
import { Reference } from '../support/terminal/reference';
import { stateOf } from '../support/terminal/state';
import { Viewer } from '../support/viewer';

const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;

/** The flood ends by itself well within the history's limit, however slow the machine is. */
const FLOOD = `n=0; until [ -e go ] || [ $n = 600000 ]; do
  seq -f '%.0f é漢' $((n + 1)) $((n += 5000)); sleep 0.1; done; echo "END $n"; exec cat`;

const WAYS = [
  { way: 'an update', persist: true, hung: false, crashes: false },
  // Nothing is on disk, so all that comes back was in the keeper's records and logs.
  { way: 'a restart of a hung backend', persist: false, hung: true, crashes: false },
  // The second of our backends finds the release's records beside those of the first.
  { way: 'an update and then a crash', persist: false, hung: false, crashes: true },
];

function declareTests(version: string, { persist, hung, crashes }: (typeof WAYS)[number]) {
  let instance: Instance;
  /** The release's client, which stands for a window that has not been reloaded. */
  let old: Client;
  let client: Client;
  let released: Client['backend'];
  let before: PaneInfo[];
  let vimSnapshot: string;
  let typist: Viewer;
  let runs: ReturnType<Instance['cli']>[];
  const file = (name: string) => join(instance.scratch, name);

  async function startPanes() {
    const cwd = instance.scratch;
    const finished = await script(old, 'seq 3000; exit 7', { name: 'finished', meta: { a: 1 } });
    await finished.wait();

    const args = ['-u', 'NONE', '-N', '-n', '-i', 'NONE', '+set mouse=a encoding=utf-8', 'notes'];
    const vim = await old.spawn({ program: 'vim', args, cwd, name: 'vim' });
    // Until vim has drawn its screen, the terminal itself would echo the text.
    await vim.waitFor(/^~/);
    await vim.write('ibefore é漢');
    await vim.waitFor(/before é漢/);
    await eventually(async () => vimSnapshot === (vimSnapshot = String(await vim.snapshot()))).toBe(
      true,
    );

    const cut = String.raw`printf 'ready\n\033[3'; ${untilFile('go')}; printf '1mred\n'; exec cat`;
    await (await script(old, cut, { cwd, name: 'cut' })).waitFor(/^ready$/);

    typist = await Viewer.drive(await plainShell(old, { cwd, name: 'typing' }), 70, 10);
    typist.attachment.write('seq 50\r');
    await typist.shows(/^50$/);
    await typist.until(() => typist.terminal.lines().at(-1) === '$ ');
    typist.attachment.write('echo one');
    await typist.shows(/^\$ echo one$/);

    writeFileSync(file('job'), `echo $1 >> $1-runs; seq 3; ${untilFile('go')}; seq 4 6; exit 3`);
    writeFileSync(file('.zshrc'), '');
    for (const name of SHELLS) await (await userShell(instance, old, name, { name })).run('true');
    const dist = releaseDist(version);
    runs = SHELLS.map((name) => instance.cli(['run', name, '--', `sh job ${name}`], { dist }));
    for (const name of SHELLS) await old.pane(name).waitFor(/^3$/);

    const history = { lines: 1_000_000 };
    await (await script(old, FLOOD, { cwd, name: 'flood', history })).waitFor(/^\d{5}/);
  }

  beforeAll(async () => {
    if (whyUnavailable(version)) return;
    instance = new Instance();
    old = await libraryIn(releaseDist(version)).connect({ home: instance.home, reconnect: true });
    released = old.backend;
    await old.configure({ persist });
    await startPanes();
    before = await old.list();

    if (hung) process.kill(released.pid, 'SIGSTOP');
    typist.attachment.write(' two');
    if (hung) await restartBackend({ home: instance.home });
    client = await instance.connect();
    if (crashes) client = await crash(instance, client);
    writeFileSync(file('go'), '');
  });

  afterAll(async () => {
    old?.disconnect();
    if (released && isAlive(released.pid)) process.kill(released.pid, 'SIGCONT');
    await instance?.dispose();
  });

  test('the keeper and every program are the same processes', async () => {
    expect(released.build.version).toBe(version);
    expect(client.backend).toMatchObject({
      build: { version: ourVersion },
      keeperPid: released.keeperPid,
    });
    const lasting = ({ id, name, pid, state, cols, rows, meta, createdAt }: PaneInfo) =>
      JSON.stringify({ id, name, pid, state, cols, rows, meta, createdAt });
    expect((await client.list()).map(lasting)).toEqual(before.map(lasting));
    expect(await warningsOf(client)).toEqual([]);
  });

  test('a flood loses and repeats no line', async () => {
    const end = await client.pane('flood').waitFor(/^END \d+$/, { from: 'screen' });
    const lines = linesOf(await client.pane('flood').history()).slice(0, -1);
    expect(lines.length).toBe(Number(end.slice(4)));
    expect(lines.findIndex((line, index) => line !== `${index + 1} é漢`)).toBe(-1);
  });

  test('a full-screen program has the same screen and modes, and its unsaved text', async () => {
    const vim = client.pane('vim');
    const { cols, rows } = await vim.info();
    const shown = (snapshot: string) => stateOf(new Reference({ cols, rows }).write(snapshot));
    expect(shown(String(await vim.snapshot()))).toEqual(shown(vimSnapshot));
    await vim.write(' after\x1b:wq\r');
    expect(await vim.wait()).toMatchObject({ exitCode: 0 });
    expect(readFileSync(file('notes'), 'utf8')).toBe('before é漢 after\n');
  });

  test('an escape sequence that was half written is finished', async () => {
    await client.pane('cut').waitFor(/red$/, { from: 'screen' });
    expect(linesOf(await client.pane('cut').history())).toEqual(['ready', 'red']);
  });

  test("a half-typed line in the release's attachment gets each key once", async () => {
    typist.attachment.write(' three | tee -a typed\r');
    await typist.shows(/^one two three$/);
    await typist.until(() => typist.terminal.lines().at(-1) === '$ ');
    expect(readFileSync(file('typed'), 'utf8')).toBe('one two three\n');
    const line = '$ echo one two three | tee -a typed';
    expect(typist.terminal.lines()).toEqual([
      ...['$ seq 50', ...numbers(1, 50)],
      ...[line, 'one two three', '$ '],
    ]);
  });

  test.for(SHELLS)(
    "in %s, the release's run in progress ends once, and ours works after it",
    async (name) => {
      expect(await runs[SHELLS.indexOf(name)]).toEqual({
        code: 3,
        stdout: '1\n2\n3\n4\n5\n6\n',
        stderr: '',
      });
      expect(readFileSync(file(`${name}-runs`), 'utf8')).toBe(`${name}\n`);
      const pane = client.pane(name);
      expect(await pane.run('echo next')).toMatchObject({ output: 'next\n', exitCode: 0 });
      expect(await pane.commands()).toMatchObject([
        { commandLine: 'true', exitCode: 0 },
        { commandLine: `sh job ${name}`, exitCode: 3 },
        { commandLine: 'echo next', exitCode: 0 },
      ]);
    },
  );

  test('a finished pane has its status and history, on disk only if that is wanted', async () => {
    const pane = client.pane('finished');
    expect(await pane.wait()).toEqual({ exitCode: 7, signal: null });
    expect(linesOf(await pane.history())).toEqual(numbers(1, 3000));
    const { id } = await pane.info();
    await eventually(() => existsSync(join(instance.home, 'panes', id))).toBe(persist);
  });

  test("the release's keeper starts, resizes and ends a new pane", async () => {
    const pane = await plainShell(client);
    const { pid } = await pane.info();
    await pane.resize({ cols: 50, rows: 12 });
    await pane.write('stty size\r');
    await pane.waitFor(/^12 50$/);
    await pane.close();
    expect(isAlive(pid)).toBe(false);
  });
}

// Release 0.1.0 had no keeper.
for (const version of Object.keys(RELEASES).filter((each) => each !== '0.1.0')) {
  describeRelease(version, () => {
    describe.for(WAYS)('after $way', (way) => declareTests(version, way));
  });
}
