import assert from 'node:assert';
import { join } from 'node:path';
import type { Terminal } from '@xterm/headless';
import type { Locator, Page } from 'playwright-core';
import { root } from '../../../scripts/tools/programs';
import type { PaneInfo } from '../../../src/client';
import type { Editor } from './editor';
import { eventually } from './eventually';
import type { Host } from './hosts';
import { type VisibleLayout, readVisibleLayout } from './layout';

let lastMarker = 0;

/** One window of the editor: a browser page, and the extension host behind it. */
export class EditorWindow {
  /** Runs a function in the extension host, as in `api((vscode, id) => …, id)`. */
  api!: Host;

  constructor(
    private readonly editor: Editor,
    readonly page: Page,
    private target: string | null,
  ) {}

  /** Opens the workspace again, or another. It returns before any tab has been restored. */
  async load(target = this.target): Promise<void> {
    this.target = target;
    await this.connect(() => this.page.goto(this.editor.url(target), { waitUntil: 'commit' }));
  }

  /** The editor's own Reload Window, which stores the layout first. */
  async reload(): Promise<void> {
    await this.connect(() =>
      this.api((vscode) => void vscode.commands.executeCommand('workbench.action.reloadWindow')),
    );
  }

  /** Kills the extension host, and waits for the one that the editor starts in its place. */
  async killHost(): Promise<void> {
    const pid = await this.api(() => process.pid);
    await this.connect(() => process.kill(pid, 'SIGKILL'));
  }

  /** The editor stores its open files when it loses the focus, and otherwise only every five seconds. */
  leaveForAnotherApplication(): Promise<void> {
    return this.setFocused(false);
  }

  /** The editor asks the document at every change of visibility. It passes over some focus events. */
  async setFocused(focused: boolean): Promise<void> {
    await this.page.evaluate(
      `document.hasFocus = () => ${focused}; document.dispatchEvent(new Event('visibilitychange'))`,
    );
    await eventually(async () =>
      assert.equal(await this.api(({ window }) => window.state.focused), focused),
    );
  }

  /** Closes the window in an orderly way. */
  async close(): Promise<void> {
    await this.page.goto('about:blank');
    await this.page.close();
  }

  /** Runs a command by its id, and waits for it. For one that asks something, use `palette`. */
  async command(id: string, ...args: unknown[]): Promise<void> {
    await this.api(
      async (vscode, { id, args }) => void (await vscode.commands.executeCommand(id, ...args)),
      { id, args },
    );
  }

  /** Runs a command by its title, as a person does. */
  async palette(title: string): Promise<void> {
    // It opens filtered. Filtering it later could give the row that is being clicked another command.
    await this.api(
      (vscode, text) => void vscode.commands.executeCommand('workbench.action.quickOpen', text),
      `>${title}`,
    );
    await this.pick(title);
  }

  /** Clicks the row of the open quick pick that has this text. */
  async pick(text: string): Promise<void> {
    // A closed quick pick keeps its rows, and the next one uses them again for other items.
    await this.page
      .locator('.quick-input-list .monaco-list-row:visible', { hasText: text })
      .first()
      .click();
  }

  /** Chooses from the context menu of something on the page, through any submenus. */
  async contextMenu(target: Locator, ...path: string[]): Promise<void> {
    await target.click({ button: 'right' });
    for (const name of path) {
      await this.page
        .getByRole('menuitem', { name: new RegExp(`^${name}`) })
        .last()
        .hover();
      await this.press(name === path.at(-1) ? 'Enter' : 'ArrowRight');
    }
  }

  /** Changes a user setting. Undefined resets it. */
  async set(key: string, value: unknown): Promise<void> {
    await this.api(
      (vscode, { key, value }) => vscode.workspace.getConfiguration().update(key, value, true),
      { key, value },
    );
  }

  /** Opens an Everpane terminal by any command, waits for its prompt, and gives its pane. */
  async newTerminal(command = 'everpane.newTerminal', ...args: unknown[]): Promise<PaneInfo> {
    return this.expectTerminal(() => this.command(command, ...args));
  }

