import * as v from 'valibot';
import { attachOptionsSchema } from './attachment';
import type { BackendEvent, Warning } from './events';
import { type BackendInfo, buildSchema } from './handshake';
import { LIMITS } from './limits';
import {
  type ExitStatus,
  type PaneInfo,
  type Settings,
  linksSchema,
  metaSchema,
  nameSchema,
  originSchema,
  settingsSchema,
} from './pane';
import { type TextRange, historyLimitsSchema, sizeSchema, wholeNumber } from './terminal';

interface Method<Params extends v.GenericSchema, Result> {
  params: Params;
  /** Only ever a type. A result's `data`, like a request's, travels in binary frames. */
  result?: Result;
}

function takes<Entries extends v.ObjectEntries>(
  entries: Entries,
): { gives<Result = null>(): Method<v.ObjectSchema<Entries, undefined>, Result> } {
  return { gives: () => ({ params: v.object(entries) }) };
}

/** An id, or a name that only one pane has. */
const pane = v.string();
const channel = wholeNumber('A channel', 1, 0xffff_ffff);
const lineNumber = wholeNumber('A line number', 0, Number.MAX_SAFE_INTEGER);
const token = v.pipe(v.string(), v.maxLength(256));
const systemString = v.pipe(
  v.string(),
  v.excludes('\0', 'A program, argument, path or variable cannot hold a NUL character'),
);
const variableName = v.pipe(
  systemString,
  v.regex(/^.[^=]*$/s, 'A variable needs a name, with no "=" in it'),
);

const launch = {
  program: v.pipe(systemString, v.nonEmpty('The program cannot be empty')),
  args: v.optional(v.array(systemString), []),
  /** The whole environment. The backend adds `EVERPANE_*`, and puts the CLI on `PATH`. */
  env: v.record(variableName, systemString),
  /** The default is the backend's own, which is that of whichever client started it. */
  umask: v.optional(wholeNumber('A umask', 0, 0o777)),
  size: v.optional(sizeSchema),
  links: v.optional(linksSchema, {}),
};

export interface BackendStatus extends BackendInfo {
  livePanes: number;
  finishedPanes: number;
  connections: number;
  startedAt: number;
  settings: Settings;
  warnings: Warning[];
  /** On macOS: the user has logged out since the backend started. */
  loginEnded: boolean;
}

export interface TextPage extends TextRange {
  /** The number of the first line in `data`, which is later than was asked if lines have gone. */
  from: number;
  next: number;
  data: Buffer;
}

export interface RunResult {
  /** Null if the shell reported none. */
  exitCode: number | null;
  /** The output outgrew the pane's history, and its start is missing. */
  truncated: boolean;
  data: Buffer;
}

export interface Revival {
  pane: PaneInfo;
  /** The command that was running, exactly as typed. It is shown in the pane, and not run. */
  interrupted: string | null;
  /** The last directory, if that is gone and the pane has started elsewhere. */
  missingDirectory: string | null;
}

/** Every request. Its validation, and its types on both sides, follow from its entry here. */
export const METHODS = {
  hello: takes({ challenge: token }).gives<{ proof: string; challenge: string }>(),
  /** A client that could start a backend gives its build. An older backend then makes way. */
  authenticate: takes({ proof: token, build: v.optional(buildSchema) }).gives<
    BackendInfo & { retiring: boolean }
  >(),

  status: takes({}).gives<BackendStatus>(),
  configure: takes(v.partial(settingsSchema).entries).gives<Settings>(),
  shutdown: takes({ force: v.optional(v.boolean(), false) }).gives(),
  list: takes({}).gives<PaneInfo[]>(),
  /** Sends `event` notifications from now on, starting with a `sync`. */
  subscribe: takes({}).gives(),

  spawn: takes({
    ...launch,
    cwd: systemString,
    name: v.optional(nameSchema),
    /** Fail with `NameTaken` if a pane has that name. */
    uniqueName: v.optional(v.boolean(), false),
    origin: v.optional(originSchema, 'cli'),
    workspace: v.optional(v.pipe(v.string(), v.maxLength(8192))),
    /** The id of the pane that the client runs in. The new one takes its workspace and links. */
    parent: v.optional(v.string()),
    meta: v.optional(metaSchema, {}),
    history: v.optional(v.partial(historyLimitsSchema), {}),
  }).gives<PaneInfo>(),
  revive: takes({ pane, ...launch }).gives<Revival>(),
  info: takes({ pane }).gives<PaneInfo>(),
  /** `meta` is merged key by key. Null removes a key, the name or the workspace. */
  update: takes({
    pane,
    name: v.nullish(nameSchema),
    workspace: v.nullish(v.pipe(v.string(), v.maxLength(8192))),
    meta: v.optional(metaSchema),
  }).gives<PaneInfo>(),
  attach: takes({ pane, channel, ...attachOptionsSchema.entries }).gives<PaneInfo>(),
  write: takes({ pane, data: v.instance(Buffer) }).gives(),
  resize: takes({ pane, size: sizeSchema }).gives(),
  signal: takes({
    pane,
    signal: v.string(),
    target: v.optional(v.picklist(['foreground', 'process']), 'foreground'),
  }).gives(),
  wait: takes({ pane }).gives<ExitStatus>(),
  close: takes({ pane }).gives(),
  clear: takes({ pane }).gives(),

  screen: takes({ pane }).gives<{ data: Buffer }>(),
  snapshot: takes({ pane, lines: v.optional(lineNumber) }).gives<{ data: Buffer }>(),
  text: takes({ pane, from: v.optional(lineNumber, 0) }).gives<TextPage>(),
  /** Sends `text` notifications until it is cancelled, or the pane has finished. */
  watchText: takes({
    pane,
    channel,
    from: v.optional(v.picklist(['history', 'screen']), 'history'),
  }).gives(),
  run: takes({ pane, command: systemString }).gives<RunResult>(),
  notify: takes({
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
  dismissAttention: takes({ pane }).gives(),
};

export type MethodName = keyof typeof METHODS;
export type ParamsIn<M extends MethodName> = v.InferInput<(typeof METHODS)[M]['params']>;
export type Params<M extends MethodName> = v.InferOutput<(typeof METHODS)[M]['params']>;
export type Result<M extends MethodName> = Exclude<(typeof METHODS)[M]['result'], undefined>;

/** What the backend sends unasked. */
export interface Notifications {
  event: BackendEvent;
  /** The lines that have settled since the last one, and then those on the screen. */
  text: { channel: number; data: Buffer };
}
