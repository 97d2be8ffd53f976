import type { Attachment } from '../../client';
import type { NextStep, PaneEnd, PaneStarter } from './pane-source';

/** The states of a tab's link to its pane. `nextState` in `transitions.ts` leads from each to the next. */
export type TabState =
  /** The editor has not opened the terminal yet. */
  | { kind: 'opening' }
  /** A new pane waits for the terminal to be laid out, and is then made. */
  | { kind: 'starting'; start: PaneStarter }
  | { kind: 'attaching'; paneId: string; backendWasStopped: boolean }
  | { kind: 'live'; paneId: string; attachment: Attachment; backendWasStopped: boolean }
  /** There is no connection to the backend. */
  | { kind: 'reconnecting'; paneId: string }
  /** The pane's program has ended, and the pane's source decides what follows. */
  | { kind: 'ending'; paneId: string; end: PaneEnd }
  /** The terminal shows a message, and waits for Enter or for the pane to change. */
  | { kind: 'finished'; question: Extract<NextStep, { type: 'ask' }> }
  /** The backend was stopped on purpose. Enter starts it again. */
  | { kind: 'stopped'; paneId: string }
  | { kind: 'closed'; exitCode?: number; message?: string };