  /** The same, for a terminal that something else opens. */
  async expectTerminal(cause: () => Promise<unknown>): Promise<PaneInfo> {
    const before = (await eventually(() => this.editor.panes())).map(({ id }) => id);
    await this.focusesNewTerminal(cause);
    const pane = await eventually(async () => {
      const made = (await this.editor.panes()).find(({ id }) => !before.includes(id));
      assert.ok(made && made.clients > 0, 'No new pane is attached');
      return made;
    });
    await this.waitFor(/[$%#>]$/m);
    return pane;
  }

  /** Opens a built-in terminal with bash, and waits for its prompt. */
  async builtInTerminal(): Promise<void> {
    await this.focusesNewTerminal(() =>
      this.api(async (vscode) => {
        const terminal = vscode.window.createTerminal({ shellPath: 'bash', isTransient: true });
        terminal.show();
        await terminal.processId;
      }),
    );
    await this.waitFor(/^\$$/);
  }

  /** Waits until a terminal on screen has the focus. One can be drawn before it gets that. */
  async untilFocused(): Promise<void> {
    await this.page.locator('.xterm.focus:visible').first().waitFor();
  }

  /** Gives a pane's tab the focus, and waits until the pane is drawn there. */
  async show(paneId: string): Promise<void> {
    await this.command('everpane.attach', paneId);
    await eventually(async () => {
      const screen = await this.editor.backend((client) => client.pane(paneId).screen());
      assert.equal((await this.text()).replace(/\s/g, ''), screen.replace(/\s/g, ''));
      assert.equal(await this.page.locator('.xterm.focus:visible').count(), 1, 'It has no focus');
    });
  }

  /** The names of the terminals that a person can see, in the order they were made. */
  terminals(): Promise<string[]> {
    return this.api((vscode) =>
      vscode.window.terminals
        .filter(({ creationOptions }) => creationOptions.name !== 'Everpane environment')
        .map(({ name }) => name),
    );
  }

  async isOlderThan(version: string): Promise<boolean> {
    const own = await this.api((vscode) => vscode.version);
    return own.localeCompare(version, 'en', { numeric: true }) < 0;
  }

  /** The rows of the panel's list of tabs, which is there when it has two or more. */
  get tabList(): Locator {
    return this.page.locator('.tabs-list .terminal-tabs-entry');
  }

  /** The labels in that list, each with the line that joins a split to its neighbours. */
  async tabLabels(): Promise<string[]> {
    const labels = await this.tabList.locator('.label-name').allInnerTexts();
    return labels.map((label) => label.replace(/\s+/g, ' ').trim());
  }

  /** The groups, tabs and focus, as they are on the page. */
  layout(): Promise<VisibleLayout> {
    return readVisibleLayout(this.page);
  }

  /** Every terminal that is on screen. */
  get screens(): Locator {
    return this.page.locator(
      '.terminal-wrapper.active .xterm:visible:not(.terminal-sticky-scroll *)',
    );
  }

  /** The grid of cells of the terminal that has the focus. */
  get focusedScreen(): Locator {
    return this.page.locator('.xterm.focus .xterm-screen');
  }

  /** The rows of the terminal that has the focus, or else of the first on screen. */
  rows(): Promise<string[]> {
    return this.screens.evaluateAll((all) => {
      const screen = all.find((element) => element.classList.contains('focus')) ?? all[0];
      const rows = [...(screen?.querySelector('.xterm-rows')?.children ?? [])];
      return rows.map((row) => row.textContent.replaceAll('\u00a0', ' ').trimEnd());
    });
  }

  /** Runs a function on the xterm of the terminal that has the focus, inside the page. */
  xterm<Result>(body: (xterm: Terminal) => Result): Promise<Result> {
    const wrapper = "document.querySelector('.terminal-wrapper.active:has(.xterm.focus)')";
    return this.page.evaluate(`(${body})(${wrapper}.xterm)`);
  }

  /** Every row of the terminal that has the focus, with its scrollback. */
  scrollback(): Promise<string[]> {
    return this.xterm(({ buffer: { active } }) =>
      Array.from({ length: active.length }, (_, y) => active.getLine(y)!.translateToString(true)),
    );
  }

  /** The size of the terminal that has the focus, as `stty size` gives it. */
  size(): Promise<string> {
    return this.xterm(({ rows, cols }) => `${rows} ${cols}`);
  }

  /** The middle of a cell of the terminal that has the focus, as a position in `focusedScreen`. */
  async cell(column: number, row: number): Promise<{ x: number; y: number }> {
    const { width, height } = (await this.focusedScreen.boundingBox())!;
    const { cols, rows } = await this.xterm(({ cols, rows }) => ({ cols, rows }));
    return { x: ((column + 0.5) * width) / cols, y: ((row + 0.5) * height) / rows };
  }

  async text(): Promise<string> {
    return (await this.rows()).join('\n').trimEnd();
  }

  /** Waits until the terminal shows something, and gives the match. */
  waitFor(wanted: string | RegExp): Promise<string[]> {
    return eventually(async () => {
      const text = await this.text();
      const match =
        typeof wanted === 'string' ? text.includes(wanted) && [wanted] : wanted.exec(text);
      assert.ok(match, `The terminal does not show ${wanted}:\n${text}`);
      return [...match];
    });
  }

  type(text: string): Promise<void> {
    return this.page.keyboard.type(text);
  }

  press(key: string): Promise<void> {
    return this.page.keyboard.press(key);
  }

  /** Enters a line in the terminal that has the focus. */
  async run(line: string): Promise<void> {
    await this.page.keyboard.insertText(line);
    await this.press('Enter');
  }

  /** Runs a command in a POSIX shell, and gives its output, which has to fit on the screen. */
  async ask(command: string): Promise<string> {
    const marker = ++lastMarker;
    await this.untilFocused();
    await this.run(`printf '<%s\\n' ${marker}; ${command}; printf '%s>\\n' ${marker}`);
    const [, output] = await this.waitFor(new RegExp(`^<${marker}\\n([^]*?)\\n?${marker}>$`, 'm'));
    return output!;
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.command('workbench.action.terminal.paste');
  }

  /** The messages of the notifications that are on screen. */
  notifications(): Promise<string[]> {
    return this.page
      .locator('.notifications-toasts .notification-list-item-message')
      .allInnerTexts();
  }

  /** Clicks a button of a notification or a dialog. */
  async click(name: string): Promise<void> {
    await this.page.getByRole('button', { name, exact: true }).last().click();
  }

  /** Saves a picture of the window as `.cache/screenshots/NAME.png`. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(root, '.cache/screenshots', `${name}.png`) });
  }

  /** Waits for the extension host that something causes the window to start. */
  async connect(cause: () => unknown): Promise<void> {
    this.api = await this.editor.hosts.next(cause);
    await this.api(
      async (vscode) =>
        void (await vscode.extensions.getExtension('everpane.everpane')?.activate()),
    );
  }

  /** Until a new terminal has the focus, an earlier one has it, and shows a prompt just like its own. */
  async focusesNewTerminal(cause: () => Promise<unknown>): Promise<void> {
    await this.page
      .locator('.xterm')
      .evaluateAll((all) => all.forEach((element) => element.setAttribute('data-earlier', '')));
    await cause();
    await this.page.locator('.xterm.focus:not([data-earlier])').waitFor();
  }
}
