import type { ExitStatus, Size } from '../../client';
import type { PaneAttachOptions } from '../../client/attachment';

export interface PaneEnd extends ExitStatus {
  /** `missing` means that the backend no longer knows the pane, and nobody was seen to close it. */
  reason: 'exited' | 'lost' | 'closed' | 'missing';
  /** The user stopped the backend, and has not asked for this pane since. */
  stopped: boolean;
}

/** What a terminal does once its pane has ended. */
export type NextStep =
  | { type: 'close'; exitCode?: number; message?: string }
  | { type: 'attach' }
  /** Shows the pane's last screen and a message, and goes on when Enter is pressed. */
  | { type: 'ask'; message: string; onEnter(): Promise<NextStep> };

/** Makes a pane, and gives its id. It should ask for the size last, since that takes a moment. */
export type PaneStarter = (size: () => Promise<Size>) => Promise<string>;

/** Where a terminal's pane comes from, and what its end means. Shells and tasks differ in this. */
export interface PaneSource {
  /** The id of an existing pane, or a function that makes one. */
  pane: string | PaneStarter;
  ended(end: PaneEnd): Promise<NextStep>;
  attach?: Pick<PaneAttachOptions, 'complete' | 'defer' | 'exclusive' | 'readsClipboard'>;
  /**
   * With this, the terminal closes with that status if its pane cannot be made or the backend is
   * stopped. Without, it waits for Enter and tries again.
   */
  failureStatus?: number;
  /** Nobody asked for this terminal just now, so text that is sent to new ones is not meant for it. */
  restored?: boolean;
}
