import { isDeepStrictEqual } from 'node:util';
import { EverpaneError } from '../../protocol/errors';
import type { ExitStatus } from '../../protocol/pane';
import { type Appearance, type Size, sameSize } from '../../protocol/terminal';
import type { RecordGroup } from '../keeper-link/records';
import type { Description } from '../store/description';
import type { TerminalEvent } from '../terminal/types';
import type { Attachment } from './attachments/attachment';
import type { AttachmentSet } from './attachments/attachment-set';
import { type AttentionCause, attentionCause } from './attention';
import { piecesFor } from './automation/text-watch';
import type { RunningFacts } from './pane-info';
import type { ProgramActivity } from './program/activity';
import { Program, type RunRecord } from './program/program';
import { SizeLease } from './program/size-lease';
import type { PaneNotes } from './recovery/pane-notes';
import type { FinishedCommand } from './revival';
import type { PaneServices } from './services';
import type { StoredTerminal } from './stored-terminal';

/**
 * How much of its log a program may fill before a checkpoint releases it. A checkpoint sends the keeper
 * the history that is not on disk, so frequent ones would slow a flood.
 */
const CHECKPOINT_BYTES = 2 * 1024 * 1024;

/** Output that is slow to parse would make a replay long, and a few bytes of repeats can make megabytes of history. */
const CHECKPOINT_PARSE_MS = 100;

/** The next backend learns when the program last wrote, to within this. */
const OUTPUT_NOTE_MS = 1000;

/** The pane, as the run of one program in it needs it. */
export interface RunHost {
  readonly id: string;
  readonly description: Description;
  readonly stored: StoredTerminal;
  readonly attachments: AttachmentSet;
  readonly notes: PaneNotes;
  change(changes: Partial<Description>): void;
  mark(cause: AttentionCause): void;
  scheduleCheck(): void;
  /** Stages the pane's record for the keeper. */
  record(): void;
  checkpoint(program?: Program): void;
  /** Whether anything wants to hear of each piece of output, and the means to tell it. */
  listenerCount(event: 'parsed'): number;
  emit(event: 'parsed'): unknown;
}

export interface RunListener {
  started(): void;
  resized(): void;
  exited(status: ExitStatus, at: number): void;
}

/** One run of a program in a pane: it applies the program's log to the terminal, and holds the lease on its size. */
export class PaneRun {
  readonly program: Program;
  /** When the program last wrote, by `performance.now()`. */
  outputAt = 0;
  lastCommand: FinishedCommand | undefined;
  readonly #lease: SizeLease;
  private activity: ProgramActivity | undefined;
  private appearance: Appearance | undefined;
  private lastOutputAt: number | null;
  private readonly onSizeSettled: (() => void)[] = [];

