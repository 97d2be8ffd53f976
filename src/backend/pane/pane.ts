import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import { EverpaneError, paneClosed } from '../../protocol/errors';
import type { PaneEvent } from '../../protocol/events';
import type { Home } from '../../protocol/home';
import type { ExitStatus, PaneInfo } from '../../protocol/pane';
import { describeExit } from '../../protocol/signals';
import { sameSize } from '../../protocol/terminal';
import type { Log } from '../log';
import type { Platform } from '../platform/types';
import type { Description } from '../store/description';
import type { Store } from '../store/store';
import type { TerminalEvent, TerminalModel } from '../terminal/types';
import { Announcer } from './announcer';
import { Attachment, type AttachmentOptions } from './attachment';
import { AttentionRules, type Cause, raised } from './attention';
import { Audience } from './audience';
import { Content } from './content';
import type { Sink } from './feed';
import type { WriteDone } from './input-writer';
import type { PaneLease } from './lease';
import { PaneLinks } from './links';
import { type Launch, Program } from './program';
import { piecesFor } from './text-watch';
import { isTyping } from './typing';
import { endedByShutdown } from './revival';

export type PaneState =
  { kind: 'running'; program: Program } | { kind: 'exited'; status: ExitStatus } | { kind: 'lost' };

/** What every pane needs of the backend around it. */
export interface Surroundings {
  home: Home;
  platform: Platform;
  store: Store;
  log: Log;
  linkDirectory: string | undefined;
  publish(event: PaneEvent): void;
}

interface PaneSignals {
  terminal: [TerminalEvent];
  /** A read has been parsed. */
  parsed: [];
  finished: [];
}

const NO_STATUS: ExitStatus = { exitCode: null, signal: null };

/** One program on one PTY, with its screen and history, from its start until it is closed. */
export class Pane extends EventEmitter<PaneSignals> {
  readonly audience: Audience;
  readonly content: Content;
  state: PaneState;
  /** Set from the moment that it is asked to close. */
  closing: Promise<void> | undefined;
  /** When a person or a script last typed, and when the program last wrote. */
  typedAt: number | undefined;
  outputAt = 0;
  private readonly announcer: Announcer;
  private readonly rules = new AttentionRules();

  /** It starts out finished, as its description has it. */
  constructor(
    private readonly around: Surroundings,
    public description: Description,
  ) {
    super();
    this.setMaxListeners(0);
    const { status } = description;
    this.state = status ? { kind: 'exited', status } : { kind: 'lost' };
    this.announcer = new Announcer(
      () => this.describe(),
      (event) => around.publish(event),
    );
    this.audience = new Audience({
      drive: (lease, holder) => this.drive(lease, holder),
      audienceChanged: () => {
        if (this.audience.looking) this.change({ attention: null });
        this.announcer.stir();
      },
    });
    this.content = new Content(around.store, this, {
      output: (chunk) => this.audience.output(chunk),
      reply: (data) => this.program?.input.write(Buffer.from(data), () => {}),
      event: (event) => this.hear(event),
    });
  }

  get id(): string {
    return this.description.id;
  }

  get terminal(): TerminalModel {
    return this.content.terminal;
  }

  get program(): Program | undefined {
    return this.state.kind === 'running' ? this.state.program : undefined;
  }

  /** The program, for something that a finished pane cannot do. */
  running(): Program {
    if (this.closing) throw paneClosed();
    if (this.state.kind === 'running') return this.state.program;
    throw this.finishedError();
  }

  finishedError(): EverpaneError {
    if (this.closing) return paneClosed();
    const { state } = this;
    const how = state.kind === 'exited' ? describeExit(state.status) : 'was lost with its backend';
    return new EverpaneError('PaneFinished', `Pane ${this.id} has finished: its program ${how}.`);
  }

  /** If the program cannot start, the pane stays as it was. */
  start(launch: Launch, { parent, divider }: { parent?: Pane; divider?: string }): PaneInfo {
    const { around, id, terminal } = this;
    const links = new PaneLinks(around.linkDirectory, id, around.log);
    const program: Program = new Program(around, id, launch, links, parent?.program, {
      data: (chunk) => this.program === program && this.parse(chunk),
      exit: (status) => this.program === program && this.finish({ kind: 'exited', status }),
      changed: () => this.announcer.stir(),
    });
    if (!sameSize(terminal.size, launch.size)) terminal.resize(launch.size);
    if (divider !== undefined) terminal.startOver(divider);
    this.state = { kind: 'running', program };
    const { cwd, size, args } = launch;
    const fresh = { status: null, endedAt: null, attention: null, commandLine: null };
    this.change({ program: launch.program, args, cwd, size, ...fresh });
    this.content.changed({ urgent: true });
    this.announcer.stir();
    const type = divider === undefined ? 'created' : 'revived';
    return this.announcer.announce((pane) => ({ type, pane }));
  }

  /** Looks at the program afresh. Subscribers hear of whatever that turns up. */
  info(): PaneInfo {
    return this.announcer.announce();
  }

  change(changes: Partial<Description>): void {
    const keys = Object.keys(changes) as (keyof Description)[];
    if (keys.every((key) => changes[key] === this.description[key])) return;
    this.description = { ...this.description, ...changes };
    this.content.describedAnew();
    this.announcer.stir();
  }

