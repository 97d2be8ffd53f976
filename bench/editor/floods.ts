import { setTimeout as delay } from 'node:timers/promises';
import type { EditorWindow } from '../../test/support/editor/window';
import { type Row, compare, flatMemory, inTurn, timed } from '../measure';
import { MB, workload } from '../workloads';
import { inEditor, lastRowIs } from './setup';

/** A run of the built-in terminal takes ten seconds or more. */
const RUNS = 3;

function timeToPrompt(window: EditorWindow, key: string) {
  return timed(async () => {
    await window.press(key);
    await lastRowIs(window, '$');
  });
}

/** Measures a fresh terminal of each kind in turn, in one window. */
function sideBySide(
  work: string,
  limits: [target: number, tolerated?: number],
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
    return [compare(work, 'ms', { Everpane, 'built-in': builtIn }, ...limits)];
  });
}

export const cat: Row = (scratch) =>
  sideBySide('cat of 20 MB, until the prompt shows', [0.08, 0.11], async (window) => {
    await window.page.keyboard.insertText(`cat ${workload(scratch, 'plain', { bytes: 20 * MB })}`);
    await window.waitFor('cat ');
    return timeToPrompt(window, 'Enter');
  });

export const interrupt: Row = () =>
  sideBySide('Ctrl+C to prompt after 10 s of yes', [0.5], async (window) => {
    await window.run('yes');
    await delay(10_000);
    return timeToPrompt(window, 'Control+C');
  });

export const flat: Row = () =>
  inEditor(async (window, editor) => {
    await window.newTerminal();
    await window.run('yes');
    return flatMemory({
      backend: await editor.backend(async (client) => client.backend.pid),
      'extension host': await window.api(() => process.pid),
    });
  });
