import { EventEmitter } from 'node:events';
import { describeExit } from '../../host/processes/signals';
import { EverpaneError, paneClosed } from '../../protocol/errors';
import type { PaneEvent } from '../../protocol/events';
import type { PaneInfo } from '../../protocol/pane';
import type { Size } from '../../protocol/terminal';
import type { RecordGroup } from '../keeper-link/records';
import type { Description } from '../store/description';
import type { TerminalEvent, TerminalModel } from '../terminal/types';
import { Attachment, type AttachmentOptions } from './attachments/attachment';
import { AttachmentSet } from './attachments/attachment-set';
import { isTyping } from './attachments/is-typing';
import type { AttachmentSink } from './attachments/output-feed';
import { type AttentionCause, nextAttention } from './attention';
import { PaneEventPublisher } from './event-publisher';
import { NO_STATUS, describePane } from './pane-info';
import { type LifeHost, PaneLife, type PaneState } from './pane-life';
import type { Program, RunRecord, WriteDone } from './program/program';
import { PaneNotes } from './recovery/pane-notes';
import type { PaneServices } from './services';
import { StoredTerminal } from './stored-terminal';

/** What the keeper holds of a pane besides its terminal, for as long as the disk does not have it all. */
export interface PaneRecord {
  description: Description;
  run?: RunRecord;
  closing?: 'erase' | 'reopenable';
}

export interface WriteOptions {
  /** The name by which `writeOutcome` can ask about it. */
  key?: string;
  /** Notes that reach the keeper in one step with the input. */
  remember?: Record<string, unknown>;
}

interface PaneSignals {
  terminal: [TerminalEvent];
  /** A piece of output has been parsed. */
  parsed: [];
  finished: [];
}

/** A screen and its history, with the programs that run there one after another, until it is closed. */
export class Pane extends EventEmitter<PaneSignals> implements LifeHost {
  readonly attachments: AttachmentSet;
  readonly stored: StoredTerminal;
  readonly notes: PaneNotes;
  readonly life: PaneLife;
  description: Description;
  /** Set from the moment that it is asked to close. */
  closing: Promise<void> | undefined;
  /** When a person or a script last typed, by `performance.now()`. */
  typedAt: number | undefined;
  private closeKind: PaneRecord['closing'];
  private erased = false;
  private readonly publisher: PaneEventPublisher;

  constructor(
    private readonly services: PaneServices,
    description: Description,
    private readonly records: RecordGroup,
  ) {
    super();
    this.setMaxListeners(0);
    this.description = description;
    this.life = new PaneLife(services, this, records);
    this.notes = new PaneNotes(records);
    this.publisher = new PaneEventPublisher(
      () => void this.refresh(),
      (event) => services.publish(event),
    );
    this.attachments = new AttachmentSet({
      followHolder: (holder) => this.life.run?.followHolder(holder),
      pointLinks: (targets) => this.program?.links.point(targets) && this.record(),
      resizePending: () => this.life.run?.resizePending ?? false,
      attachmentsChanged: () => {
        if (this.attachments.looking) this.change({ attention: null });
        this.scheduleCheck();
      },
    });
    this.stored = new StoredTerminal(services, this, records, {
      output: (chunk) => this.attachments.output(chunk),
      reply: (data) => this.program?.reply(data),
      event: (event) => this.handleTerminalEvent(event),
    });
  }

  get id(): string {
    return this.description.id;
  }

  get terminal(): TerminalModel {
    return this.stored.terminal;
  }

  get program(): Program | undefined {
    return this.life.run?.program;
  }

  get outputAt(): number {
    return this.life.run?.outputAt ?? 0;
  }

  /** Whether it has a program, or is about to. */
  get live(): boolean {
    return this.life.newestProgram !== undefined;
  }

  get state(): PaneState {
    return this.life.state;
  }

  /** The program, for something that a finished pane cannot do. */
  running(): Program {
    if (this.closing || !this.program) throw this.finishedError();
    return this.program;
  }

  finishedError(): EverpaneError {
    if (this.closing) return paneClosed();
    const { state } = this;
    const how = state.kind === 'exited' ? describeExit(state.status) : 'was lost with its backend';
    return new EverpaneError('PaneFinished', `Pane ${this.id} has finished: its program ${how}.`);
  }

  /** The pane as it was at the last `refresh`, with all that its terminal has shown since. */
  info(): PaneInfo {
    return describePane(this.description, this.attachments.count, this.life.run?.facts);
  }

  /** Looks at the program afresh. Subscribers hear of whatever that turns up. */
  async refresh(): Promise<PaneInfo> {
    const { run } = this.life;
    const cwd = await run?.look();
    if (cwd && this.life.run === run) this.change({ cwd });
    return this.publishChanges();
  }

