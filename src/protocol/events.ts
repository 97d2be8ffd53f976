import type { PaneInfo } from './pane';

/** Something that the user should know about the backend, such as a full disk. */
export interface Warning {
  /** The same trouble keeps the same key, so that a client can show it once. */
  key: string;
  message: string;
}

/** Each carries the pane as it is afterwards. `changed` stands for any change not named here. */
export type PaneEvent =
  | {
      type:
        'created' | 'changed' | 'resized' | 'title' | 'attention' | 'exited' | 'revived' | 'closed';
      pane: PaneInfo;
    }
  | {
      type: 'commandFinished';
      pane: PaneInfo;
      commandLine: string | null;
      exitCode: number | null;
    };

/** What a subscriber hears. A later backend may add types, which a client must ignore. */
export type BackendEvent =
  | PaneEvent
  /** Every pane. It comes first, and again in place of events that a slow client missed. */
  | { type: 'sync'; panes: PaneInfo[] }
  | ({ type: 'warning' } & Warning)
  /** `requested` means that the user stopped it, so a client should not start another unasked. */
  | { type: 'stopping'; reason: StopReason };

export type StopReason = 'requested' | 'replaced' | 'idle' | 'signal';
