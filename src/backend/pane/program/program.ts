import type { SignalTarget } from '../../../host/processes/signals';
import type { LogEntry } from '../../../keeper/protocol';
import { EverpaneError } from '../../../protocol/errors';
import { LIMITS } from '../../../protocol/limits';
import type { ExitStatus } from '../../../protocol/pane';
import type { Size } from '../../../protocol/terminal';
import { isInteractiveShell } from '../../../shells/recognize';
import type { LogReader } from '../../keeper-link/log-reader';
import type { RecordGroup } from '../../keeper-link/records';
import type { PaneServices } from '../services';
import { type ProgramActivity, ActivityProbe } from './activity';
import type { CheckedLaunch } from './launch';
import { type Link, PaneLinks } from './links';
import { ptySize } from './size-lease';

/** Holding a write costs about this much besides its bytes, which matters for single keys. */
const WRITE_OVERHEAD_BYTES = 128;

/** A look at a program is given up after this long, so that a dead mount holds up no list of panes. */
const LOOK_MS = 1000;

let unnamedWrites = 0;

export type WriteDone = (error?: EverpaneError) => void;

/** What the next backend must know of a program that the keeper runs. */
export interface RunRecord {
  number: number;
  program: string;
  args: string[];
  cwd: string;
  size: Size;
  /** For a revived pane: what is shown between its history and the new program. */
  divider?: string;
  links: Link[];
}

export interface ProgramListener {
  started(): void;
  /** Takes at least one of the bytes, and says how many it took. `at` is when the program wrote them. */
  output(data: Buffer, at: number): number;
  resized(size: Size): void;
  exited(status: ExitStatus, at: number): void;
  /** The program's log has been read further. */
  advanced(): void;
  /** `look` has something new to tell. */
  activityChanged(): void;
}

/** The running half of a pane: a program that the keeper holds, with its input, its log and its links. */
export class Program {
  /** By `performance.now()`. It is long past for a program that an earlier backend started. */
  startedAt = -Infinity;
  /** Whether it is a shell that reads commands from its terminal. */
  readonly interactive: boolean;
  readonly links: PaneLinks;
  readonly log: LogReader;
  /** When the output that is being parsed was written, on the system's monotonic clock. */
  clock = 0;
  /** A stretch of output that is not to be parsed, since it has crashed backends before. */
  skip: { from: number; to: number; note: Buffer } | undefined;
  private readonly probe: ActivityProbe;
  /** The output before this offset has had its effects: queries answered, and attention raised. */
  private readonly actedOffset: number;
  private hadEffect = false;
  private replies = '';
  private pendingInputBytes = 0;

  constructor(
    private readonly services: PaneServices,
    private readonly paneId: string,
    private readonly run: RunRecord,
    private readonly records: RecordGroup,
    private readonly listener: ProgramListener,
  ) {
    this.interactive = isInteractiveShell(run.program, run.args);
    this.links = new PaneLinks(services.linkDirectory, paneId, services.log, run.links);
    this.log = services.keeper.logOf(run.number);
    this.probe = new ActivityProbe(this, run, () => listener.activityChanged());
    const acted = records.takeJson<{ run: number; offset: number }>('acted');
    this.actedOffset = acted?.run === run.number ? acted.offset : 0;
  }

  get pid(): number {
    return this.log.pid;
  }

  get record(): RunRecord {
    return { ...this.run, links: this.links.all };
  }

  /** Asks the keeper to start it. `beforeSpawn` stages the records that go in one step with that. */
  async spawn(
    launch: CheckedLaunch,
    parent: Program | undefined,
    beforeSpawn: () => void,
  ): Promise<void> {
    const {
      command: { program, args },
      cwd,
      size,
      umask,
    } = launch;
    const env = {
      ...this.links.create(launch.env, launch.links, parent?.links),
      EVERPANE_PANE: this.paneId,
      EVERPANE_HOME: this.services.home.root,
    };
    // A spawn that fails drops the records that it carries, so it must carry no others.
    this.services.keeper.sendStaged();
    beforeSpawn();
    this.startedAt = performance.now();
    this.follow(0);
    try {
      const run = this.run.number;
      await this.services.keeper.ask({
        type: 'spawn',
        run,
        program,
        args,
        cwd,
        env,
        umask,
        size: ptySize(size),
      });
    } catch (error) {
      this.dispose();
      throw error;
    }
    await this.log.caughtUp();
  }