  /** Tells subscribers at once what has changed, and then of the given event. */
  publishChanges(makeEvent?: (pane: PaneInfo) => PaneEvent): PaneInfo {
    const { title, commandLine } = this.info();
    this.change({ title, commandLine });
    const pane = this.info();
    this.publisher.publishChanges(pane, makeEvent?.(pane));
    return pane;
  }

  scheduleCheck(): void {
    this.publisher.scheduleCheck();
  }

  change(changes: Partial<Description>): void {
    const keys = Object.keys(changes) as (keyof Description)[];
    if (keys.every((key) => changes[key] === this.description[key])) return;
    this.description = { ...this.description, ...changes };
    this.stored.descriptionChanged();
    this.record();
    this.scheduleCheck();
  }

  attach(options: AttachmentOptions, sink: AttachmentSink): Attachment {
    // A finished pane has no lease to wait for, and no program that minds the size.
    const { size, lines = Infinity, complete } = options;
    const settled = this.program ? options : { ...options, size: undefined, defer: false };
    const terminal =
      this.program || !size || complete ? this.terminal : this.stored.copyAt(size, lines);
    const attachment = new Attachment(terminal, settled, sink);
    this.attachments.join(attachment, settled);
    if (!this.program) this.endAttachments();
    return attachment;
  }

  /** Gives a function that cancels the write. */
  write(data: Buffer, done: WriteDone, { key, remember = {} }: WriteOptions = {}): () => void {
    const program = this.running();
    if (isTyping(data)) {
      this.typedAt = performance.now();
      // After a crash, `run` must still know that something may be half typed at the prompt.
      if (this.notes.get('typed') !== true) this.notes.set('typed', true);
    }
    for (const [name, value] of Object.entries(remember)) this.notes.set(name, value);
    this.scheduleCheck();
    return program.write(
      data,
      (error) => {
        if (!error || !(this.closing || error.code === 'PaneFinished')) return done(error);
        // The program's exit comes before this failure in the log, but may not have been read yet.
        void program.log.caughtUp().then(() => {
          const { code, message } = this.finishedError();
          done(new EverpaneError(code, message, error.accepted ?? 0));
        });
      },
      key,
    );
  }

  /** Waits for a write that an earlier backend has passed on. Gives a function that cancels it. */
  writeOutcome(key: string, done: WriteDone): () => void {
    this.services.keeper.call({ type: 'writeOutcome', key }, done);
    return () => this.program?.cancelInput(key);
  }

  async resize(size: Size): Promise<void> {
    this.running();
    await this.life.run?.resizeUnattached(size);
  }

  clear(): void {
    this.terminal.clear();
    this.program?.clearConsole();
    this.checkpoint();
  }

  /** For a change to the terminal that is not in the program's log, and that a replay would undo. */
  checkpoint(program = this.program): void {
    this.stored.terminalChanged({ urgent: true });
    this.record();
    this.stored.checkpoint(program);
  }

  mark(cause: AttentionCause): void {
    if (this.attachments.looking) return;
    this.change({ attention: nextAttention(this.description.attention, cause) });
  }

  /** Ends the program and erases the pane. `beforeErase` is its last chance to be read. */
  close(beforeErase?: () => Promise<void>): Promise<void> {
    this.closeKind ??= beforeErase ? 'reopenable' : 'erase';
    this.closing ??= Promise.resolve().then(() => this.endAndErase(beforeErase));
    this.record();
    return this.closing;
  }

  finished(): void {
    this.endAttachments();
    if (this.state.kind === 'exited') this.publishChanges((pane) => ({ type: 'exited', pane }));
    this.emit('finished');
  }

  onDisk(): void {
    if (!this.live && !this.closing) this.records.drop('pane', 'acted');
  }

  record(): void {
    if (this.erased) return;
    const run = this.life.newestProgram?.record;
    const closing = this.closeKind;
    this.records.putJson('pane', {
      description: this.description,
      run,
      closing,
    } satisfies PaneRecord);
  }

  private async endAndErase(beforeErase: (() => Promise<void>) | undefined): Promise<void> {
    const program = this.life.newestProgram;
    program?.cancelInput();
    await program?.end();
    // A pane that cannot be read can still be closed.
    await beforeErase?.().catch(() => {});
    await this.stored.erase();
    this.erased = true;
    this.records.dropAll();
    this.publishChanges((pane) => ({ type: 'closed', pane }));
    this.publisher.stop();
  }

  private handleTerminalEvent(event: TerminalEvent): void {
    if (this.life.run?.handleTerminalEvent(event) && event.type === 'commandFinished') {
      const { type, commandLine = null, exitCode = null } = event;
      this.publishChanges((pane) => ({ type, pane, commandLine, exitCode }));
    }
    this.emit('terminal', event);
  }

  private endAttachments(): void {
    const finished = this.state.kind === 'exited' ? 'exited' : 'lost';
    const status = this.description.status ?? NO_STATUS;
    this.attachments.endAll({ type: 'end', reason: this.closing ? 'closed' : finished, ...status });
  }
}
