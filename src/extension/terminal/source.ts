import type * as vscode from 'vscode';
import type { AttachOptions, ExitStatus, Size } from '../../client';
import type { Links } from '../../protocol/pane';

export interface PaneEnd extends ExitStatus {
  /** `missing` means that the backend no longer knows the pane, and nobody was seen to close it. */
  reason: 'exited' | 'lost' | 'closed' | 'missing';
  /** The user stopped the backend, and has not asked for this pane since. */
  stopped: boolean;
}

/** What a terminal does once its pane has ended. */
export type Sequel =
  | { type: 'close'; exitCode?: number; message?: string }
  | { type: 'attach' }
  /** Shows the pane's last screen and a message, and goes on when Enter is pressed. */
  | { type: 'ask'; message: string; answer(): Promise<Sequel> };

/** Where a terminal's pane comes from, and what its end means. Shells and tasks differ in this. */
export interface PaneSource {
  /** The id of an existing pane, or a function that makes one. It should ask for the size last. */
  pane: string | ((size: () => Promise<Size>) => Promise<string>);
  ended(end: PaneEnd): Promise<Sequel>;
  attach?: Pick<AttachOptions, 'complete' | 'defer' | 'exclusive'>;
  /** What to do if the pane cannot be made, in place of offering to try again. */
  ifNotStarted?: Extract<Sequel, { type: 'close' }>;
  /** Nobody asked for this terminal just now, so text that is sent to new ones is not meant for it. */
  restored?: boolean;
  /** Where the pane's links point while this window drives it. */
  links: {
    readonly current: Links;
    readonly onDidChange: vscode.Event<unknown>;
    discover(): Promise<void>;
  };
}
