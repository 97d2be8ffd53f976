import { randomBytes, randomInt } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Debounce } from '../../common/debounce';
import { describeExit, endedByLogoff } from '../../host/processes/signals';
import { EverpaneError, paneClosed } from '../../protocol/errors';
import type { PaneEvent } from '../../protocol/events';
import type { PaneInfo } from '../../protocol/pane';
import { needsSecret } from '../../shells/starting';
import { InputLog } from '../recovery/input-log';
import type { PaneRecord, PaneRecords, RestartRecord, RunRecord } from '../recovery/records';
import { StoredPane } from '../recovery/stored-pane';
import { type Description, FRESH_RUN } from '../store/description';
import { countLines } from '../store/file-records';
import type { TerminalEvent, TerminalModel } from '../terminal/types';
import { Attachment, type AttachmentOptions } from './attachments/attachment';
import { AttachmentSet } from './attachments/attachment-set';
import { isTyping } from './attachments/is-typing';
import type { AttachmentSink } from './attachments/output-feed';
import { type AttentionCause, nextAttention } from './attention';
import { PaneEventPublisher } from './event-publisher';
import type { CheckedLaunch } from './launch';
import { NO_STATUS, describePane } from './pane-info';
import { type KeptInRevival, interruptedByShutdown } from './revival';
import { Run, type WriteDone, type WriteOptions } from './run';
import type { PaneServices } from './services';
import { StatusTracker } from './status';

/** A program may clear many times a second, and each erasure writes the pane's files anew. */
const ERASURE_MS = 1000;

export type PaneState =
  /** The keeper has been asked for a program. In a restart, clients see the one it `replaces` meanwhile. */
  | { kind: 'starting'; run: Run; replaces?: Run }
  | { kind: 'running'; run: Run }
  /** The program is being ended, and another is to follow. */
  | { kind: 'restarting'; run: Run }
  /** It has exited if its description has a status, and is lost if not. */
  | { kind: 'finished'; last?: { run: Run; commandLine: string | null } };

const FOCUS_OUT = Buffer.from('\x1b[O');

export interface StartOptions {
  parent?: Run;
  divider?: string;
  kept?: KeptInRevival;
}

interface PaneSignals {
  /** Something that subscribers are to hear. */
  event: [PaneEvent];
  terminal: [TerminalEvent];
  /** A piece of output has been parsed. */
  parsed: [];
  finished: [];
}

/** A screen and its history, with the programs that run there one after another, until it is closed. */
export class Pane extends EventEmitter<PaneSignals> {
  readonly attachments: AttachmentSet;
  readonly stored: StoredPane;
  readonly inputLog: InputLog;
  readonly status: StatusTracker;
  description: Description;
  state: PaneState = { kind: 'finished' };
  /** Set from the moment that it is asked to close. It settles once its program has ended. */
  closing: Promise<void> | undefined;
  /** How the latest start or restart has gone, or is going. */
  lastStart: Promise<unknown> = Promise.resolve();
  /** When a person or a script last typed, by `performance.now()`. */
  typedAt: number | undefined;
  private readonly publisher = new PaneEventPublisher(
    () => void this.refresh(),
    (event) => this.emit('event', event),
  );
  /** If it fails, the erasure stays owed, and there is a warning. */
  private readonly erasure = new Debounce(ERASURE_MS, () => {
    if (!this.closing) this.stored.eraseFromCopies().catch(() => {});
  });

