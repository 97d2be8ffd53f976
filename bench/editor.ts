/** `npm run bench:editor [-- ROW...]`. docs/performance.md describes each row. */
import { setTimeout as delay } from 'node:timers/promises';
import { Editor } from '../test/support/editor/editor';
import type { EditorWindow } from '../test/support/editor/window';
import { type Row, compare, flatMemory, inTurn, runRows, timed } from './measure';
import { MB, workload } from './workloads';

/** A run of the built-in terminal takes ten seconds or more. */
const RUNS = 3;

async function inEditor<T>(use: (window: EditorWindow, editor: Editor) => Promise<T>): Promise<T> {
  const editor = await Editor.start();
  try {
    return await use(await editor.open(), editor);
  } finally {
    await editor.stop();
  }
}

/** From a key until the prompt is the last row drawn, which the page checks once a frame. */
function timeToPrompt({ page }: EditorWindow, key: string) {
  const atPrompt = () =>
    [...document.querySelectorAll('.xterm.focus .xterm-rows > div')]
      .map((row) => row.textContent.trim())
      .findLast(Boolean) === '$';
  return timed(async () => {
    await page.keyboard.press(key);
    await page.waitForFunction(atPrompt, undefined, { timeout: 0 });
  });
}

/** Measures a fresh terminal of each kind in turn, in one window. */
function sideBySide(
  work: string,
  limit: number,
  measure: (window: EditorWindow) => Promise<number>,
) {
  return inEditor(async (window) => {
    const measures = [() => window.newTerminal(), () => window.builtInTerminal()].map(
      (open) => async () => {
        await open();
        const time = await measure(window);
        await window.command('workbench.action.terminal.kill');
        return time;
      },
    );
    const [Everpane, builtIn] = await inTurn(measures, RUNS);
    return [compare(work, 'ms', { Everpane, 'built-in': builtIn }, limit)];
  });
}

const ROWS: Record<string, Row> = {
  cat: (scratch) =>
    sideBySide('cat of 20 MB, until the prompt shows', 0.25, async (window) => {
      await window.page.keyboard.insertText(
        `cat ${workload(scratch, 'plain', { bytes: 20 * MB })}`,
      );
      await window.waitFor('cat ');
      return timeToPrompt(window, 'Enter');
    }),
  interrupt: () =>
    sideBySide('Ctrl+C to prompt after 10 s of yes', 1, async (window) => {
      await window.run('yes');
      await delay(10_000);
      return timeToPrompt(window, 'Control+C');
    }),
  flat: () =>
    inEditor(async (window, editor) => {
      await window.newTerminal();
      await window.run('yes');
      return flatMemory({
        backend: await editor.backend(async (client) => client.backend.pid),
        'extension host': await window.api(() => process.pid),
      });
    }),
};

runRows(ROWS, () => 'code-server in Chromium, without a GPU');
