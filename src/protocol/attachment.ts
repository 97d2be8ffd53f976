import * as v from 'valibot';
import { ignorable, needs } from './capability';
import type { ErrorCode } from './errors';
import { LIMITS } from './limits';
import { type ExitStatus, linksSchema } from './pane';
import { type Size, appearanceSchema, sizeSchema, wholeNumber } from './terminal';

/** Variables of one login, such as `DISPLAY`. Null stands for one that is not set. */
const sessionSchema = v.pipe(
  v.record(v.pipe(v.string(), v.maxLength(256)), v.nullable(v.pipe(v.string(), v.maxLength(8192)))),
  v.maxEntries(32),
);
export type SessionVariables = v.InferOutput<typeof sessionSchema>;

/** What a client can say about itself when it attaches, and change later. */
export const attachmentUpdateSchema = v.partial(
  v.object({
    /**
     * The real size of the client's terminal, never a placeholder. While it differs from the
     * pane's, the client is sent repaints that fit it instead of the program's output.
     */
    size: sizeSchema,
    appearance: appearanceSchema,
    /** How many lines of history the client can hold. By default it is sent them all. */
    lines: wholeNumber('Lines', 0, Number.MAX_SAFE_INTEGER),
    /** A person can see the pane here. That clears its attention mark, and prevents a new one. */
    looking: v.boolean(),
    /** A person just attached on purpose, or showed the pane. Typing claims the lease by itself. */
    claim: v.boolean(),
    /** Where the pane's links point while this attachment holds the lease. */
    links: linksSchema,
  }),
);
export type AttachmentUpdate = v.InferOutput<typeof attachmentUpdateSchema>;

export const attachOptionsSchema = v.object({
  ...attachmentUpdateSchema.entries,
  mayLease: v.optional(v.boolean(), false),
  mayType: v.optional(v.boolean(), false),
  /** Send no output until an update gives a size. The end of the pane is still reported. */
  defer: v.optional(v.boolean(), false),
  /** Fail with `PaneShown` if another exclusive attachment is there. */
  exclusive: v.optional(v.boolean(), false),
  /** For a reader of every line, such as a task: never fitted, and `lines` does not limit it. */
  complete: v.optional(v.boolean(), false),
  /**
   * An id that a client keeps when it attaches again after a break. The result's `inputReceived`
   * counts the input that has come under it, and the attachment gets `position` notices.
   */
  inputStream: ignorable(v.optional(v.pipe(v.string(), v.maxLength(64)))),
  /** When that id is given again: as `firstSentAt` in a request's `id`. */
  inputSentAt: needs('once', v.optional(v.number())),
  /** While it holds the lease, it is sent programs' requests to read the clipboard (OSC 52), as output. */
  readsClipboard: ignorable(v.optional(v.boolean())),
  /** During a flood, most skips bring only the screen. The history follows within a second. */
  previews: ignorable(v.optional(v.boolean())),
  /** What `sessionVariables` gives from when this attachment holds the lease. It is never stored on disk. */
  session: ignorable(v.optional(sessionSchema)),
  /** The first snapshot leaves out the history before this line, which the client already has. */
  fromLine: ignorable(v.optional(wholeNumber('A line number', 0, Number.MAX_SAFE_INTEGER))),
});
export type AttachOptions = v.InferInput<typeof attachOptionsSchema>;

/** Besides input and acknowledgements, what a client sends on its channel. */
export const clientNoticeSchema = v.variant('type', [
  v.object({ type: v.literal('update'), ...attachmentUpdateSchema.entries }),
  v.object({ type: v.literal('detach') }),
]);
export type ClientNotice = v.InferOutput<typeof clientNoticeSchema>;

/** What comes between an attachment's output. A client must ignore a type that it does not know. */
export type AttachmentNotice =
  /** The output up to the next `live` resets the terminal and rebuilds it. */
  | { type: 'snapshot'; size: Size }
  /** The client lagged. The output up to the next `live` stands for what it missed. */
  | { type: 'skip' }
  | { type: 'live' }
  | { type: 'resize'; size: Size }
  /**
   * The next `bytes` of output redraw the screen for a terminal of this size. A client whose
   * terminal has another size by now drops them, since another repaint will follow.
   */
  | { type: 'repaint'; size: Size; bytes: number }
  /** After the output so far, this is the number of the first line on the screen. */
  | { type: 'position'; line: number }
  | { type: 'lease'; held: boolean }
  | { type: 'inputFailed'; code: ErrorCode; message: string }
  /** The last item, after all output. `failed` means a fault in the backend: attach again. */
  | ({ type: 'end'; reason: 'exited' | 'lost' | 'closed' | 'failed' } & ExitStatus);

/** Output that may be on its way, unacknowledged: enough to keep a fast client busy. */
export const WINDOW_BYTES = 256 * 1024;

/** A client acknowledges in steps, so that a keystroke's echo costs no frame in return. */
export const ACK_STEP_BYTES = 16 * 1024;

/** Input is cut to this size, so that a paste does not hold up the connection's other frames. */
export const INPUT_PIECE_BYTES = LIMITS.frameBytes / 16;