  /** It starts out finished, as its description has it. */
  constructor(
    private readonly services: PaneServices,
    record: PaneRecord,
    readonly records: PaneRecords,
  ) {
    super();
    this.setMaxListeners(0);
    this.description = record.description;
    this.status = new StatusTracker(this.description, () => this.publisher.scheduleCheck());
    this.inputLog = new InputLog(records);
    this.attachments = new AttachmentSet({
      followHolder: () => this.run?.followLeaseHolder(),
      pointLinks: (targets) => {
        const { state } = this;
        if (state.kind === 'running' && state.run.links.point(targets))
          this.stored.update({ run: state.run.record });
      },
      resizePending: () => this.run?.resizePending ?? false,
      lastViewerLeft: () => {
        if (this.run && this.terminal.wantsFocusReports && this.terminal.phase !== 'prompt')
          this.run.write(FOCUS_OUT, () => {});
      },
      attachmentsChanged: () => {
        if (this.attachments.looking) this.change({ attention: null });
        this.publisher.scheduleCheck();
      },
    });
    this.stored = new StoredPane(services, record, records, {
      output: (chunk) => this.attachments.output(chunk),
      reply: (data) => this.run?.reply(data),
      event: (event) => this.handleTerminalEvent(event),
    });
  }

  get id(): string {
    return this.description.id;
  }

  get terminal(): TerminalModel {
    return this.stored.terminal;
  }

  /** The run that clients see. Without one, they see a finished pane. */
  get run(): Run | undefined {
    const { state } = this;
    if (state.kind === 'finished') return undefined;
    return state.kind === 'starting' ? state.replaces : state.run;
  }

  get outputAt(): number {
    return this.run?.outputAt ?? 0;
  }

  /** Whether it has a program, or is about to. */
  get live(): boolean {
    return this.state.kind !== 'finished';
  }

  /** A restart that has been asked for, unless the pane has since been closed or given another program. */
  get owedRestart(): RestartRecord | undefined {
    const restart = this.records.get('restart');
    const { run, closing } = this.records.get('pane') ?? {};
    return closing || (run && run.number !== restart?.replaces) ? undefined : restart;
  }

  /** Whether it is sure that nothing has been typed since its program started. */
  get isUntouched(): boolean {
    return (this.typedAt ?? -Infinity) < (this.run?.startedAt ?? -Infinity);
  }

  /** The run, for something that a finished pane cannot do. */
  running(): Run {
    if (this.closing || !this.run) throw this.finishedError();
    return this.run;
  }

  finishedError(): EverpaneError {
    if (this.closing) return paneClosed();
    if (this.run) return new EverpaneError('PaneFinished', `Pane ${this.id} has been restarted.`);
    const { status } = this.description;
    const how = status ? describeExit(status) : 'was lost with its backend';
    return new EverpaneError('PaneFinished', `Pane ${this.id} has finished: its program ${how}.`);
  }

  /** The pane as it was at the last `refresh`, with all that its terminal has shown since. */
  info(): PaneInfo {
    const { run } = this;
    return describePane(
      this.description,
      this.attachments.count,
      run && { run, terminal: this.terminal },
    );
  }

  /** Looks at the program afresh. Subscribers hear of whatever that turns up. */
  async refresh(): Promise<PaneInfo> {
    const { run } = this;
    const cwd = (await run?.look())?.cwd;
    if (cwd && this.run === run) this.change({ cwd });
    if (run && this.run === run) {
      this.change(this.status.afterLook(this.description, this.terminal, this.info().busy));
      await this.status.agents.search(this.info());
      this.updateStatus();
    }
    return this.publishChanges();
  }

  updateStatus(): void {
    if (this.run)
      this.change(this.status.update(this.description, this.terminal, this.attachments.looking));
  }

  /** Tells subscribers at once what has changed, and then of the given event. */
  publishChanges(makeEvent?: (pane: PaneInfo) => PaneEvent): PaneInfo {
    const { title, commandLine } = this.info();
    this.change({ title, commandLine });
    const pane = this.info();
    this.publisher.publishChanges(pane, makeEvent?.(pane));
    return pane;
  }

  change(changes: Partial<Description>): void {
    const keys = Object.keys(changes) as (keyof Description)[];
    if (keys.every((key) => changes[key] === this.description[key])) return;
    this.description = { ...this.description, ...changes };
    this.stored.update({ description: this.description });
    this.publisher.scheduleCheck();
  }

  mark(cause: AttentionCause): void {
    if (this.attachments.looking) return;
    this.change({ attention: nextAttention(this.description.attention, cause) });
  }

