import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { type Editor, type EditorWindow, eventually, withEditor } from '../support/editor';
import { seededRandom } from '../support/terminal/random';

/** For a long walk: `WALK_STEPS=300 WALK_SEED=2 npm run test:editor -- test/editor/walk.test.ts`. */
const STEPS = Number(process.env.WALK_STEPS ?? 20);
const SEED = Number(process.env.WALK_SEED ?? 1);

/** More would scroll the panel's list of tabs, or leave a split too narrow for a command. */
const MOST_TABS = 6;
const MOST_SPLITS = 3;

/** Longer than Everpane takes to notice a rename or a loss of focus, for which the editor has no event. */
const QUIET_MS = 700;

/** Longer than Everpane waits after a key in a file, before it goes on with a restore. */
const PAUSE_MS = 2000;

const TASK = {
  label: 'serve',
  type: 'everpane',
  command: 'echo serving; exec cat',
  problemMatcher: [],
};

let editor: Editor;
/** The window where the person is. */
let window: EditorWindow;
/** A second one on the same folder, while that is open. */
let other: EditorWindow | undefined;
withEditor(
  {
    settings: {
      'terminal.integrated.tabs.hideCondition': 'never',
      'terminal.integrated.enableMultiLinePasteWarning': 'never',
      'workbench.editor.enablePreview': false,
    },
    files: {
      // Each shell shows its pane's id as its prompt, which tells namesakes apart.
      'home/.bashrc': "PS1='is $EVERPANE_PANE\\n$ '\n",
      'project/a.txt': 'a',
      'project/b.txt': 'b',
      'project/c.txt': 'c',
      'project/.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: [TASK] }),
    },
  },
  (...started) => ([editor, window] = started),
);

const random = seededRandom(SEED);
const oneOf = <T>(items: T[]) => items[Math.floor(random() * items.length)]!;

/** The panes that have tabs, and those that have been detached. */
const shown: string[] = [];
const detached: string[] = [];
let names = 0;
let typedInFileAt = 0;

const paneOfActiveTerminal = () =>
  window.api((vscode) => vscode.window.activeTerminal?.creationOptions.pty?.paneId);

/** Key by key: xterm ignores inserted text once it has lost the focus between a key's press and release. */
const enter = (line: string) => window.page.keyboard.type(`${line}\n`);

async function focus(id: string) {
  await window.command('everpane.attach', id);
  await expect.poll(paneOfActiveTerminal).toBe(id);
  return eventually(async () => {
    expect(await window.text()).toContain(`is ${id}`);
    const { focus: area } = await window.layout();
    expect(area).toBeDefined();
    return area;
  });
}

async function add(command: string) {
  const before = (await eventually(() => editor.panes())).map(({ id }) => id);
  await window.command(command);
  const { id } = await eventually(async () => {
    const made = (await editor.panes()).filter(({ id }) => !before.includes(id));
    expect(made).toMatchObject([{ phase: 'prompt' }]);
    return made[0]!;
  });
  await expect.poll(paneOfActiveTerminal).toBe(id);
  await window.waitFor(new RegExp(`^is ${id}\\n\\$$`, 'm'));
  shown.push(id);
}

async function remove(id: string) {
  shown.splice(shown.indexOf(id), 1);
  await expect.poll(async () => (await window.terminals()).length).toBe(shown.length);
}

/** Everything that has to come back. */
async function observe() {
  const layout = await window.layout();
  const active = await paneOfActiveTerminal();
  const screens = await window.screens.locator('.xterm-rows').allTextContents();
  const onScreen = screens.map((text) => shown.find((id) => text.includes(id)));
  const terminals = (await window.terminals()).sort();
  // The editor can only make a terminal the active one by showing it.
  return { ...layout, terminals, onScreen, active: onScreen.includes(active) ? active : 'hidden' };
}

/** Waits until the window has stayed the same for a while. */
function settled() {
  const quietMs = Date.now() - typedInFileAt < PAUSE_MS + QUIET_MS ? PAUSE_MS : QUIET_MS;
  return eventually(async () => {
    const before = await observe();
    await delay(quietMs);
    expect(await observe()).toEqual(before);
    return before;
  });
}

