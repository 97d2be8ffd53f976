import { setTimeout as delay } from 'node:timers/promises';
import type { EditorWindow } from '../../test/support/editor/window';
import { type Row, compare, inTurn, percentile, timed } from '../measure';
import { PROFILES, inEditor, lastRowIs } from './setup';

const DEFAULT_PROFILE = 'terminal.integrated.defaultProfile.linux';

/** Keys go in turns of one short line, and there are enough for a 99th percentile. */
const KEYS = { turns: 4, each: 50 };

/** A person's keys come at any moment of a frame, so the pause between two is no multiple of one. */
const pauseAfterKey = (key: number) => delay(10 + ((key * 7) % 17));

/** The milliseconds until the terminal had the echo, and until it had drawn it. */
type KeyTimes = Record<'parsed' | 'drawn', number>;

/** Times the next key inside the page, from its going down. */
async function timeKey(window: EditorWindow): Promise<KeyTimes> {
  await window.xterm((xterm) => {
    const column = xterm.buffer.active.cursorX;
    (globalThis as { echo?: unknown }).echo = new Promise((resolve) => {
      let [pressed, parsed] = [0, 0];
      addEventListener('keydown', () => (pressed = performance.now()), {
        capture: true,
        once: true,
      });
      const listeners = [
        xterm.onCursorMove(() => (parsed ||= performance.now() - pressed)),
        xterm.onRender(() => {
          if (xterm.buffer.active.cursorX === column) return;
          for (const listener of listeners) listener.dispose();
          resolve({ parsed, drawn: performance.now() - pressed });
        }),
      ];
    });
  });
  await window.press('x');
  return window.page.evaluate('echo');
}

function percentiles(kinds: KeyTimes[][], stage: keyof KeyTimes, share: number) {
  const [Everpane, builtIn] = kinds.map((keys) =>
    percentile(
      keys.map((times) => times[stage]),
      share,
    ),
  );
  return { Everpane, 'built-in': builtIn };
}

export const key: Row = () =>
  inEditor(async (window) => {
    const [ours, theirs]: KeyTimes[][] = [[], []];
    const kinds = [
      { times: ours, open: () => window.newTerminal() },
      { times: theirs, open: () => window.builtInTerminal() },
    ];
    for (let turn = 0; turn < KEYS.turns; turn++) {
      for (const { times, open } of kinds) {
        await open();
        for (let key = 0; key < KEYS.each; key++) {
          times.push(await timeKey(window));
          await pauseAfterKey(key);
        }
        await window.command('workbench.action.terminal.kill');
      }
    }
    const at = (stage: keyof KeyTimes, share: number) => percentiles([ours, theirs], stage, share);
    return [
      compare('A key until the terminal has its echo, p50', 'ms', at('parsed', 0.5)),
      compare('A key until it is drawn, p50', 'ms', at('drawn', 0.5), 1.1),
      compare('A key until it is drawn, p99', 'ms', at('drawn', 0.99), 1.3),
    ];
  });

/** Presses the editor's key for New Terminal or for Split, and waits for the prompt of the terminal that it opens. */
async function openByKey(window: EditorWindow, key = 'Control+Shift+Backquote'): Promise<void> {
  await window.page.evaluate("globalThis.earlier = [...document.querySelectorAll('.xterm')], 0");
  await window.press(key);
  await window.page.waitForFunction(`{
    const xterm = document.querySelector('.xterm.focus');
    xterm && !earlier.includes(xterm) && xterm.querySelector('.xterm-rows')?.textContent.trim() === '$'
  }`);
}

/** Whatever a change of settings or a closed terminal sets off has ended by then. */
const SETTLE_MS = 700;

export const open: Row = () =>
  inEditor(async (window) => {
    // The first terminal of a window also loads the editor's terminal code.
    await window.builtInTerminal();
    const measures = PROFILES.map((profile) => async () => {
      await window.set(DEFAULT_PROFILE, profile);
      // The editor reads its list of profiles again at most once in two seconds.
      await delay(2000 + SETTLE_MS);
      const time = await timed(() => openByKey(window));
      await window.command('workbench.action.terminal.kill');
      return time;
    });
    const [Everpane, builtIn] = await inTurn(measures);
    return [
      compare('New Terminal until its prompt', 'ms', { Everpane, 'built-in': builtIn }, 1.3, 1.8),
    ];
  });

/** Keys in one half of a split, while `yes` runs in the other. Both are of the same kind. */
export const neighbour: Row = () =>
  inEditor(async (window) => {
    const kinds: KeyTimes[][] = [[], []];
    for (let turn = 0; turn < 2; turn++) {
      for (const [index, profile] of PROFILES.entries()) {
        await window.set(DEFAULT_PROFILE, profile);
        await delay(2000 + SETTLE_MS);
        await openByKey(window);
        await openByKey(window, 'Control+Shift+5');
        await window.run('yes');
        await window.command('workbench.action.terminal.focusPreviousPane');
        await lastRowIs(window, '$');
        for (let key = 0; key < KEYS.each; key++) {
          kinds[index].push(await timeKey(window));
          await pauseAfterKey(key);
        }
        await window.command('workbench.action.terminal.killAll');
      }
    }
    return [
      compare('A key beside a flood, p50', 'ms', percentiles(kinds, 'drawn', 0.5), 1),
      compare('A key beside a flood, p99', 'ms', percentiles(kinds, 'drawn', 0.99), 1),
    ];
  });

const TERMINALS = 10;

/** From Reload Window until the active terminal shows its prompt and has echoed a key. */
async function timeReload(window: EditorWindow): Promise<number> {
  await window.page.bringToFront();
  const navigated = window.page.waitForEvent('framenavigated');
  const reloaded = window.reload();
  const time = await timed(async () => {
    await navigated;
    await window.page.locator('.terminal-wrapper.active .xterm:visible').click();
    await lastRowIs(window, '$');
    await window.press('x');
    await lastRowIs(window, '$ x');
  });
  await reloaded;
  await window.press('Backspace');
  await lastRowIs(window, '$');
  return time;
}

/** Each kind has a folder and a window of its own, and restores as many lines as the other. */
export const reload: Row = () =>
  inEditor(
    async (first, editor) => {
      const windows = [first, await editor.open(editor.path('built-in'))];
      for (const window of windows) {
        await window.page.bringToFront();
        for (let count = 0; count < TERMINALS; count++) {
          await openByKey(window);
          await window.api((vscode) => vscode.window.activeTerminal!.sendText('seq -f %080g 1100'));
          await window.waitFor(/1100\n\$$/);
        }
      }
      const measures = windows.map((window) => async () => {
        const time = await timeReload(window);
        await delay(SETTLE_MS);
        return time;
      });
      const [Everpane, builtIn] = await inTurn(measures, 3);
      const work = `Reload with ${TERMINALS} terminals, until keys echo`;
      return [compare(work, 'ms', { Everpane, 'built-in': builtIn }, 1.1)];
    },
    {
      settings: { 'terminal.integrated.persistentSessionScrollback': 1000 },
      files: { 'built-in/.vscode/settings.json': JSON.stringify({ [DEFAULT_PROFILE]: 'bash' }) },
    },
  );