  /** Begins to hand the log to the listener, from this offset. */
  follow(offset: number): void {
    this.log.start(offset, {
      output: (data, entry) => this.output(data, entry),
      event: (entry) => {
        this.clock = entry.clock;
        if (entry.type === 'start') this.listener.started();
        else if (entry.type === 'resize')
          this.listener.resized({ cols: entry.size.cols, rows: entry.size.rows });
        else this.listener.exited({ exitCode: entry.exitCode, signal: entry.signal }, entry.at);
      },
      advanced: () => {
        this.sendReplies();
        this.listener.advanced();
      },
    });
  }

  /** Says whether the output that is being parsed may have an outward effect. In a replay it has had it already. */
  claimEffect(): boolean {
    if (this.log.offset < this.actedOffset) return false;
    return (this.hadEffect = true);
  }

  /** Answers a query in the output that is being parsed. */
  reply(data: string): void {
    if (this.claimEffect()) this.replies += data;
  }

  /** Gives a function that withdraws whatever part the PTY has not taken yet. */
  write(data: Buffer, done: WriteDone, key = `${process.pid}/${++unnamedWrites}`): () => void {
    if (this.pendingInputBytes + data.length > LIMITS.pendingInputBytes) {
      const megabytes = LIMITS.pendingInputBytes / 2 ** 20;
      const message = `More than ${megabytes} MB of input is waiting for the program to read it.`;
      done(new EverpaneError('LimitExceeded', message, 0));
      return () => {};
    }
    const weight = data.length + WRITE_OVERHEAD_BYTES;
    this.pendingInputBytes += weight;
    const answered: WriteDone = (error) => {
      this.pendingInputBytes -= weight;
      done(error);
    };
    this.services.keeper.call({ type: 'write', run: this.run.number, key }, answered, data);
    this.probe.directory.typed(data);
    return () => this.cancelInput(key);
  }

  /** Withdraws one waiting write, or else all. */
  cancelInput(key?: string): void {
    this.services.keeper.send({ type: 'cancel', run: this.run.number, key });
  }

  async signal(signal: NodeJS.Signals, target: SignalTarget): Promise<void> {
    await this.services.keeper.ask({ type: 'signal', run: this.run.number, signal, target });
  }

  clearConsole(): void {
    this.services.keeper.send({ type: 'clear', run: this.run.number });
  }

  /** Nothing if that cannot be told in good time. */
  look(reportedDirectory: () => string | undefined): Promise<ProgramActivity | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, LOOK_MS, undefined);
      void this.services.keeper
        .ask({ type: 'foreground', run: this.run.number })
        .then((foreground) => this.probe.look(foreground, reportedDirectory()))
        .then(resolve, () => resolve(undefined))
        .finally(() => clearTimeout(timer));
    });
  }

  /** Settles once the pane has all the output that is waiting now. */
  drain(): Promise<void> {
    return this.askAndCatchUp('drain');
  }

  /** Settles once the program has gone and, unless this has been disposed of, the pane has heard so. */
  end(): Promise<void> {
    return this.askAndCatchUp('end');
  }

  /** Lets the keeper forget the log so far, in one step with the records that are staged. */
  release(): void {
    this.log.unreleased = { bytes: 0, ms: 0 };
    this.services.keeper.send({ type: 'release', run: this.run.number, offset: this.log.offset });
  }

  dispose(): void {
    this.log.stop();
    this.services.keeper.forgetRun(this.run.number);
    this.probe.directory.stop();
    this.links.remove();
  }

  private async askAndCatchUp(type: 'drain' | 'end'): Promise<void> {
    // It fails only if the program or the keeper has gone, and then the log has all that there is.
    await this.services.keeper.ask({ type, run: this.run.number }).catch(() => {});
    await this.log.caughtUp();
  }

  private output(data: Buffer, { at, clock }: LogEntry): number {
    const { skip, log } = this;
    this.clock = clock;
    this.probe.directory.printed();
    if (skip && log.offset >= skip.from && log.offset < skip.to) {
      for (let rest = skip.note; rest.length > 0;)
        rest = rest.subarray(this.listener.output(rest, at));
      skip.note = Buffer.alloc(0);
      return data.length;
    }
    const boundaries = [this.actedOffset, skip?.from ?? 0].filter((offset) => offset > log.offset);
    return this.listener.output(data.subarray(0, Math.min(...boundaries) - log.offset), at);
  }

  /** The replies go in one step with the record of how far the output has had its effects. */
  sendReplies(): void {
    if (this.hadEffect)
      this.records.putJson('acted', { run: this.run.number, offset: this.log.offset });
    if (this.replies) this.write(Buffer.from(this.replies), () => {});
    this.hadEffect = false;
    this.replies = '';
  }
}
