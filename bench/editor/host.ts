import { setTimeout as delay } from 'node:timers/promises';
import type { EditorWindow } from '../../test/support/editor/window';
import { type Row, figure, median } from '../measure';
import { inEditor } from './setup';

const BUSY_PANES = 20;

/** Prints twenty lines a second, and starts no process to do so. */
const BUSY = `perl -e '$| = 1; while (1) { print ++$n, " ", "x" x 70, "\\n"; select undef, undef, undef, 0.05 }'`;

const SAMPLE_MS = 5000;

/** The share of one core that the extension host uses, in per cent. */
async function hostLoad(window: EditorWindow): Promise<number> {
  const before = await window.api(() => process.cpuUsage());
  await delay(SAMPLE_MS);
  const { user, system } = await window.api((_, before) => process.cpuUsage(before), before);
  return (user + system) / 10 / SAMPLE_MS;
}

export const busy: Row = () =>
  inEditor(async (window) => {
    await window.newTerminal();
    await delay(SAMPLE_MS);
    const idle = await hostLoad(window);
    for (let count = 0; count < BUSY_PANES; count++) {
      if (count > 0) await window.newTerminal();
      await window.run(BUSY);
    }
    await delay(SAMPLE_MS);
    const value = await hostLoad(window);
    const figures = `% of a core, and ${figure(idle)} % with one idle pane`;
    return [{ work: `Extension host with ${BUSY_PANES} busy panes`, figures, value }];
  });

/** As the editor's own Show Running Extensions gives it: loading the code, and calling `activate`. */
export const activation: Row = () =>
  inEditor(async (window) => {
    const times = [];
    for (let run = 0; run < 3; run++) {
      await window.reload();
      await window.command('workbench.action.showRuntimeExtensions');
      const row = window.page.locator('.runtime-extensions-editor .extension', {
        hasText: 'Everpane',
      });
      times.push(Number(/(\d+)\s*ms/.exec(await row.locator('.activation-time').innerText())![1]));
      await window.command('workbench.action.closeAllEditors');
    }
    return [{ work: "The extension's activation", figures: 'ms', value: median(times) }];
  });
