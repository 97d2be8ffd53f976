import type { Page } from 'playwright-core';

/** A window's terminals and files, as a person sees them. Each tab is its label, then its colour. */
export interface VisibleLayout {
  /** The panel's groups, each with its splits. */
  panel: string[][];
  /** The tab that the panel's list marks as active. */
  panelFront: string | undefined;
  /** The groups of the editor area. The tab that each shows ends in `*`. */
  editors: string[][];
  /** Where the terminal with the keyboard's focus is, if one has it. */
  focus: 'panel' | 'editor' | undefined;
}

/** It needs the panel's list of tabs, so set `terminal.integrated.tabs.hideCondition` to `never`. */
export function readVisibleLayout(page: Page): Promise<VisibleLayout> {
  return page.evaluate(() => {
    const all = (selector: string, root: ParentNode = document) => [
      ...root.querySelectorAll(selector),
    ];
    // Later editors put a file's extension in an element of its own.
    const label = (tab: Element) =>
      all('.label-name, .label-suffix', tab)
        .map(({ textContent }) => textContent)
        .join('')
        .trim();
    const describe = (tab: Element) =>
      [label(tab).replace(/^[┌├└]\s*/, ''), /terminal_ansi(\w+)/.exec(tab.outerHTML)?.[1]]
        .filter(Boolean)
        .join(' ');

    const rows = all('.part.panel .tabs-list .monaco-list-row')
      .filter((row) => row.checkVisibility())
      .sort((a, b) => Number(a.getAttribute('data-index')) - Number(b.getAttribute('data-index')));
    const panel: string[][] = [];
    for (const row of rows) {
      if (/^[├└]/.test(label(row))) panel.at(-1)!.push(describe(row));
      else panel.push([describe(row)]);
    }
    const front = rows.find((row) => row.querySelector('.is-active'));
    const editors = all('.editor-group-container').map((group) =>
      all('.tab', group).map(
        (tab) => describe(tab) + (tab.classList.contains('active') ? '*' : ''),
      ),
    );
    const focused = document.activeElement?.closest('.xterm');
    const focus = focused?.checkVisibility()
      ? focused.closest('.part.panel')
        ? 'panel'
        : 'editor'
      : undefined;
    return { panel, panelFront: front && describe(front), editors, focus };
  });
}
