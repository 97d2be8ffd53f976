import * as vscode from 'vscode';
import type { BackendEvent, PaneInfo } from '../../client';
import { codeOf } from '../../protocol/errors';
import type { Backend } from '../backend-mirror';
import { Owner } from '../disposables';
import { showError } from '../notices';
import { PROFILE } from '../settings';
import { activeFolder, splitDirectory } from '../shell/directory';
import { type Profile, resolveProfile, shellName } from '../shell/profile';
import { type PaneTerminal, ptyOf } from '../terminal/pane-terminal';
import { afterUserClosed } from './closing';
import { labelOf } from './label';
import { Layout } from './layout';
import { type Place, currentWorkspace, notesOf, placeKey } from './notes';
import { type NewShell, Tab, type TabOptions, type TabServices } from './tab';

/** The editor fires no event for a rename in its own menu, so names are compared this often. */
const RENAME_CHECK_MS = 500;

type Location = vscode.ExtensionTerminalOptions['location'];

/** Maps panes to this window's tabs. */
export class Tabs extends Owner {
  private readonly tabs = new Set<Tab>();
  private readonly changed = this.own(new vscode.EventEmitter<Tab>());
  private renameCheck: NodeJS.Timeout | undefined;

  readonly all: ReadonlySet<Tab> = this.tabs;
  readonly layout = this.own(new Layout(this.tabs));
  readonly backend: Backend;
  /** Fires when a tab has come, has gone, or has got its pane or its terminal. */
  readonly onDidChange = this.changed.event;
  /** Tabs that the profile's provider hands to the editor, which is splitting for them. */
  readonly pendingSplits: Tab[] = [];
  /** Shows a pane whose terminal something else owns, such as a task. Gives true if it did. */
  showElsewhere: (pane: PaneInfo) => boolean | Promise<boolean> = () => false;
  /** The terminals that something else owns, with what is behind each. */
  elsewhere: () => Map<vscode.Terminal, PaneTerminal> = () => new Map();

  constructor(private readonly services: TabServices) {
    super();
    this.backend = services.backend;
    const { window } = vscode;
    this.own(this.backend.onDidChange((event) => this.follow(event)));
    this.own(window.onDidOpenTerminal((terminal) => this.opened(terminal)));
    this.own(window.onDidCloseTerminal((terminal) => this.closed(terminal)));
    this.own(window.onDidChangeActiveTerminal(() => this.claimActive()));
    this.own({ dispose: () => clearInterval(this.renameCheck) });
  }

  get active(): Tab | undefined {
    return this.forTerminal(vscode.window.activeTerminal);
  }

  forPane(id: string): Tab | undefined {
    return [...this.tabs].find((tab) => tab.pty.paneId === id);
  }

  forTerminal(terminal: vscode.Terminal | undefined): Tab | undefined {
    const pty = ptyOf(terminal);
    return [...this.tabs].find((tab) => tab.pty === pty);
  }

  /** What is behind a terminal that shows a pane, be it a tab or a task's. */
  ptyBehind(terminal: vscode.Terminal | undefined): PaneTerminal | undefined {
    return ptyOf(terminal) ?? (terminal && this.elsewhere().get(terminal));
  }

  /** The person has turned to the active terminal, and sees its neighbours too. */
  claimActive(): void {
    const { active, layout } = this;
    // The editor makes the first restored tab the active one, which nobody chose.
    if (!active || (active.pty.passing && layout.awaitedFront)) return;
    for (const tab of layout.groupOf(active)) tab.pty.claim();
  }

  /** A tab for a new shell, whose `options` the caller gives to the editor. */
  prepare(shell: Partial<NewShell> & Pick<NewShell, 'cwd'>): Tab {
    let profile: Partial<Profile> = {};
    try {
      profile = resolveProfile(activeFolder());
    } catch {
      // Starting the shell meets the same error, and shows it in the terminal.
    }
    const name = shell.name ?? profile.name;
    return this.add({
      pane: { cwd: shell.cwd, name },
      label: name ?? shellName(profile.program || 'Everpane'),
      notes: { icon: profile.icon, color: profile.color },
      place: { order: this.layout.nextOrder() },
    });
  }

  /** Opens a new shell, and gives it the focus. */
  create(cwd: string, name?: string): void {
    this.materialize(this.prepare({ cwd: () => cwd, name })).show();
  }

  async split(parent: Tab): Promise<void> {
    const tab = this.prepare({ cwd: () => this.directoryForSplit(parent) });
    this.layout.placeBeside(tab, parent);
    await this.openBeside(tab, parent);
  }

  /** A terminal's icon and colour are fixed, so a new one takes the old one's place. */
  async redecorate(pane: PaneInfo): Promise<void> {
    const old = this.forPane(pane.id);
    if (!old?.terminal) return;
    const { place } = old;
    this.forget(old);
    old.pty.close();
    const tab = this.add({ pane: pane.id, label: labelOf(pane), notes: notesOf(pane), place });
    if (place.column === undefined) await this.openBeside(tab, old);
    else this.materialize(tab, { viewColumn: place.column }).show();
    old.terminal.dispose();
  }

