import { resourceShortfall } from '../../../host/processes/resource-limits';
import { processTable } from '../../../host/processes/table';
import { EverpaneError } from '../../../protocol/errors';
import type { Params, Revival } from '../../../protocol/methods';
import { isOwnPane } from '../../../protocol/ownership';
import type { PaneInfo } from '../../../protocol/pane';
import { DEFAULT_SIZE } from '../../../protocol/terminal';
import type { OnceRequest } from '../../recovery/input-log';
import { type Description, blankDescription } from '../../store/description';
import type { Pane, StartOptions } from '../pane';
import { type CheckedLaunch, type Launch, checkLaunch } from '../launch';
import { checkRequiredEnv, ownCommand, planRevival } from '../revival';
import type { PaneServices } from '../services';
import type { Registry } from '.';
import { mergeMeta } from './update';

/** Starts programs in panes, new and old. */
export class Launcher {
  /** For each name, the last request that depends on whether a pane has it. */
  private readonly byName = new Map<string, Promise<unknown>>();

  constructor(
    private readonly registry: Registry,
    private readonly services: Pick<PaneServices, 'home' | 'log' | 'store'>,
  ) {}

  async spawn(params: Params<'spawn'>): Promise<PaneInfo> {
    const { name, ensure, uniqueName } = params;
    if (ensure && name === undefined)
      throw new EverpaneError('InvalidArgument', 'To ensure a pane, give its name.');
    if (name === undefined) return this.startNew(params);
    return this.inTurn(name, () => {
      if (ensure) return this.ensure(params);
      if (uniqueName && this.registry.named(name).length > 0) {
        throw new EverpaneError('NameTaken', `A pane is already named "${name}".`);
      }
      return this.startNew(params);
    });
  }

  async revive(params: Params<'revive'>): Promise<Revival> {
    const pane = this.registry.find(params.pane);
    if (pane.closing || pane.live) return refuseToStart(pane);
    const { cwd, divider, kept, ...outcome } = await planRevival(pane.description, params);
    const launch = await this.check({ ...params, cwd, size: params.size ?? pane.description.size });
    return { pane: await this.startAgain(pane, launch, { divider, kept }), ...outcome };
  }

  /**
   * The caller's environment serves only for a replacement, for a pane whose own went with an earlier
   * keeper, and for required variables that the pane's own lacks.
   */
  async restart(
    pane: Pane,
    { pane: _pane, id: _id, replacement, ...inherited }: Params<'restart'>,
    request: OnceRequest<'restart'>,
  ): Promise<PaneInfo> {
    if (request.earlier) {
      await pane.lastStart;
      if (pane.closing) throw pane.finishedError();
      if (pane.records.get('started') !== request.earlier.progress.after) return pane.info();
      throw new EverpaneError('SpawnFailed', `Pane ${pane.id} could not be restarted. Try again.`);
    }
    const { standsInFor, size, requiredEnv } = pane.description;
    const { program, args, cwd } = (!replacement && standsInFor) || pane.description;
    const asBefore = replacement || standsInFor ? undefined : pane.records.get('launch');
    // A revived shell may have been started without the variables that the pane requires.
    const required = Object.entries(inherited.env).filter(([name]) => requiredEnv.includes(name));
    const launch = await this.check({
      ...inherited,
      program,
      args,
      cwd,
      ...replacement,
      ...(asBefore && { ...asBefore, env: { ...Object.fromEntries(required), ...asBefore.env } }),
      size,
    });
    if (!replacement) checkRequiredEnv(pane.description, launch.env, 'Set that, and try again.');
    await pane.stored.load();
    if (pane.closing) throw pane.finishedError();
    if (pane.state.kind === 'finished') this.registry.checkRoom();
    else if (pane.state.kind !== 'running')
      throw new EverpaneError('PaneBusy', `Pane ${pane.id} is being restarted already.`);
    // The next program cannot start without a checkpoint, so this one must not be ended without one.
    pane.stored.checkpointOrThrow();
    request.advance({ after: pane.records.get('started') });
    return pane.restart(launch, 'Everpane: the program has been restarted');
  }

