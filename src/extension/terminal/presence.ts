import * as vscode from 'vscode';
import { Owner, Timer } from '../disposables';

/** How often the window of a focused terminal is asked, and how long it has to answer. */
const CHECK_MS = 8000;

/**
 * Whether a person can be looking at a terminal. When the link to a remote window drops, its host
 * runs on for hours and hears of no loss of focus, so the focus counts only while the window answers.
 * The terminal itself is not asked, since each of its answers sends command navigation back to the end.
 */
export class Presence extends Owner {
  private readonly next = this.own(new Timer(() => void this.ask()));
  private readonly overdue = this.own(new Timer(() => this.setSilent(true)));
  private focused = false;
  private silent = false;

  constructor(private readonly changed: () => void) {
    super();
    this.own({ dispose: () => (this.focused = false) });
  }

  get looking(): boolean {
    return this.focused && !this.silent;
  }

  /** Says whether that is news. */
  setFocused(focused: boolean): boolean {
    if (focused === this.focused) return false;
    this.focused = focused;
    if (focused) this.next.start(CHECK_MS);
    else this.next.dispose();
    return true;
  }

  private async ask(): Promise<void> {
    this.overdue.ensure(CHECK_MS);
    // A refusal is as good an answer as any.
    await Promise.allSettled([vscode.commands.executeCommand('noop')]);
    this.overdue.dispose();
    this.setSilent(false);
    if (this.focused) this.next.start(CHECK_MS);
  }

  private setSilent(silent: boolean): void {
    if (silent === this.silent) return;
    this.silent = silent;
    this.changed();
  }
}
