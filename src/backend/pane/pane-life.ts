import { randomInt } from 'node:crypto';
import { describeExit, endedByLogoff } from '../../host/processes/signals';
import { EverpaneError } from '../../protocol/errors';
import type { PaneEvent } from '../../protocol/events';
import type { ExitStatus, PaneInfo } from '../../protocol/pane';
import type { RecordGroup } from '../keeper-link/records';
import { PaneRun, type RunHost } from './pane-run';
import type { CheckedLaunch, Launch } from './program/launch';
import type { Program, RunRecord } from './program/program';
import { type StateAtExit, interruptedByShutdown } from './revival';
import type { PaneServices } from './services';

export type PaneState =
  { kind: 'running'; run: PaneRun } | { kind: 'exited'; status: ExitStatus } | { kind: 'lost' };

/** The pane, as the starting and ending of its programs needs it. */
export interface LifeHost extends RunHost {
  readonly closing: Promise<void> | undefined;
  info(): PaneInfo;
  refresh(): Promise<PaneInfo>;
  publishChanges(makeEvent?: (pane: PaneInfo) => PaneEvent): PaneInfo;
  /** It has just stopped running. */
  finished(): void;
}

/** Moves a pane between its states, as programs start and end in it. */
export class PaneLife {
  state: PaneState;
  /** How its last program was started. It has the environment, and so is never on disk. */
  lastLaunch: Launch | undefined;
  /** A run that the keeper has been asked for, until its log begins. */
  private starting: PaneRun | undefined;
  /** What to do in place of finishing, when the program that is being restarted has exited. */
  private startNext: ((finish: () => void) => void) | undefined;
  private ending: StateAtExit | undefined;

  /** It starts out finished, as its description has it. */
  constructor(
    private readonly services: PaneServices,
    private readonly pane: LifeHost,
    private readonly records: RecordGroup,
  ) {
    const { status } = pane.description;
    this.state = status ? { kind: 'exited', status } : { kind: 'lost' };
    this.lastLaunch = records.takeJson<Launch>('launch');
  }

  get run(): PaneRun | undefined {
    return this.state.kind === 'running' ? this.state.run : undefined;
  }

  /** The program that the keeper has for this pane, or has been asked for. */
  get newestProgram(): Program | undefined {
    return (this.starting ?? this.run)?.program;
  }

  /** Gives the pane as it was when the program began. If that cannot start, the pane stays as it was. */
  async start(
    launch: CheckedLaunch,
    { parent, divider }: { parent?: Program; divider?: string },
  ): Promise<PaneInfo> {
    const { program, args, cwd, size } = launch;
    let begun: PaneInfo | undefined;
    const record = { number: randomInt(2 ** 47), program, args, cwd, size, divider, links: [] };
    const run = (this.starting = this.newRun(record, (pane) => (begun = pane)));
    try {
      await run.program.spawn(launch, parent, () => {
        this.pane.record();
        this.records.putJson('launch', launch);
      });
    } finally {
      this.starting = undefined;
    }
    this.lastLaunch = launch;
    return begun ?? this.pane.info();
  }

  /** Ends the running program and starts another. The pane does not finish, so its attachments go on. */
  restart(launch: CheckedLaunch, divider: string): Promise<PaneInfo> {
    const { run, pane } = this;
    if (!run || this.startNext || this.starting) {
      throw new EverpaneError('PaneBusy', `Pane ${pane.id} is being restarted already.`);
    }
    return new Promise((resolve, reject) => {
      this.startNext = (finish) => {
        const started = this.start({ ...launch, size: pane.stored.terminal.size }, { divider });
        started.then(resolve, (error: Error) => {
          finish();
          reject(error);
        });
      };
      void run.program.end().then(() => {
        if (!this.startNext) return;
        this.startNext = undefined;
        reject(
          new EverpaneError(
            'PaneFinished',
            `Pane ${pane.id} was closed or stopped before it could restart.`,
          ),
        );
      });
    });
  }

  /** Takes up what an earlier backend left with the keeper. Gives the program, whose log is then to be replayed. */
  resume(record: RunRecord | undefined, options: { withCheckpoint: boolean }): Program | undefined {
    const offset = this.pane.stored.resume(record?.number, options);
    if (!record || !this.services.keeper.hasRun(record.number)) return undefined;
    const run = this.newRun(record);
    if (offset > 0) this.state = { kind: 'running', run };
    run.program.follow(offset);
    return run.program;
  }

  /** Everything is stopping. The pane keeps what it has, as `lost`, and gives up its program. */
  async abandon(): Promise<Program | undefined> {
    await this.run?.program.drain();
    await this.pane.refresh();
    const { run } = this;
    if (run) this.finish(run, { kind: 'lost' }, Date.now());
    return run?.program;
  }

  /** A system that shuts down signals every process at once, and a program may be the first to go. */
  markLostIfEndedByShutdown(): void {
    const { pane, ending } = this;
    const changes = !pane.closing && ending && interruptedByShutdown(pane.description, ending);
    if (!changes) return;
    this.state = { kind: 'lost' };
    pane.change(changes);
  }

  private newRun(record: RunRecord, begun?: (pane: PaneInfo) => void): PaneRun {
    const { pane } = this;
    const run: PaneRun = new PaneRun(this.services, pane, record, this.records, {
      started: () => {
        const { program, args, cwd, size, divider } = record;
        this.state = { kind: 'running', run };
        this.starting = this.ending = undefined;
        const fresh = {
          status: null,
          endedAt: null,
          attention: null,
          commandLine: null,
          activity: null,
          resume: null,
        };
        pane.change({ program, args, cwd, size, ...fresh });
        pane.checkpoint();
        const type = divider === undefined ? 'created' : 'revived';
        const info = pane.publishChanges((info) => ({ type, pane: info }));
        begun?.(info);
        // Only a restarted pane has attachments by now.
        pane.attachments.changed();
      },
      resized: () => pane.publishChanges((info) => ({ type: 'resized', pane: info })),
      exited: (status, at) => this.exited(run, status, at),
    });
    return run;
  }

  private exited(run: PaneRun, status: ExitStatus, at: number): void {
    const state = endedByLogoff(status)
      ? ({ kind: 'lost' } as const)
      : ({ kind: 'exited', status } as const);
    const finish = (): void => this.finish(run, state, at);
    const { startNext } = this;
    if (!startNext || this.pane.closing) return finish();
    this.startNext = undefined;
    this.pane.checkpoint();
    run.dispose();
    startNext(finish);
  }

  private finish(run: PaneRun, state: Exclude<PaneState, { kind: 'running' }>, at: number): void {
    const { pane } = this;
    const { title, commandLine, lastOutputAt } = pane.info();
    this.ending = { clock: run.program.clock, commandLine, lastCommand: run.lastCommand };
    this.state = state;
    const status = state.kind === 'exited' ? state.status : null;
    // A lost pane's age counts from the next backend's start.
    pane.change({
      title,
      lastOutputAt,
      ...(status ? { status, endedAt: at, commandLine: null } : { commandLine }),
    });
    if (status && !pane.closing)
      pane.mark({ reason: 'exit', message: `The program ${describeExit(status)}` });
    pane.checkpoint(run.program);
    run.dispose();
    pane.finished();
  }
}
