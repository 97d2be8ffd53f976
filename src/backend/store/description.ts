import * as v from 'valibot';
import { attentionSchema, metaSchema, originSchema } from '../../protocol/pane';
import {
  DEFAULT_HISTORY,
  DEFAULT_SIZE,
  historyLimitsSchema,
  sizeSchema,
} from '../../protocol/terminal';

/** The version of a pane's files. A release raises it if older ones would misread them, and still reads this one. */
export const FORMAT = 1;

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
  activity: v.nullish(v.picklist(['working', 'waiting', 'done']), null),
  /** The command to offer after a reboot, in place of the interrupted one. */
  resume: v.nullish(v.string(), null),
  lastOutputAt: v.nullish(v.number(), null),
  createdAt: v.number(),
  endedAt: v.nullable(v.number()),
  /** Null unless the program was seen to exit. */
  status: v.nullable(
    v.object({ exitCode: v.nullable(v.number()), signal: v.nullable(v.string()) }),
  ),
});
export type Description = Readonly<v.InferOutput<typeof descriptionSchema>>;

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
    commandLine: null,
    commandCwd: null,
    attention: null,
    activity: null,
    resume: null,
    lastOutputAt: null,
    createdAt: Date.now(),
    endedAt: null,
    status: null,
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
