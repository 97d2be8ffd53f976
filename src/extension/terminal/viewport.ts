import * as vscode from 'vscode';
import type { Appearance, Size } from '../../client';
import type { TerminalLink } from '../../client/terminal-link';
import { sameSize } from '../../protocol/terminal';
import { Owner, Timer } from '../disposables';

/** What the editor reports for a terminal that it has not laid out. */
const PLACEHOLDER: Size = { cols: 80, rows: 30 };

/** The editor reports a width at once, but reflows only when it has stood for 100 ms. */
const SETTLE_MS = 120;

/** A terminal that is on screen and still has the placeholder's size after this long means it. */
const PLACEHOLDER_SETTLE_MS = 600;

/**
 * What a terminal really looks like. The editor also reports sizes for tabs that nobody has seen,
 * and those must not resize a pane. Only a terminal that has been drawn knows its colours, so an
 * answer about them is the sign that the size is real.
 */
export class Viewport extends Owner {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly shown = this.own(new vscode.EventEmitter<void>());
  private readonly settle = this.own(new Timer(() => this.accept()));

  readonly onDidChange = this.changed.event;
  readonly onDidShow = this.shown.event;
  /** Undefined until the terminal has been on screen. */
  size: Size | undefined;
  appearance: Appearance | undefined;
  private reported = PLACEHOLDER;

  constructor(
    private readonly link: TerminalLink,
    initial: vscode.TerminalDimensions | undefined,
  ) {
    super();
    if (initial) this.reported = { cols: initial.columns, rows: initial.rows };
    this.own(vscode.window.onDidChangeActiveColorTheme(() => this.ask()));
    this.own(vscode.window.onDidChangeActiveTerminal(() => this.checkShown()));
    this.ask();
  }

  get isLaidOut(): boolean {
    return !sameSize(this.reported, PLACEHOLDER);
  }

  report({ columns: cols, rows }: vscode.TerminalDimensions): void {
    if (cols < 1 || rows < 1 || sameSize({ cols, rows }, this.reported)) return;
    this.reported = { cols, rows };
    if (this.appearance || this.size) this.settle.start(SETTLE_MS);
    this.checkShown();
    this.changed.fire();
  }

  checkShown(): void {
    if (!this.appearance) this.ask();
  }

  /** Takes the reported size as real, as it is for a new pane that has no other. */
  accept(): Size {
    this.settle.dispose();
    this.size = this.reported;
    this.changed.fire();
    return this.size;
  }

  /** Input must not overtake a resize. */
  flush(): void {
    if (this.isLaidOut) this.settle.flush();
  }

  private ask(): void {
    void this.link.askAppearance().then((appearance) => {
      if (!appearance.background) return;
      const first = !this.appearance;
      this.appearance = appearance;
      this.changed.fire();
      if (!first) return;
      this.settle.start(this.isLaidOut ? SETTLE_MS : PLACEHOLDER_SETTLE_MS);
      this.shown.fire();
    });
  }
}