  private async ensure(params: Params<'spawn'>): Promise<PaneInfo> {
    const place = {
      ...params,
      workspace: this.workspaceFor(params),
      workTree: params.workTree ?? null,
    };
    const namesakes = this.registry.all.filter(
      ({ description, closing }) =>
        !closing && description.name === params.name && isOwnPane(description, place),
    );
    const pane = namesakes.findLast(({ live }) => live) ?? namesakes.at(-1);
    if (!pane) return this.startNew(params);
    const mayStandIn = pane.description.standsInFor !== null && ownCommand(params) !== null;
    if (pane.live && !mayStandIn) return pane.info();
    const launch = await this.check({ ...params, size: params.size ?? pane.description.size });
    const divider = 'Everpane: the program has been started again';
    const hasShell = pane.live;
    if (hasShell && !(await isSpareShell(pane, params))) return pane.info();
    const info = await (hasShell
      ? pane.restart(launch, divider)
      : this.startAgain(pane, launch, { divider, parent: this.parentOf(params)?.run }));
    pane.change({ requiredEnv: params.requiredEnv ?? [] });
    return info;
  }

  private async startNew(params: Params<'spawn'>): Promise<PaneInfo> {
    const launch = await this.check({ ...params, size: params.size ?? DEFAULT_SIZE });
    this.registry.checkRoom();
    const parent = this.parentOf(params);
    const { lines, megabytes } = this.services.store.settings.history;
    const describe = (id: string): Description => ({
      ...blankDescription(id),
      name: params.name ?? null,
      origin: params.origin,
      workspace: this.workspaceFor(params),
      workTree: params.workTree,
      requiredEnv: params.requiredEnv ?? [],
      parent: parent?.id ?? null,
      meta: mergeMeta({}, params.meta),
      history: {
        lines: params.history.lines ?? lines,
        megabytes: params.history.megabytes ?? megabytes,
      },
      size: launch.size,
    });
    return this.registry.create(describe, (pane) => pane.start(launch, { parent: parent?.run }));
  }

  private async startAgain(
    pane: Pane,
    launch: CheckedLaunch,
    options: StartOptions,
  ): Promise<PaneInfo> {
    await pane.stored.load();
    if (pane.closing || pane.live) return refuseToStart(pane);
    this.registry.checkRoom();
    return pane.start(launch, options);
  }

  private check(launch: Launch): Promise<CheckedLaunch> {
    const { home, log } = this.services;
    const lack = resourceShortfall(process.pid, launch.resources);
    if (lack) log.warn('limits', lack);
    return checkLaunch(launch, home);
  }

  private parentOf({ parent }: Params<'spawn'>): Pane | undefined {
    return this.registry.byId(parent ?? '');
  }

  private workspaceFor(params: Params<'spawn'>): string | null {
    return params.workspace ?? this.parentOf(params)?.description.workspace ?? null;
  }

  /** Requests for one name run one after another, so that of several callers only one starts the pane. */
  private inTurn(name: string, work: () => Promise<PaneInfo>): Promise<PaneInfo> {
    const result = (this.byName.get(name) ?? Promise.resolve()).then(work);
    const done: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.byName.get(name) === done && this.byName.delete(name));
    this.byName.set(name, done);
    return result;
  }
}

/**
 * For a revived pane: whether its shell can make way for the program with no loss. It cannot if it
 * runs that program already, and this throws if it runs anything else.
 */
async function isSpareShell(pane: Pane, wanted: Params<'spawn'>): Promise<boolean> {
  const { busy, commandLine, pid } = await pane.refresh();
  const children = pid === null ? undefined : await processTable.children(pid);
  const { standsInFor, offer } = pane.description;
  if (!standsInFor || pane.state.kind !== 'running') return false;
  if (pane.isUntouched) return true;
  if (!busy && children?.length === 0 && pane.terminal.promptLine !== 'typed') return true;
  // A shell without marks does not say what it runs.
  const running = commandLine ?? (pane.terminal.phase === 'none' && !offer && standsInFor.command);
  if (busy && (running === standsInFor.command || running === ownCommand(wanted))) return false;
  throw new EverpaneError(
    'PaneBusy',
    `Pane ${pane.id} holds a shell that is in use, and not the program. ` +
      `To end that shell and start the program, run "everpane restart ${pane.id}".`,
  );
}

/** The caller may go on to attach, so it is not told that the pane runs before a start has ended. */
async function refuseToStart(pane: Pane): Promise<never> {
  await pane.lastStart.catch(() => {});
  if (pane.closing) throw pane.finishedError();
  throw new EverpaneError('PaneRunning', `Pane ${pane.id} is already running.`);
}
