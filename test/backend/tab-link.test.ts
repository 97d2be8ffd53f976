import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Terminal } from '@xterm/headless';
import type { Client, PaneInfo } from 'everpane';
import { describe, expect, onTestFinished } from 'vitest';
import { Emitter } from 'vscode-jsonrpc/node';
import type { PaneSource } from '../../src/extension/terminal/pane-source';
import { TabLink } from '../../src/extension/terminal/tab-link';
import { test } from '../support/instance';
import { numbers, plainShell, script } from '../support/panes';

const never = new Emitter().event;

/** A link to a real backend, with a headless xterm in the editor's place. */
class HeadlessTab {
  readonly xterm = new Terminal({
    cols: 80,
    rows: 30,
    allowProposedApi: true,
    windowOptions: { getWinSizeChars: true },
  });
  readonly errors: string[] = [];
  readonly withheld: string[] = [];
  readonly connectionChanged = new Emitter();
  readonly backend;
  readonly link: TabLink;
  exitCode: number | undefined;
  private isDrawn = false;

  constructor(client: Client, source: Partial<PaneSource>) {
    const panes = new Map<string, PaneInfo>();
    const changed = new Emitter();
    void client.subscribe((event) => {
      for (const pane of event.panes ?? (event.pane ? [event.pane] : [])) panes.set(pane.id, pane);
      changed.fire(event);
    });
    this.backend = {
      current: client,
      stopped: false,
      panes,
      onDidChange: changed.event,
      onDidChangeConnection: this.connectionChanged.event,
      client: async () => client,
    };
    const window = {
      ...{ hasFocus: true, isResponding: true, scrollbackLines: 1000, links: {} },
      ...{ onDidChange: never, onDidChangeLayout: never },
      ...{ onDidMoveFocus: never, onDidChangeAppearance: never },
      showError: (error) => this.errors.push(String(error)),
      logError: () => {},
      isOnClipboard: async (text) => text === 'copied\r',
      offerWithheldText: async (text) => !this.withheld.push(text),
    };
    const ended = async ({ exitCode }) => ({ type: 'close', exitCode });
    const link = (this.link = new TabLink({ backend: this.backend, window }, { ended, ...source }));
    link.onDidWrite((text) => this.xterm.write(text));
    link.onDidClose((code) => (this.exitCode = code));
    this.xterm.onData((data) => link.handleInput(data));
    // Like the editor's xterm, it knows its colours only once it has been on screen.
    this.xterm.parser.registerOscHandler(11, () => {
      if (this.isDrawn) link.handleInput('\x1b]11;rgb:0000/0000/0000\x1b\\');
      return true;
    });
    link.open({ columns: 80, rows: 30 });
    onTestFinished(() => link.close());
  }

  resize(cols: number, rows: number) {
    this.isDrawn = true;
    this.xterm.resize(cols, rows);
    this.link.setDimensions({ columns: cols, rows });
  }

  setConnection(client: Client | undefined) {
    this.backend.current = client;
    this.connectionChanged.fire(undefined);
  }

  rows() {
    const { active } = this.xterm.buffer;
    return Array.from({ length: active.length }, (_, y) =>
      active.getLine(y)!.translateToString(true),
    );
  }

  shows(text: string) {
    return expect.poll(() => this.rows().join('\n')).toContain(text);
  }

  reaches(kind: string) {
    return expect.poll(() => this.link.state.kind).toBe(kind);
  }
}

test('a hidden tab leaves its pane the size it has, until the tab is shown', async ({ client }) => {
  const pane = await plainShell(client, { size: { cols: 100, rows: 10 } });
  const tab = new HeadlessTab(client, { pane: pane.id });
  await tab.reaches('live');
  tab.link.handleInput('stty size\r');
  await pane.waitFor(/^10 100$/);
  tab.resize(90, 20);
  await tab.shows('10 100');
  expect(await pane.info()).toMatchObject({ cols: 90, rows: 20 });
});

test('a new pane starts at the real size, gets early input once, and closes its tab', async ({
  client,
}) => {
  const tab = new HeadlessTab(client, {
    pane: async (size) =>
      (await script(client, 'stty size; read a; exit $a', { size: await size() })).id,
  });
  tab.link.handleInput('7\r');
  tab.resize(70, 9);
  await tab.reaches('closed');
  await tab.shows('9 70');
  expect(tab.exitCode).toBe(7);
});

test.for([
  ['has been reported', true],
  ['has not been reported yet', false],
])(
  'a repaint repeats no row after a change of height that %s',
  async ([, isReported], { client }) => {
    const pane = await script(client, 'seq 200; exec cat', { size: { cols: 60, rows: 10 } });
    const tab = new HeadlessTab(client, { pane: pane.id });
    tab.resize(60, 10);
    await tab.shows('200');

    const { screen } = tab.link;
    const show = screen!.show.bind(screen);
    const repainted = new Promise<void>((resolve) => {
      screen!.show = (item) => {
        if (item.type === 'repaint') {
          screen!.show = show;
          if (isReported) tab.resize(60, 5);
          else tab.xterm.resize(60, 5);
          resolve();
        }
        return show(item);
      };
    });
    tab.resize(60, 40);
    await repainted;
    await pane.write('end\r');
    await tab.shows('end');
    tab.resize(60, 5);
    await expect.poll(() => pane.info()).toMatchObject({ rows: 5 });
    await expect.poll(() => tab.rows().filter(Boolean)).toEqual([...numbers(1, 200), 'end', 'end']);
  },
);