  attach(options: AttachmentOptions, sink: AttachmentSink): Attachment {
    // A finished pane has no lease to wait for, and no program that minds the size.
    const { size, lines = Infinity, complete } = options;
    const settled = this.run ? options : { ...options, size: undefined, defer: false };
    const terminal =
      this.run || !size || complete ? this.terminal : this.stored.copyAt(size, lines);
    const attachment = new Attachment(terminal, settled, sink);
    this.attachments.join(attachment, settled);
    if (!this.run) this.endAttachments();
    return attachment;
  }

  /** Gives a function that cancels the write. */
  write(data: Buffer, done: WriteDone, options?: WriteOptions): () => void {
    const run = this.running();
    if (isTyping(data)) {
      this.typedAt = performance.now();
      run.shell.typed(data, this.terminal.phase === 'prompt');
      // After a crash, `run` must still know that something may be half typed at the prompt.
      if (!this.records.get('note/typed')) this.records.set('note/typed', true);
    }
    this.publisher.scheduleCheck();
    const answered: WriteDone = (error) => {
      if (!error || !(this.closing || error.code === 'PaneFinished')) return done(error);
      // The program's exit comes before this failure in the log, but may not have been read yet.
      void run.log.caughtUp().then(() => {
        const { code, message } = this.finishedError();
        done(new EverpaneError(code, message, error.accepted ?? 0));
      });
    };
    return run.write(data, answered, options);
  }

  /** Waits for a write that an earlier backend has passed on. Gives a function that cancels it. */
  writeOutcome(key: string, done: WriteDone): () => void {
    this.services.keeper.send({ type: 'writeOutcome', key }, done);
    return () => this.run?.cancelInput(key);
  }

  /** It settles once what it has erased is off the disk too. */
  async clear(): Promise<void> {
    const stored = this.terminal.clear() ? this.eraseNow() : this.stored.checkpointNow();
    // This comes last, since any request takes along the records that are staged so far.
    this.run?.clearConsole();
    await stored;
  }

  /** Erases the lines that programs have cleared, now that `keepCleared` is off. */
  async eraseHidden(): Promise<void> {
    const hides = !this.closing && this.stored.hasHiddenLines();
    this.stored.inMemory?.setKeepCleared(false);
    if (hides) await this.stored.load();
    if (hides && !this.closing) await this.eraseNow();
  }

  /** Starts a program in a finished pane. If it cannot start, the pane stays as it was. */
  start(launch: CheckedLaunch, options: StartOptions): Promise<PaneInfo> {
    return (this.lastStart = this.spawn(launch, options));
  }

  /** Ends the program, if there is one, and starts another. A running pane does not finish meanwhile. */
  restart(launch: CheckedLaunch, divider: string): Promise<PaneInfo> {
    this.records.set('restart', {
      launch,
      divider,
      replaces: this.records.get('pane')?.run?.number,
    });
    return (this.lastStart = this.completeRestart(launch, divider));
  }

  /**
   * Ends the program and erases the pane. `keep` is its last chance to be read. If the disk does not
   * allow the erasure, the pane is closed all the same, and each further call tries again.
   */
  async close(keep?: () => Promise<void>): Promise<void> {
    if (!this.closing) this.stored.update({ closing: keep ? 'reopenable' : 'erase' });
    await (this.closing ??= Promise.resolve().then(() => this.endForGood(keep)));
    try {
      await this.stored.erase();
    } finally {
      this.publishChanges((pane) => ({ type: 'closed', pane }));
      this.publisher.stop();
    }
  }

  /** Takes up what an earlier backend left with the keeper. Gives the run, whose log is then to be replayed. */
  resume(options: { withCheckpoint: boolean }): Run | undefined {
    const offset = this.stored.resume(options);
    const record = this.records.get('pane')?.run;
    if (!record || !this.services.keeper.hasRun(record.number)) return undefined;
    const run = this.newRun(record);
    if (offset === 0 && run.log.isWhole) this.state = { kind: 'starting', run };
    else this.enterRunning(run);
    run.follow(offset);
    this.publisher.scheduleCheck();
    return run;
  }