  async directoryForSplit(parent: Tab): Promise<string> {
    const id = await parent.pty.settledPaneId();
    const pane = id ? await (await this.backend.pane(id)).info() : undefined;
    return splitDirectory({ initial: pane && notesOf(pane).initialCwd, current: pane?.cwd ?? '' });
  }

  /** Brings a pane's tab forward, and opens one first if this window has none. */
  async show(id: string, preserveFocus = false): Promise<void> {
    const handle = await this.backend.pane(id);
    if (!preserveFocus) await handle.dismissAttention();
    const pane = await handle.info();
    if (await this.showElsewhere(pane)) return;
    const tab = this.forPane(pane.id) ?? this.open(pane, { order: this.layout.nextOrder() });
    tab.wasAskedFor = true;
    tab.terminal?.show(preserveFocus);
    tab.pty.claim();
    tab.sync();
  }

  /** Gives an existing pane a tab, without showing it. */
  open(pane: PaneInfo, place: Place, how: { location?: Location; restored?: boolean } = {}): Tab {
    const { id } = pane;
    const { location, restored } = how;
    const tab = this.add({ pane: id, label: labelOf(pane), notes: notesOf(pane), place, restored });
    this.materialize(tab, location);
    return tab;
  }

  /** Closes a pane's tab, and keeps the pane from getting another unasked. */
  async detach(id: string): Promise<void> {
    const handle = await this.backend.pane(id);
    const pane = await handle.info();
    this.remove(this.forPane(pane.id));
    for (const [terminal, pty] of this.elsewhere()) if (pty.paneId === pane.id) terminal.dispose();
    const place = pane.workspace === currentWorkspace() ? { detached: true } : null;
    await handle.update({ meta: { [placeKey()]: place } });
  }

  /** The editor ignores a `parentTerminal` that is already open, so its own Split is asked. */
  private async openBeside(tab: Tab, parent: Tab): Promise<void> {
    this.pendingSplits.push(tab);
    parent.terminal?.show();
    await vscode.commands.executeCommand('workbench.action.terminal.split', { config: PROFILE });
    // The user may have cancelled its question about the folder.
    if (this.pendingSplits.includes(tab)) this.forget(this.pendingSplits.pop()!);
  }

  private add(options: TabOptions): Tab {
    const tab = new Tab(this.services, options);
    this.tabs.add(tab);
    tab.pty.onDidChange(() => {
      if (!this.tabs.has(tab)) return;
      tab.sync();
      this.changed.fire(tab);
    });
    this.renameCheck ??= setInterval(() => this.syncAll(), RENAME_CHECK_MS);
    return tab;
  }

  private materialize(tab: Tab, location?: Location): vscode.Terminal {
    tab.terminal = vscode.window.createTerminal({ ...tab.options, location });
    this.changed.fire(tab);
    return tab.terminal;
  }

  private forget(tab: Tab): void {
    this.tabs.delete(tab);
    if (this.tabs.size === 0) {
      clearInterval(this.renameCheck);
      this.renameCheck = undefined;
    }
    this.changed.fire(tab);
  }

  private remove(tab: Tab | undefined): void {
    if (!tab) return;
    this.forget(tab);
    tab.terminal?.dispose();
  }

  private syncAll(): void {
    for (const tab of this.tabs) tab.sync();
  }

  private follow(event: BackendEvent): void {
    if (!('pane' in event)) return this.syncAll();
    const tab = this.forPane(event.pane.id);
    if (!tab) return;
    // A tab that is showing its pane closes by itself, with the exit status if there is one.
    if (event.type === 'closed') return tab.pty.isReady ? undefined : this.remove(tab);
    tab.sync();
  }

  private opened(terminal: vscode.Terminal): void {
    const tab = this.forTerminal(terminal);
    if (!tab) return;
    // With the panel closed, the editor leaves the profile's new terminal out of sight.
    if (!tab.terminal) terminal.show();
    tab.terminal = terminal;
    tab.isOpen = true;
    this.changed.fire(tab);
  }

  private closed(terminal: vscode.Terminal): void {
    const tab = this.forTerminal(terminal);
    if (!tab) return;
    const reason = terminal.exitStatus?.reason;
    // As a window closes, its tabs go one by one. That is no layout to remember.
    if (reason === vscode.TerminalExitReason.Shutdown) return this.layout.dispose();
    this.forget(tab);
    const id = tab.pty.paneId;
    const settle = async (): Promise<void> => {
      if (reason === vscode.TerminalExitReason.User) await afterUserClosed(this, tab);
      else if (reason === vscode.TerminalExitReason.Extension && id) await this.detach(id);
    };
    settle().catch((error: unknown) => {
      if (codeOf(error) !== 'PaneNotFound') showError(error);
    });
  }
}