async function leaveAndReturn(leave: () => Promise<unknown>) {
  const before = await settled();
  const pids = async () => (await editor.panes()).map(({ id, pid }) => [id, pid]);
  const shells = await pids();
  const hadOther = other !== undefined;
  const hadFocus = await window.page.evaluate(() => document.activeElement !== document.body);
  await leave();
  // One that was hidden cannot be made the active one again, so any other may be.
  const expected = before.active === 'hidden' ? { ...before, active: expect.any(String) } : before;
  const ignored = !before.active && {
    // A task can be the active terminal while another has the focus. Giving that back makes it active.
    ...(before.focus && { active: undefined }),
    // A task that covers the focused terminal leaves the focus nowhere, so there is none to give back.
    ...(!hadFocus && { active: undefined, focus: undefined }),
  };
  // The editor stores one list of open files for all windows on a folder, and may restore the other's.
  const filesIn = ({ editors }) =>
    JSON.stringify(editors.map((tabs) => tabs.join().match(/\w\.txt\*?/g)));
  const { panel, panelFront, terminals } = before;
  const check = (now: typeof before) =>
    hadOther && filesIn(now) !== filesIn(before)
      ? expect(now).toMatchObject({ panel, panelFront, terminals })
      : expect({ ...now, ...ignored }).toEqual(expected);
  await eventually(async () => check(await observe()));
  const after = await settled();
  check(after);
  expect(await pids()).toEqual(shells);
  expect(await window.notifications()).toEqual([]);
  if (!after.focus) return;
  const word = `w${++names}`;
  await enter(`: ${word}`);
  const focused = after.active ?? (await window.text()).match(/(?<=^is )\w+$/gm)!.at(-1);
  await expect.poll(() => editor.cli('read', focused)).toContain(`: ${word}\n`);
}

async function kill(id: string) {
  await focus(id);
  await window.command('workbench.action.terminal.killViewOrEditor');
  await remove(id);
  await expect.poll(async () => (await editor.panes()).length).toBe(shown.length + detached.length);
}

/** Closes a tab of the editor area under a job, which only detaches it and offers to reopen it. */
async function closeBusy(id: string) {
  await enter('sleep 600');
  await expect.poll(() => editor.pane(id)).toMatchObject({ foreground: 'sleep', busy: true });
  await window.command('workbench.action.terminal.killViewOrEditor');
  await remove(id);
}

async function reopenBusy(id: string) {
  await window.click('Reopen');
  shown.push(id);
  await window.waitFor(/sleep 600$/);
  await editor.backend((client) => client.pane(id).write('\x03'));
  await expect.poll(() => editor.pane(id)).toMatchObject({ phase: 'prompt', busy: false });
}

async function detach(id: string) {
  await window.command('everpane.detach', id);
  detached.push(id);
  await remove(id);
}

async function attach() {
  shown.push(detached.pop()!);
  await focus(shown.at(-1)!);
}

/** Takes a tab away and brings it back, which has to leave everything as it was. */
async function removeAndUndo(id: string, takeAway: typeof kill, undo: () => Promise<unknown>) {
  await focus(id);
  const { panel, editors, focus: area } = await settled();
  await takeAway(id);
  // The editor closes a column with its last tab, and only the last column can be opened again.
  const losesColumn = (await window.layout()).editors.length < editors.length;
  await undo();
  await expect
    .poll(() => window.layout())
    .toMatchObject({ panel, focus: area, ...(!losesColumn && { editors }) });
}

const chooseFile = () => ({
  path: editor.path('project', oneOf(['a.txt', 'b.txt', 'c.txt'])),
  viewColumn: oneOf([1, 2]),
});

const openFile = (choice: ReturnType<typeof chooseFile>) =>
  window.api(
    async (vscode, { path, viewColumn }) =>
      void (await vscode.window.showTextDocument(vscode.Uri.file(path), { viewColumn })),
    choice,
  );

async function typeInFile() {
  const word = `word${++names}`;
  // What the editor was asked just before the file opened cannot be called back, and can cover it
  // for a moment. So the cursor is only moved, until ten keys in a row have reached the file.
  const choice = chooseFile();
  await eventually(() => openFile(choice));
  const file = window.page.locator(`.monaco-editor.focused[data-uri$="${choice.path}"]`);
  for (let [key, reached, isNoticed] = [0, 0, false]; reached < 10; key++) {
    expect(key, 'The file does not get the focus back').toBeLessThan(100);
    await window.page.keyboard.press(key % 2 ? 'Home' : 'End', { delay: 100 });
    reached = (await file.count()) > 0 ? reached + 1 : 0;
    // No event tells Everpane of a turn to a file that was open already, until its cursor moves.
    isNoticed ||= reached >= 2;
    if (reached === 0 && !isNoticed) await openFile(choice);
  }
  await window.page.keyboard.type(word, { delay: 100 });
  const text = () => window.api((vscode) => vscode.window.activeTextEditor?.document.getText());
  await expect.poll(text).toContain(word);
  await window.command('workbench.action.files.save');
}