  attach(options: AttachmentOptions, sink: Sink): Attachment {
    // A finished pane has no lease to wait for, and no program that minds the size.
    const { size, lines = Infinity, complete } = options;
    const settled = this.program ? options : { ...options, size: undefined, defer: false };
    const terminal =
      this.program || !size || complete ? this.terminal : this.content.copyAt(size, lines);
    const attachment = new Attachment(terminal, settled, sink);
    this.audience.join(attachment, settled);
    if (!this.program) this.dismissAudience();
    return attachment;
  }

  /** Gives a function that cancels the write. */
  write(data: Buffer, done: WriteDone): () => void {
    const { input } = this.running();
    if (isTyping(data)) this.typedAt = performance.now();
    this.announcer.stir();
    return input.write(data, done);
  }

  resize(lease: PaneLease): void {
    const { size } = lease;
    if (!this.program || sameSize(size, this.terminal.size)) return;
    // Output that is already waiting was written for the old size.
    this.program.drain();
    this.audience.resizing(size);
    this.terminal.resize(size);
    this.program.resize(lease);
    this.change({ size });
    this.content.changed();
    this.announcer.announce((pane) => ({ type: 'resized', pane }));
  }

  clear(): void {
    this.terminal.clear();
    this.content.changed({ urgent: true });
  }

  mark(cause: Cause): void {
    if (!this.audience.looking)
      this.change({ attention: raised(this.description.attention, cause) });
  }

  /** Ends the program and erases the pane. */
  close(): Promise<void> {
    return (this.closing ??= this.endAndErase());
  }

  /** The backend is stopping. The pane keeps what it has, as `lost`, and gives up its program. */
  abandon(): Program | undefined {
    const { program } = this;
    program?.drain();
    if (program) this.finish({ kind: 'lost' });
    return program;
  }

  /** A system that shuts down signals every process at once, and a program may be the first to go. */
  blameShutdown(): void {
    if (!endedByShutdown(this.description) || this.closing) return;
    this.state = { kind: 'lost' };
    const { commandLine = null } = this.terminal;
    this.change({ status: null, endedAt: null, attention: null, commandLine });
  }

  private async endAndErase(): Promise<void> {
    this.program?.input.cancel('PaneClosed', paneClosed().message);
    await this.program?.end();
    await this.content.erase();
    this.announcer.announce((pane) => ({ type: 'closed', pane }));
    this.announcer.stop();
  }

  private parse(chunk: Buffer): void {
    this.outputAt = performance.now();
    const watched = this.listenerCount('parsed') > 0;
    try {
      for (const piece of watched ? piecesFor(this.description.history, chunk) : [chunk]) {
        this.terminal.write(piece);
        this.emit('parsed');
      }
    } catch (error) {
      this.around.log.fault(`pane ${this.id}: output`, error);
    }
    this.content.changed();
    this.announcer.stir();
  }

  private hear(event: TerminalEvent): void {
    const cause = this.rules.causeIn(event);
    if (cause) this.mark(cause);
    if (event.type === 'commandFinished') {
      const { type, commandLine = null, exitCode = null } = event;
      this.announcer.announce((pane) => ({ type, pane, commandLine, exitCode }));
    }
    this.emit('terminal', event);
  }

  private drive(lease: PaneLease, { appearance, links }: Attachment): void {
    if (appearance) this.terminal.setAppearance(appearance);
    this.program?.links.point(links);
    this.resize(lease);
  }

  private finish(state: Exclude<PaneState, { kind: 'running' }>): void {
    const { program } = this;
    this.describe();
    this.state = state;
    program?.input.cancel('PaneFinished', this.finishedError().message);
    program?.links.remove();
    const status = state.kind === 'exited' ? state.status : null;
    // A lost pane's age counts from the next backend's start.
    if (status) this.change({ status, endedAt: Date.now(), commandLine: null });
    if (status && !this.closing) {
      this.mark({ reason: 'exit', message: `The program ${describeExit(status)}` });
    }
    this.content.changed({ urgent: true });
    this.dismissAudience();
    if (status) this.announcer.announce((pane) => ({ type: 'exited', pane }));
    this.emit('finished');
  }

  private dismissAudience(): void {
    const finished = this.state.kind === 'exited' ? 'exited' : 'lost';
    const status = this.description.status ?? NO_STATUS;
    this.audience.dismiss({ type: 'end', reason: this.closing ? 'closed' : finished, ...status });
  }

  private describe(): PaneInfo {
    const { program } = this;
    const phase = program ? this.terminal.phase : 'none';
    const activity = program?.activity(this.terminal.cwd);
    if (activity) {
      const { title, commandLine = null } = this.terminal;
      this.change({ title, commandLine, cwd: activity.cwd ?? this.description.cwd });
    }
    const { size, status, history: _history, ...described } = this.description;
    return {
      ...described,
      ...size,
      ...(status ?? NO_STATUS),
      state: this.state.kind,
      pid: program?.pid ?? null,
      clients: this.audience.count,
      foreground: activity ? (activity.foreground ?? basename(described.program)) : null,
      busy: activity !== undefined && (phase === 'none' ? !activity.atRest : phase === 'command'),
      phase,
    };
  }
}