  /** Everything is stopping. The pane keeps what it has, as `lost`, and gives up its program. */
  async abandon(): Promise<Run | undefined> {
    if (this.state.kind === 'starting') await this.lastStart.catch(() => {});
    await this.run?.drain();
    await this.refresh();
    const { run } = this;
    if (run) this.finish(run);
    return run;
  }

  /** A system that shuts down signals every process at once, and a program may be the first to go. */
  markLostIfEndedByShutdown(): void {
    const { state } = this;
    if (this.closing || state.kind !== 'finished' || !state.last) return;
    const { run, commandLine } = state.last;
    const atExit = {
      clock: run.clock,
      lastCommand: run.lastCommand,
      commandLine,
      lastResumable: this.status.lastResumable,
    };
    this.change(interruptedByShutdown(this.description, atExit) ?? {});
  }

  private async spawn(
    launch: CheckedLaunch,
    { parent, divider, kept }: StartOptions,
  ): Promise<PaneInfo> {
    const { program, args, cwd, size } = launch;
    const before = { state: this.state, launch: this.records.get('launch') };
    // The program may have exited by the time that the keeper's answer is read.
    let begun: PaneInfo | undefined;
    const secret = needsSecret(launch) ? randomBytes(16).toString('hex') : undefined;
    const number = randomInt(2 ** 47);
    const record = { number, program, args, cwd, size, divider, kept, links: [], secret };
    const run = this.newRun(record, (pane) => (begun = pane));
    this.state = { kind: 'starting', run, replaces: this.run };
    try {
      await run.spawn(launch, parent, () => {
        this.stored.update({ run: run.record });
        this.records.set('launch', launch);
        this.records.drop('restart');
      });
    } catch (error) {
      this.state = before.state;
      if (before.launch) this.records.set('launch', before.launch);
      else this.records.drop('launch');
      run.dispose();
      this.stored.checkpointNow();
      throw error;
    }
    return begun ?? this.info();
  }

  private async completeRestart(launch: CheckedLaunch, divider: string): Promise<PaneInfo> {
    const { run } = this;
    try {
      if (run) {
        this.enterRunning(run);
        await run.end();
        if (this.closing || this.run !== run || !run.exit) {
          const message = `Pane ${this.id} was closed or stopped before it could restart.`;
          throw new EverpaneError('PaneFinished', message);
        }
      }
      return await this.spawn({ ...launch, size: this.terminal.size }, { divider });
    } catch (error) {
      this.records.drop('restart');
      if (run && this.run === run) this.finish(run);
      throw error;
    }
  }

  private async endForGood(keep: (() => Promise<void>) | undefined): Promise<void> {
    this.run?.cancelInput();
    await this.lastStart.catch(() => {});
    await this.run?.endForClose();
    // A pane that cannot be read can still be closed.
    await keep?.().catch(() => {});
    this.stored.update({ closing: 'erase' });
    // The files go next, so what has been kept must be safe from a crash.
    await this.services.keeper.flushed();
  }

  private newRun(record: RunRecord, begun?: (pane: PaneInfo) => void): Run {
    const { id, stored, records, attachments } = this;
    const run: Run = new Run(this.services, { id, stored, records, attachments }, record, {
      started: () => {
        const { program, args, cwd, size, divider, kept } = record;
        records.set('started', record.number);
        this.enterRunning(run);
        this.status.agents.forget();
        this.status.lastResumable = undefined;
        this.change({ program, args, cwd, size, ...FRESH_RUN, ...kept, runStart: run.start });
        stored.checkpointNow();
        const type = divider === undefined ? 'created' : 'revived';
        const info = this.publishChanges((pane) => ({ type, pane }));
        begun?.(info);
        // Only a restarted pane has attachments by now.
        attachments.changed();
      },
      output: (data, at) => this.parse(data, at),
      resized: (size) => {
        this.change({ size });
        this.publishChanges((pane) => ({ type: 'resized', pane }));
      },
      exited: () => (this.state.kind === 'restarting' ? run.dispose() : this.finish(run)),
      shellReplaced: () => this.emit('parsed'),
      foregroundChanged: () => this.publisher.scheduleCheck(),
    });
    return run;
  }

