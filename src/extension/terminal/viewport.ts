import * as vscode from 'vscode';
import type { Appearance, Size } from '../../client';
import type { TerminalLink } from '../../client/terminal-link';
import { sameSize } from '../../protocol/terminal';
import { Owner, Timer } from '../disposables';

/** What the editor reports for a terminal that it has not laid out. */
const PLACEHOLDER: Size = { cols: 80, rows: 30 };

/** The editor reports a width at once, but reflows only when it has stood for 100 ms. */
const SETTLE_MS = 120;

/** How often to look again for a terminal to take the size that was reported for it. */
const MEASUREMENTS = 5;

/**
 * What a terminal really looks like. The editor reports sizes for tabs that nobody has seen, and
 * may change a hidden tab's without a word, so its reports only prompt asking the terminal itself.
 * A terminal knows its colours once it has been drawn, and from then on its size is real.
 */
export class Viewport extends Owner {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly shown = this.own(new vscode.EventEmitter<void>());
  private readonly settle = this.own(new Timer(() => void this.measure()));
  private measurementsLeft = 0;

  readonly onDidChange = this.changed.event;
  readonly onDidShow = this.shown.event;
  /** Undefined until the terminal has been on screen. */
  size: Size | undefined;
  appearance: Appearance | undefined;
  /** The latest word on the size, which need not be real yet. */
  reported = PLACEHOLDER;

  constructor(
    private readonly link: TerminalLink,
    initial: vscode.TerminalDimensions | undefined,
  ) {
    super();
    if (initial) this.reported = { cols: initial.columns, rows: initial.rows };
    this.own(vscode.window.onDidChangeActiveColorTheme(() => void this.askAppearance()));
    this.own(vscode.window.onDidChangeActiveTerminal(() => this.check()));
    this.check();
  }

  get isLaidOut(): boolean {
    return this.size !== undefined || !sameSize(this.reported, PLACEHOLDER);
  }

  report({ columns: cols, rows }: vscode.TerminalDimensions): void {
    if (cols < 1 || rows < 1 || sameSize({ cols, rows }, this.reported)) return;
    this.reported = { cols, rows };
    this.measurementsLeft = MEASUREMENTS;
    this.check();
    this.changed.fire();
  }

  /** Call it when the terminal may have come on screen. */
  check(): void {
    if (!this.appearance) void this.askAppearance();
    if (this.appearance || this.size) this.settle.start(SETTLE_MS);
  }

  /** Takes the reported size as real, as it is for a new pane that has no other. */
  accept(): Size {
    this.size = this.reported;
    this.changed.fire();
    return this.size;
  }

  /** Input must not overtake a resize. */
  flush(): void {
    if (this.size && !sameSize(this.size, this.reported)) this.accept();
  }

  private async measure(): Promise<void> {
    const size = await this.link.askSize();
    if (!size) return;
    if (!sameSize(size, this.reported) && this.measurementsLeft-- > 0)
      return this.settle.start(SETTLE_MS);
    this.measurementsLeft = 0;
    this.reported = size;
    if (!this.size || !sameSize(size, this.size)) this.accept();
  }

  private async askAppearance(): Promise<void> {
    const appearance = await this.link.askAppearance();
    if (!appearance.background) return;
    const first = !this.appearance;
    this.appearance = appearance;
    this.changed.fire();
    if (!first) return;
    this.settle.start(SETTLE_MS);
    this.shown.fire();
  }
}
