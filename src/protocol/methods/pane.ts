import * as v from 'valibot';
import { attachOptionsSchema } from '../attachment';
import { ignorable, needs } from '../capability';
import { LIMITS } from '../limits';
import {
  type PaneInfo,
  activitySchema,
  linksSchema,
  metaSchema,
  nameSchema,
  originSchema,
} from '../pane';
import { historyLimitsSchema, sizeSchema, wholeNumber } from '../terminal';
import { channel, inputId, method, pane, systemString } from './declare';

const variableName = v.pipe(
  systemString,
  v.regex(/^.[^=]*$/s, 'A variable needs a name, with no "=" in it'),
);

const id = needs('once', v.optional(inputId));
const amount = v.pipe(v.string(), v.regex(/^(unlimited|\d{1,19})$/));
const workspace = v.pipe(v.string(), v.maxLength(8192));

/** What a program gets from the client that starts it. */
const inheritance = {
  /** The whole environment. The backend adds `EVERPANE_*`, and puts the CLI on `PATH`. */
  env: v.record(variableName, systemString),
  /** The default is the backend's own, which is that of whichever client started it. */
  umask: v.optional(wholeNumber('A umask', 0, 0o777)),
  /** The client's `ulimit` and priority. The program gets its soft limits. */
  resources: ignorable(
    v.optional(
      v.object({
        limits: v.record(v.string(), v.object({ soft: amount, hard: amount })),
        niceness: v.number(),
      }),
    ),
  ),
  links: v.optional(linksSchema, {}),
};

const launch = {
  program: v.pipe(systemString, v.nonEmpty('The program cannot be empty')),
  args: v.optional(v.array(systemString), []),
  size: v.optional(sizeSchema),
  ...inheritance,
};

export interface Revival {
  pane: PaneInfo;
  /** The command that was running, exactly as typed. It is shown in the pane, and not run. */
  interrupted: string | null;
  /** Where that command began, if that is known and still there. */
  interruptedIn: string | null;
  /** The last directory, if that is gone and the pane has started elsewhere. */
  missingDirectory: string | null;
}

/** Requests that start, change and end a pane. */
export const PANE_METHODS = {
  spawn: method('core', 'fail', {
    ...launch,
    cwd: systemString,
    name: v.optional(nameSchema),
    /** Fail with `NameTaken` if a pane has that name. */
    uniqueName: v.optional(v.boolean(), false),
    /** Give the caller's own running pane of that name, or else start the program in its finished one, or in a new one. */
    ensure: needs('ensure', v.optional(v.boolean())),
    origin: v.optional(originSchema, 'cli'),
    workspace: v.optional(workspace),
    /** The root of the git work tree that holds `cwd`, or null. Each has its own panes for `ensure`. */
    workTree: ignorable(v.nullish(systemString)),
    /** Variables that the program needs. Only their names are stored, and it is not started again without them. */
    requiredEnv: ignorable(v.optional(v.array(variableName))),
    /** The id of the pane that the client runs in. The new one takes its workspace and links. */
    parent: v.optional(v.string()),
    meta: v.optional(metaSchema, {}),
    history: v.optional(v.partial(historyLimitsSchema), {}),
  }).gives<PaneInfo>(),
  revive: method('core', 'fail', { pane, ...launch }).gives<Revival>(),
  /** Ends the pane's program and starts it again, with the environment that it had if the keeper still knows that. */
  restart: method('restart', 'once', {
    pane,
    ...inheritance,
    id,
    /** Another program to start in its place. That one gets the environment of this request. */
    replacement: needs(
      'relaunch',
      v.optional(v.object({ program: launch.program, args: launch.args })),
    ),
  }).gives<PaneInfo>(),
  info: method('core', 'repeat', { pane }).gives<PaneInfo>(),
  /** `meta` is merged key by key. Null removes a key, the name or the workspace. */
  update: method('core', 'repeat', {
    pane,
    name: v.nullish(nameSchema),
    workspace: v.nullish(workspace),
    meta: v.optional(metaSchema),
    /** `waiting` and `done` ask for attention, and `working` withdraws it. */
    activity: needs('activity', v.nullish(activitySchema)),
    resume: needs(
      'activity',
      v.nullish(
        v.pipe(
          systemString,
          v.nonEmpty('A command cannot be empty'),
          v.maxLength(8192, 'A command to resume with can have at most 8192 characters'),
        ),
      ),
    ),
  }).gives<PaneInfo>(),
  attach: method('core', 'repeat', { pane, channel, ...attachOptionsSchema.entries }).gives<
    PaneInfo & { inputReceived?: number }
  >(),
  resize: method('core', 'repeat', { pane, size: sizeSchema }).gives(),
  signal: method('core', 'fail', {
    pane,
    signal: v.string(),
    target: v.optional(v.picklist(['foreground', 'process']), 'foreground'),
  }).gives(),
  /** A pane that is `reopenable` is closed like any other, but stays in memory for `reopen`. */
  close: method('core', 'repeat', {
    pane,
    reopenable: ignorable(v.optional(v.boolean())),
    /** The workspace whose `reopen` finds it, if that is not the pane's own. */
    closedIn: ignorable(v.optional(workspace)),
  }).gives(),
  /** Brings back the reopenable pane that was closed last, as a finished pane with a new id. */
  reopen: method('reopen', 'fail', { workspace: v.optional(workspace) }).gives<PaneInfo | null>(),
  clear: method('core', 'once', { pane, id }).gives(),
  notify: method('core', 'repeat', {
    pane,
    message: v.optional(
      v.pipe(
        v.string(),
        v.maxLength(
          LIMITS.messageLength,
          `A message can have at most ${LIMITS.messageLength} characters`,
        ),
      ),
      '',
    ),
  }).gives(),
  dismissAttention: method('core', 'repeat', { pane }).gives(),
};