  private enterRunning(run: Run): void {
    this.state = { kind: this.owedRestart ? 'restarting' : 'running', run };
  }

  /** A run that has no exit, or that the end of a login has ended, leaves the pane lost. */
  private finish(run: Run): void {
    const { title, commandLine, lastOutputAt } = this.info();
    const exit = run.exit && !endedByLogoff(run.exit.status) ? run.exit : undefined;
    if (exit) {
      this.terminal.statusReports.commandEnded();
      this.change(this.status.commandEnded(this.description));
      this.updateStatus();
    }
    this.state = { kind: 'finished', last: { run, commandLine } };
    // A lost pane's age counts from the next backend's start.
    const ending = exit
      ? { status: exit.status, endedAt: exit.at, commandLine: null }
      : { commandLine };
    this.change({ title, lastOutputAt, ...ending });
    if (exit && !this.closing)
      this.mark({ reason: 'exit', message: `The program ${describeExit(exit.status)}` });
    run.dispose();
    this.stored.checkpointNow();
    this.endAttachments();
    if (exit) this.publishChanges((pane) => ({ type: 'exited', pane }));
    this.emit('finished');
  }

  private parse(data: Buffer, at: number): number {
    if (this.listenerCount('parsed') > 0) data = watchablePiece(data, this.description);
    let taken = data.length;
    try {
      taken = this.terminal.writeSome(data, at);
      this.emit('parsed');
    } catch (error) {
      this.services.log.fault(`pane ${this.id}: output`, error);
    }
    this.stored.terminalChanged();
    this.publisher.scheduleCheck();
    return taken;
  }

  private handleTerminalEvent(event: TerminalEvent): void {
    const effects = this.run?.effectsOf(event);
    if (effects) this.actOnEvent(event, effects.attention);
    this.emit('terminal', event);
  }

  private actOnEvent(event: TerminalEvent, attention: AttentionCause | undefined): void {
    this.change(this.status.afterEvent(this.description, event));
    if (event.type === 'commandFinished') this.updateStatus();
    if (attention) this.mark(attention);
    if (event.type === 'clipboardRead') {
      this.attachments.leaseHolder?.askClipboard(event.query);
    } else if (event.type === 'erased') {
      this.forgetLastCommand();
      this.records.set('erasure', true);
      this.erasure.schedule();
    } else if (event.type === 'commandStarted') {
      this.change({ commandCwd: this.terminal.cwd ?? this.description.cwd });
    } else if (event.type === 'commandFinished') {
      const { type, commandLine = null, exitCode = null } = event;
      this.publishChanges((pane) => ({ type, pane, commandLine, exitCode }));
    }
  }

  private eraseNow(): Promise<void> {
    this.erasure.cancel();
    this.forgetLastCommand();
    return this.stored.eraseFromCopies();
  }

  /** Its line has been erased from the terminal. */
  private forgetLastCommand(): void {
    if (this.run) this.run.lastCommand = undefined;
    if (this.description.attention?.reason === 'command') this.change({ attention: null });
  }

  private endAttachments(): void {
    const { status } = this.description;
    const reason = this.closing ? 'closed' : status ? 'exited' : 'lost';
    this.attachments.endAll({ type: 'end', reason, ...(status ?? NO_STATUS) });
  }
}

/**
 * One read can hold more lines than the history does, and a text watch would never see the first of
 * them. This piece of it fills half of the history at most, which leaves room for the lines on the screen.
 */
function watchablePiece(data: Buffer, { history }: Description): Buffer {
  const most = Math.ceil(history.lines / 2) || Infinity;
  const { lines, end } = countLines(data, most);
  return lines < most ? data : data.subarray(0, end);
}