/** Pastes as soon as the pane's tab has the focus, which may be before it is drawn. */
async function pasteInPanel(id: string) {
  const line = `: w${++names}\n`;
  await window.page.locator('.part.panel .xterm.focus').waitFor();
  await window.paste(line);
  await expect.poll(() => editor.cli('read', id)).toContain(line);
  await editor.backend((client) => client.pane(id).write('\r'));
}

/** Scrolls up as soon as the focused tab has been given its history, and expects it to stay there. */
async function scrollUp(id: string) {
  await window.page.waitForFunction(() => {
    const { xterm } = document.querySelector('.terminal-wrapper.active:has(.xterm.focus)') ?? {};
    const { active } = xterm?.buffer ?? {};
    const isWhole = active?.getLine(active.baseY + active.cursorY).translateToString(true) === '$ ';
    return isWhole && active.baseY > 50 && (xterm.scrollToLine(20) ?? true);
  });
  await expect.poll(async () => (await window.terminals()).length).toBe(shown.length);
  await settled();
  expect(await window.xterm((xterm) => xterm.buffer.active.viewportY)).toBe(20);
  await enter('clear');
  await window.waitFor(new RegExp(`^is ${id}\\n\\$$`));
}

/** The panel's groups, if this tab is among them. */
async function panelOf(id: string) {
  return (await focus(id)) === 'panel' ? (await settled()).panel : 'in the editor area';
}

interface Move {
  weight: number;
  when?: () => unknown;
  run(id: string): Promise<unknown>;
}

const hasRoom = () => shown.length < MOST_TABS;

const MOVES: Record<string, Move> = {
  new: {
    weight: 3,
    when: hasRoom,
    run: () => add(oneOf(['everpane.newTerminal', 'workbench.action.terminal.new'])),
  },
  split: {
    weight: 3,
    when: hasRoom,
    async run(id) {
      const area = await focus(id);
      const { editors } = await window.layout();
      const inPanel = await window.screens.and(window.page.locator('.part.panel *')).count();
      if ((area === 'panel' ? inPanel : editors.length) < MOST_SPLITS)
        await add('workbench.action.terminal.split');
    },
  },
  move: {
    weight: 3,
    async run(id) {
      const toEditor = (await focus(id)) === 'panel';
      await window.command(
        `workbench.action.terminal.moveTo${toEditor ? 'Editor' : 'TerminalPanel'}`,
      );
      await expect
        .poll(() => window.layout())
        .toMatchObject({ focus: toEditor ? 'editor' : 'panel' });
    },
  },
  rename: {
    weight: 1,
    async run(id) {
      const name = `n${++names}`;
      await focus(id);
      if (random() < 0.5) await window.command('everpane.rename', id, name);
      else await window.command('workbench.action.terminal.renameWithArg', { name });
      await expect.poll(() => editor.pane(id)).toMatchObject({ name });
    },
  },
  colour: {
    weight: 2,
    async run(id) {
      const before = await settled();
      const colour = oneOf(['Red', 'Green', 'Blue']);
      await window.command('everpane.changeColor', id, `terminal.ansi${colour}`);
      const withoutColours = (value: unknown) =>
        JSON.stringify(value, null, 1).replace(/ (Red|Green|Blue)/g, '');
      await settled();
      // The editor makes the panel's terminal the active one again only by giving it the focus.
      const ignored = before.focus ? {} : { active: undefined };
      await expect
        .poll(async () => withoutColours({ ...(await observe()), ...ignored }))
        .toEqual(withoutColours({ ...before, ...ignored }));
    },
  },
  focus: { weight: 2, run: focus },
  file: { weight: 2, run: () => openFile(chooseFile()) },
  detach: { weight: 1, run: detach },
  attach: { weight: 1, when: () => detached.length > 0 && hasRoom(), run: attach },
  kill: { weight: 2, run: kill },
  reattach: { weight: 1, run: (id) => removeAndUndo(id, detach, attach) },
  reopen: { weight: 2, run: (id) => removeAndUndo(id, kill, () => add('everpane.reopenClosed')) },
  reopenBusy: {
    weight: 1,
    async run(id) {
      if ((await focus(id)) === 'editor') await removeAndUndo(id, closeBusy, () => reopenBusy(id));
    },
  },
  otherWindow: {
    weight: 2,
    async run(id) {
      const panel = await panelOf(id);
      await window.leaveForAnotherApplication();
      [window, other] = [other ?? (await editor.open()), window];
      await window.setFocused(true);
      await expect.poll(async () => (await window.terminals()).length).toBe(shown.length);
      expect(await panelOf(id)).toEqual(panel);
    },
  },
  duringRestore: {
    weight: 2,
    async run(id) {
      const { panel, focus: area, active } = await settled();
      const act = oneOf([
        'focus',
        'type',
        ...(hasRoom() ? ['new'] : []),
        ...(area ? ['scroll'] : []),
        ...(area === 'panel' ? ['paste'] : []),
      ]);
      if (act === 'new' && random() < 0.5) await window.command('workbench.action.closePanel');
      if (act === 'scroll') await enter('seq 100');
      if (act === 'scroll') await window.waitFor(/^100\nis /m);
      await window.reload();
      if (act === 'new') await add('workbench.action.terminal.new');
      else if (act === 'focus') await focus(id);
      else if (act === 'paste') await pasteInPanel(active);
      else if (act === 'scroll') await scrollUp(active);
      else await typeInFile();
      await expect.poll(async () => (await window.terminals()).length).toBe(shown.length);
      const after = await settled();
      // The next step comes while the restore may still be waiting.
      if (act === 'type') typedInFileAt = Date.now();
      if (act === 'type') expect(after.focus).toBeUndefined();
      else
        expect(after).toMatchObject({
          active: { new: shown.at(-1), focus: id }[act] ?? active,
        });
      if (area === 'panel') expect(after.panel.slice(0, panel.length)).toEqual(panel);
    },
  },
  revive: {
    weight: 1,
    async run(id) {
      await focus(id);
      const before = await settled();
      await enter('sleep 600');
      await expect.poll(() => editor.pane(id)).toMatchObject({ foreground: 'sleep', busy: true });
      const { pid } = await editor.pane(id);
      process.kill(await editor.backend(async (client) => client.backend.pid), 'SIGTERM');
      await window.waitFor(new RegExp(`sleep 600\\n[^]*^is ${id}\\n\\$$`, 'm'));
      for (const each of shown)
        await expect.poll(() => editor.pane(each)).toMatchObject({ phase: 'prompt' });
      expect((await editor.pane(id)).pid).not.toBe(pid);
      await expect
        .poll(() => window.notifications())
        .toEqual([expect.stringMatching(/interrupted/)]);
      for (const each of [window, other]) await each?.command('notifications.clearAll');
      expect(await settled()).toEqual(before);
    },
  },
  task: {
    weight: 1,
    when: () => !other,
    async run() {
      await window.api(async ({ tasks }) => {
        await tasks.executeTask((await tasks.fetchTasks({ type: 'everpane' }))[0]!);
      });
      await expect
        .poll(() => window.screens.allInnerTexts())
        .toContainEqual(expect.stringContaining('serving'));
      await leaveAndReturn(() => window.reload());
      await window.api(({ window }) =>
        window.terminals.find(({ name }) => name === 'serve')!.dispose(),
      );
      await expect.poll(async () => (await window.terminals()).length).toBe(shown.length);
      await editor.cli('close', 'serve');
    },
  },
  reload: { weight: 2, run: () => leaveAndReturn(() => window.reload()) },
  restart: {
    weight: 1,
    run: () =>
      leaveAndReturn(async () => {
        await other?.close();
        other = undefined;
        await window.leaveForAnotherApplication();
        await editor.killServer();
        await editor.startServer();
        await window.load();
      }),
  },
};

