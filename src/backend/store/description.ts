import * as v from 'valibot';
import {
  activitySchema,
  attentionSchema,
  interruptionSchema,
  metaSchema,
  originSchema,
  programStatusSchema,
  runningAgentSchema,
} from '../../protocol/pane';
import {
  DEFAULT_HISTORY,
  DEFAULT_SIZE,
  historyLimitsSchema,
  sizeSchema,
} from '../../protocol/terminal';

/** The version of a pane's files. A release raises it if older ones would misread them, and still reads this one. */
export const FORMAT = 1;

/** A coding agent in a pane's foreground, and all that it takes to resume it. */
const agentSchema = v.object({
  ...runningAgentSchema.entries,
  pid: v.number(),
  directory: v.nullable(v.string()),
  /** The start of a command line that runs it, unless it is not to be offered. */
  command: v.nullable(v.string()),
  flags: v.array(v.string()),
  /** Null unless it is known for sure. */
  conversation: v.nullable(v.string()),
  /** It has shown a state, so it is holding a conversation and not, say, logging in. */
  interactive: v.boolean(),
});
export type AgentRecord = v.InferOutput<typeof agentSchema>;

/** All that is stored about a pane besides its terminal. Its environment is never part of it. */
const descriptionSchema = v.object({
  id: v.string(),
  name: v.nullable(v.string()),
  origin: originSchema,
  workspace: v.nullable(v.string()),
  parent: v.nullable(v.string()),
  meta: metaSchema,
  program: v.string(),
  args: v.array(v.string()),
  cwd: v.string(),
  title: v.string(),
  size: sizeSchema,
  history: historyLimitsSchema,
  commandLine: v.nullable(v.string()),
  /** The directory in which the running command began. */
  commandCwd: v.nullish(v.string(), null),
  attention: v.nullable(attentionSchema),
  /** This and `resume` are as a client has set them. */
  activity: v.nullish(activitySchema, null),
  resume: v.nullish(v.string(), null),
  programStatus: v.nullish(programStatusSchema, null),
  agent: v.nullish(agentSchema, null),
  /** In a revived pane: what was interrupted, until a command is run. */
  offer: v.nullish(interruptionSchema, null),
  /** In a revived pane: the program whose place its shell has taken, and a command line that runs that. */
  standsInFor: v.nullish(
    v.object({
      program: v.string(),
      args: v.array(v.string()),
      cwd: v.string(),
      command: v.string(),
    }),
    null,
  ),
  /** The numbers of the screen's first line and of the divider's lines when the latest run began. */
  runStart: v.nullish(v.object({ screen: v.number(), divider: v.number(), end: v.number() }), null),
  /** It is left out for a pane that release 0.2.0 or earlier made. */
  workTree: v.nullish(v.string()),
  /** The names of the variables without which its program is not started again. */
  requiredEnv: v.nullish(v.array(v.string()), []),
  lastOutputAt: v.nullish(v.number(), null),
  createdAt: v.number(),
  endedAt: v.nullable(v.number()),
  /** Null unless the program was seen to exit. */
  status: v.nullable(
    v.object({ exitCode: v.nullable(v.number()), signal: v.nullable(v.string()) }),
  ),
});
export type Description = Readonly<v.InferOutput<typeof descriptionSchema>>;

/** What each program starts with, whatever the one before has left in the description. */
export const FRESH_RUN = {
  status: null,
  endedAt: null,
  attention: null,
  commandLine: null,
  activity: null,
  resume: null,
  programStatus: null,
  agent: null,
  offer: null,
  standsInFor: null,
} satisfies Partial<Description>;

export function blankDescription(id: string): Description {
  return {
    id,
    name: null,
    origin: 'cli',
    workspace: null,
    parent: null,
    meta: {},
    program: '',
    args: [],
    cwd: '',
    title: '',
    size: DEFAULT_SIZE,
    history: DEFAULT_HISTORY,
    commandCwd: null,
    runStart: null,
    requiredEnv: [],
    lastOutputAt: null,
    createdAt: Date.now(),
    ...FRESH_RUN,
  };
}

export function encodeDescription(description: Description): Buffer {
  return Buffer.from(`${JSON.stringify({ format: FORMAT, ...description })}\n`);
}

export function decodeDescription(bytes: Buffer): Description | 'newer' | 'damaged' {
  try {
    const stored: unknown = JSON.parse(bytes.toString());
    const { format } = v.parse(v.object({ format: v.number() }), stored);
    return format > FORMAT ? 'newer' : v.parse(descriptionSchema, stored);
  } catch {
    return 'damaged';
  }
}
