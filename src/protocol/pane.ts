import * as v from 'valibot';
import { LIMITS } from './limits';
import { DEFAULT_HISTORY, type ShellPhase, historyLimitsSchema, wholeNumber } from './terminal';

export const nameSchema = v.pipe(
  v.string(),
  v.nonEmpty('A name cannot be empty'),
  v.maxLength(LIMITS.nameLength, `A name can have at most ${LIMITS.nameLength} characters`),
);

/** Who made a pane. */
export const originSchema = v.picklist(['editor', 'task', 'cli']);
export type Origin = v.InferOutput<typeof originSchema>;

/** Notes that clients keep with a pane, such as its place in the layout. They are stored with it. */
export const metaSchema = v.record(v.string(), v.unknown());
export type Meta = v.InferOutput<typeof metaSchema>;

/**
 * Paths that die with a window, such as its ssh-agent's socket, under names of the client's choice.
 * A pane's program gets a symlink in place of each, which follows the holder of the lease.
 */
export const linksSchema = v.pipe(v.record(v.string(), v.string()), v.maxEntries(32));
export type Links = v.InferOutput<typeof linksSchema>;

export const attentionSchema = v.object({
  reason: v.picklist(['bell', 'notification', 'command', 'exit']),
  message: v.string(),
  /** Milliseconds since the epoch, like every time in the protocol. */
  at: v.number(),
});
export type Attention = v.InferOutput<typeof attentionSchema>;

/** One of the two is set: the code that the program gave, or the signal that ended it. */
export interface ExitStatus {
  exitCode: number | null;
  signal: string | null;
}

export interface PaneInfo extends ExitStatus {
  id: string;
  name: string | null;
  state: 'running' | 'exited' | 'lost';
  /** Null once the pane has finished, since the number may then be another process's. */
  pid: number | null;
  cols: number;
  rows: number;
  cwd: string;
  /** The title that the program set, or an empty string. */
  title: string;
  /** How many attachments it has. */
  clients: number;
  attention: Attention | null;
  /** The name of the program in the foreground. Null once the pane has finished. */
  foreground: string | null;
  /** Whether a job is running, as against a shell that waits at its prompt. */
  busy: boolean;
  phase: ShellPhase;
  /** The command that is running, or that was when the pane was lost, exactly as typed. */
  commandLine: string | null;
  program: string;
  args: string[];
  origin: Origin;
  /** The URI of the workspace that it belongs to, if any. */
  workspace: string | null;
  /** The pane from inside which it was made, if any. */
  parent: string | null;
  meta: Meta;
  createdAt: number;
  endedAt: number | null;
}

/** The backend's settings. It stores them, so they also hold while no editor runs. */
export const settingsSchema = v.object({
  /** For new panes. A running pane's limits only ever rise, so no setting cuts its history. */
  history: historyLimitsSchema,
  /** Whether panes are kept on disk. Turning it off erases what is there. */
  persist: v.boolean(),
  /** A finished pane goes after this many days, or when there are more than `count` of them. */
  keepFinished: v.object({
    days: wholeNumber('Days to keep finished panes', 1, 3650),
    count: wholeNumber('The number of finished panes to keep', 1, 10_000),
  }),
});
export type Settings = v.InferOutput<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Settings = {
  history: DEFAULT_HISTORY,
  persist: true,
  // As many as can run at once, so that a reboot alone never prunes a pane.
  keepFinished: { days: 30, count: LIMITS.panes },
};