describe('across a broken connection', () => {
  test('keys wait, and the scrollback is not doubled', async ({ instance, client }) => {
    const pane = await script(client, 'stty -echo; seq 100; exec cat');
    const first = await instance.connect();
    const tab = new HeadlessTab(first, { pane: pane.id });
    tab.resize(80, 24);
    await tab.shows('100');
    tab.setConnection(undefined);
    first.disconnect();
    await tab.reaches('reconnecting');
    tab.link.handleInput('meanwhile\r');
    tab.setConnection(client);
    await tab.shows('meanwhile');
    expect(tab.rows().filter(Boolean)).toEqual([...numbers(1, 100), 'meanwhile']);
    expect(tab.errors).toEqual([]);
  });

  test('keys for a program that has ended are reported, and not typed at the next', async ({
    instance,
    client,
  }) => {
    const pane = await script(client, 'echo old; exec cat');
    const first = await instance.connect();
    const tab = new HeadlessTab(first, { pane: pane.id });
    tab.resize(80, 24);
    await tab.shows('old');
    tab.setConnection(undefined);
    first.disconnect();
    await tab.reaches('reconnecting');
    tab.link.handleInput('secret\r');
    await pane.kill();
    await pane.wait();
    await pane.revive({ program: 'cat', args: [] });
    tab.setConnection(client);
    await tab.reaches('live');
    tab.link.handleInput('later\r');
    await tab.shows('later');
    expect(await pane.history()).not.toContain('secret');
    expect(tab.errors).toEqual([expect.stringContaining('did not reach')]);
  });
});

describe('just after being restored, whole lines', () => {
  test.for([
    ['are a paste in a focused tab', '', true, true],
    ['are withheld without the focus', '', false, false],
    ['are withheld where a paste would be bracketed', '\\033[?2004h', true, false],
    ['are withheld from a full-screen program', '\\033[?1049h', true, false],
  ])('%s', async ([, modes, hasFocus, isTyped], { client }) => {
    const pane = await plainShell(client);
    await pane.write(`printf '${modes}%s\\n' ready; cat\r`);
    const tab = new HeadlessTab(client, { pane: pane.id, restored: true });
    tab.resize(80, 24);
    await expect.poll(() => tab.rows()).toContain('ready');
    await expect.poll(() => tab.link.pane).toMatchObject({ foreground: 'cat', busy: true });
    if (hasFocus) tab.link.handleInput('\x1b[I');
    tab.link.handleInput('a line\r');
    tab.link.handleInput('!');
    await tab.shows('!');
    expect(tab.rows().includes('a line')).toBe(isTyped);
    expect(tab.withheld).toEqual(isTyped ? [] : ['a line\r']);
  });

  test('that are pasted before the tab is drawn arrive, marked as the program asked', async ({
    client,
  }) => {
    const pane = await script(client, `stty -echo; printf '\\033[?2004hready\\n'; cat -v`);
    await pane.waitFor('ready');
    const tab = new HeadlessTab(client, { pane: pane.id, restored: true });
    for (const input of ['sent\r', 'copied\r', '\x1b[I', 'k', '\r']) tab.link.handleInput(input);
    tab.resize(80, 24);
    await tab.shows('^[[200~copied\n^[[201~k');
    expect(tab.withheld).toEqual(['sent\r']);
  });
});

test("a dropped file's path is quoted at a prompt, in its place among the keys", async ({
  instance,
  client,
}) => {
  const file = join(instance.scratch, "it's é.txt");
  writeFileSync(file, 'dropped\n');
  const pane = await plainShell(client);
  const tab = new HeadlessTab(client, { pane: pane.id });
  tab.resize(200, 24);
  await tab.shows('$');
  for (const input of ['cat ', file, '\r', '/bin/echo not a file', '\r'])
    tab.link.handleInput(input);
  await pane.waitFor(/dropped$/);
  await pane.waitFor(/^not a file$/);
});

test.for(['\\033c', '\\033[?1;2004;25l'])(
  'pastes count as marked only until the program prints %s',
  async (sequence, { client }) => {
    const pane = await script(client, `printf '\\033[?2004h'; read x; printf '${sequence}'; cat`);
    const tab = new HeadlessTab(client, { pane: pane.id });
    tab.resize(80, 24);
    await expect.poll(() => tab.link.screen.bracketsPastes).toBe(true);
    await pane.write('\r');
    await expect.poll(() => tab.link.screen.bracketsPastes).toBe(false);
  },
);