  constructor(
    private readonly services: PaneServices,
    private readonly pane: RunHost,
    record: RunRecord,
    records: RecordGroup,
    listener: RunListener,
  ) {
    this.#lease = new SizeLease(services.keeper, record.number);
    this.lastOutputAt = Math.max(pane.description.lastOutputAt ?? 0, this.notedOutputAt) || null;
    this.program = new Program(services, pane.id, record, records, {
      started: () => {
        const { terminal } = pane.stored;
        terminal.resize(record.size);
        if (record.divider !== undefined) terminal.startOver(record.divider);
        listener.started();
      },
      output: (data, at) => this.parse(data, at),
      resized: (size) => {
        this.#lease.confirm();
        const changed = this.applySize(size);
        pane.attachments.review();
        if (changed) listener.resized();
        if (!this.#lease.pending) this.settleSize();
      },
      exited: (status, at) => listener.exited(status, at),
      advanced: () => {
        const { bytes, ms } = this.program.log.unreleased;
        if (bytes >= CHECKPOINT_BYTES || ms >= CHECKPOINT_PARSE_MS) pane.stored.checkpoint();
      },
      activityChanged: () => pane.scheduleCheck(),
    });
  }

  get facts(): RunningFacts {
    const { program, activity, lastOutputAt } = this;
    return {
      pid: program.pid,
      interactive: program.interactive,
      terminal: this.pane.stored.terminal,
      activity,
      lastOutputAt,
    };
  }

  get resizePending(): boolean {
    return this.#lease.pending;
  }

  /** Takes on the size, the appearance and the session variables of the attachment that holds the lease. */
  followHolder({ size, appearance, session }: Attachment): void {
    const { terminal } = this.pane.stored;
    if (appearance && !isDeepStrictEqual(appearance, this.appearance)) {
      terminal.setAppearance((this.appearance = appearance));
      this.program.sendReplies();
      // It decides how the terminal answers and how images move the cursor, so a replay needs it.
      this.pane.checkpoint();
    }
    const { notes } = this.pane;
    if (session && !isDeepStrictEqual(session, notes.get('session'))) notes.set('session', session);
    if (size) this.#lease.resize(terminal.size, size, this.appearance);
  }

  /** For a client that has no attachment. */
  resizeUnattached(size: Size): Promise<void> {
    if (this.pane.attachments.leaseHolder) {
      throw new EverpaneError(
        'LeaseHeld',
        "An attached terminal sets this pane's size. Resize that terminal, or detach it first.",
      );
    }
    this.#lease.resize(this.pane.stored.terminal.size, size, this.appearance);
    return this.sizeSettled();
  }

  /** Settles once no resize is pending, or the run has ended. */
  sizeSettled(): Promise<void> {
    return new Promise((resolve) =>
      this.resizePending ? this.onSizeSettled.push(resolve) : resolve(),
    );
  }

  /** Looks at the program afresh, and gives its directory if that is known. */
  async look(): Promise<string | undefined> {
    const activity = await this.program.look(() => this.pane.stored.terminal.cwd);
    this.activity = activity ?? this.activity;
    return activity?.cwd;
  }

  /** Acts on an event of the terminal. Says false in a replay, where it has had its effects already. */
  handleTerminalEvent(event: TerminalEvent): boolean {
    const { pane, program } = this;
    if (event.type === 'commandFinished') {
      const { commandLine = null, exitCode = null } = event;
      this.lastCommand = { commandLine, exitCode, clock: program.clock };
    }
    const commandMs = program.clock - Number(pane.notes.get('commandStart') ?? Infinity);
    const cause = attentionCause(event, commandMs);
    const hasEffect =
      cause || ['commandStarted', 'commandFinished', 'clipboardRead'].includes(event.type);
    if (hasEffect && !program.claimEffect()) return false;
    if (cause) pane.mark(cause);
    if (event.type === 'clipboardRead') pane.attachments.leaseHolder?.askClipboard(event.query);
    if (event.type === 'commandStarted') {
      pane.notes.set('commandStart', program.clock);
      pane.change({ commandCwd: pane.stored.terminal.cwd ?? pane.description.cwd });
    }
    return true;
  }

  dispose(): void {
    this.program.dispose();
    this.settleSize();
  }

  private get notedOutputAt(): number {
    return Number(this.pane.notes.get('lastOutputAt') ?? 0);
  }

  private settleSize(): void {
    for (const resolve of this.onSizeSettled.splice(0)) resolve();
  }

  private parse(data: Buffer, at: number): number {
    const { pane } = this;
    this.outputAt = performance.now();
    this.lastOutputAt = at;
    if (at - this.notedOutputAt >= OUTPUT_NOTE_MS) pane.notes.set('lastOutputAt', at);
    const [piece = data] =
      pane.listenerCount('parsed') > 0 ? piecesFor(pane.description.history, data) : [];
    let taken = piece.length;
    try {
      taken = pane.stored.terminal.writeSome(piece, at);
      pane.emit('parsed');
    } catch (error) {
      this.services.log.fault(`pane ${pane.id}: output`, error);
    }
    pane.stored.terminalChanged();
    pane.scheduleCheck();
    return taken;
  }

  /** Says whether the size in cells has changed. */
  private applySize(size: Size): boolean {
    const { pane } = this;
    if (sameSize(size, pane.stored.terminal.size)) return false;
    try {
      pane.attachments.resizing(size);
      pane.stored.terminal.resize(size);
    } catch (error) {
      this.services.log.fault(`pane ${pane.id}: resize`, error);
    }
    pane.change({ size });
    pane.stored.terminalChanged();
    return true;
  }
}
