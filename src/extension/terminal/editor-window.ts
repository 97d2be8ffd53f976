import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Debounce } from '../../common/debounce';
import { clip } from '../../common/text';
import type { Links } from '../../protocol/pane';
import { DisposableStore } from '../disposables';
import { logError, plain, showError } from '../notices';
import { terminalSettings } from '../settings';
import type { WindowEnvironment } from '../shell/environment';

/**
 * How often a focused window is asked whether it is there, and how long it has to answer. When the
 * connection to a remote window drops, its extension host runs on for hours and gets no event.
 */
const PING_MS = 8000;

/** A browser may ask before it lets the clipboard be read, and keys wait behind that. */
const CLIPBOARD_MS = 3000;

/** How much of withheld text a notification quotes. */
const QUOTED_CHARACTERS = 200;

/** This window of the editor, as its terminals see it. */
export class EditorWindow extends DisposableStore {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly layoutChanged = this.own(new vscode.EventEmitter<void>());
  private readonly focusMoved = this.own(new vscode.EventEmitter<void>());
  private readonly appearanceChanged = this.own(new vscode.EventEmitter<void>());
  private readonly nextPing = this.own(new Debounce(PING_MS, () => void this.ping()));
  private readonly pingOverdue = this.own(new Debounce(PING_MS, () => this.setResponding(false)));

  /** Fires when one of the values below may have changed. */
  readonly onDidChange = this.changed.event;
  /** Fires when a terminal may have come on screen. */
  readonly onDidChangeLayout = this.layoutChanged.event;
  /** Fires when the person has evidently turned to something, which a terminal may have lost the focus to. */
  readonly onDidMoveFocus = this.focusMoved.event;
  /** Fires when terminals would describe themselves differently, as after a change of theme. */
  readonly onDidChangeAppearance = this.appearanceChanged.event;
  readonly showError = showError;
  readonly logError = logError;
  /** False while a remote window's connection is down, when nobody can be looking at it. */
  isResponding = true;

  constructor(private readonly environment: WindowEnvironment) {
    super();
    const { window, workspace } = vscode;
    const { tabGroups } = window;
    this.on([environment.onDidChange], () => this.changed.fire());
    this.on([window.onDidChangeWindowState], () => this.nextPing.schedule());
    this.on([window.onDidChangeActiveColorTheme], () => this.appearanceChanged.fire());
    this.on([window.onDidChangeActiveTerminal, tabGroups.onDidChangeTabs], () =>
      this.layoutChanged.fire(),
    );
    this.on(
      [
        window.onDidChangeActiveTerminal,
        window.onDidChangeActiveTextEditor,
        window.onDidChangeTextEditorSelection,
      ],
      () => this.focusMoved.fire(),
    );
    this.own(
      workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('terminal.integrated')) this.changed.fire();
        const affectsAnswers = ['terminal.integrated', 'workbench.colorCustomizations'];
        if (affectsAnswers.some((section) => change.affectsConfiguration(section)))
          this.appearanceChanged.fire();
      }),
    );
    this.nextPing.schedule();
  }

  get hasFocus(): boolean {
    return vscode.window.state.focused;
  }

  get scrollbackLines(): number {
    return Math.max(0, Math.floor(terminalSettings().get('scrollback', 0)));
  }

  get showsImages(): boolean {
    return terminalSettings().get('enableImages', false);
  }

  /** Where a pane's links point while this window drives it. */
  get links(): Links {
    return this.environment.current;
  }

  /** Whether a paste would send this text. */
  async isOnClipboard(text: string): Promise<boolean> {
    const reading = Promise.resolve(vscode.env.clipboard.readText()).catch(() => '');
    const copied = await Promise.race([reading, delay(CLIPBOARD_MS, '', { ref: false })]);
    return copied.replace(/\r?\n/g, '\r') === text;
  }

  /** Tells the user that text was kept out of a restored pane, and asks whether to type it after all. */
  async offerWithheldText(text: string): Promise<boolean> {
    const quoted = clip(text.trim(), QUOTED_CHARACTERS);
    const message = `An extension sent this to a terminal that was being restored, and it was not typed: ${quoted}`;
    return (await vscode.window.showInformationMessage(plain(message), 'Type It')) !== undefined;
  }

  private async ping(): Promise<void> {
    if (!this.hasFocus) return;
    this.pingOverdue.schedule();
    // A refusal is as good an answer as any.
    await Promise.allSettled([vscode.commands.executeCommand('noop')]);
    this.pingOverdue.cancel();
    this.setResponding(true);
    this.nextPing.schedule();
  }

  private setResponding(responding: boolean): void {
    if (responding === this.isResponding) return;
    this.isResponding = responding;
    this.changed.fire();
  }
}
