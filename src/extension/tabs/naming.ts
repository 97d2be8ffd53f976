import type * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { LIMITS } from '../../protocol/limits';
import { clip } from '../../protocol/text';
import type { PaneTerminal } from '../terminal/pane-terminal';
import { Label } from './label';

/**
 * Keeps a tab's name and its pane's in step. The editor fires no event for a rename in its own
 * menu, so a name that this did not give is the user's.
 */
export class Naming {
  private readonly label = new Label();
  /** The name that the tab was last seen with, then those that are on their way to it. */
  private given: string[];
  /** A rename is on its way to the backend, whose older label must not undo it. */
  private saving = false;

  constructor(
    private readonly terminal: () => vscode.Terminal | undefined,
    private readonly pty: PaneTerminal,
    private readonly save: (name: string | null) => Promise<unknown>,
    initial: string,
  ) {
    this.given = [initial];
  }

  sync(pane: PaneInfo): void {
    const label = this.label.next(pane);
    const shown = this.terminal()?.name;
    if (shown === undefined || !this.pty.isReady || this.saving) return;
    const position = this.given.indexOf(shown);
    if (position < 0) return this.adopt(shown);
    this.given.splice(0, position);
    if (label === this.given.at(-1)) return;
    this.given.push(label);
    this.pty.setName(label);
  }

  private adopt(name: string): void {
    this.given = [name];
    this.saving = true;
    void this.save(clip(name, LIMITS.nameLength) || null).finally(() => (this.saving = false));
  }
}