/** After a failure, so that one long walk can find several. */
async function startOver() {
  await editor.closePanes();
  await window.api(({ window }) => window.terminals.forEach((terminal) => terminal.dispose()));
  shown.length = detached.length = 0;
  await window.command('workbench.action.files.saveAll');
  await window.command('workbench.action.closeAllGroups');
  await window.command('notifications.clearAll');
}

test(
  `a random walk of ${STEPS} steps finds everything in its place after each return`,
  { timeout: 120_000 + STEPS * 10_000 },
  async () => {
    const taken: string[] = [];
    const failedSteps: number[] = [];
    for (let step = 1; step <= STEPS; step++) {
      const possible = Object.entries(MOVES).flatMap(([name, { weight, when }]) =>
        (when?.() ?? true) ? Array<string>(weight).fill(name) : [],
      );
      const name = shown.length === 0 ? 'new' : step === STEPS ? 'reload' : oneOf(possible);
      taken.push(name);
      const id = oneOf(shown);
      const before = await window.layout();
      if (step % 50 === 0) console.log(`Step ${step}`);
      try {
        await MOVES[name]!.run(id);
      } catch (error) {
        console.error(`Step ${step} of seed ${SEED} failed, after: ${taken.splice(0).join(' ')}`);
        console.error(JSON.stringify({ id, before, after: await observe() }));
        console.error(inspect(error, { depth: 5 }));
        console.error(editor.extensionLog());
        await window.screenshot(`walk-${SEED}-${step}`);
        failedSteps.push(step);
        await startOver();
      }
    }
    expect(failedSteps).toEqual([]);
  },
);
