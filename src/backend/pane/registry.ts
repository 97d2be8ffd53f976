import { randomInt } from 'node:crypto';
import { EverpaneError } from '../../protocol/errors';
import { LIMITS } from '../../protocol/limits';
import type { Params, Revival } from '../../protocol/methods';
import type { Meta, PaneInfo, Settings } from '../../protocol/pane';
import { DEFAULT_SIZE } from '../../protocol/terminal';
import { blankDescription } from '../store/description';
import { Pane, type Surroundings } from './pane';
import { planRevival } from './revival';

/** No vowels, so that an id spells nothing, and no look-alikes. Ten give 48 bits: no repeats. */
const ID_ALPHABET = 'bcdfghjkmnpqrstvwxz23456789';
const ID_LENGTH = 10;

/** The ids and names of as many panes as can be closed at once. */
const REMEMBERED_CLOSES = 2 * LIMITS.panes;

const DAY_MS = 24 * 60 * 60 * 1000;

/** Every pane that the backend has. */
export class Registry {
  private readonly panes = new Map<string, Pane>();
  private closed: string[] = [];
  private stopping = false;

  constructor(private readonly around: Surroundings) {
    for (const description of around.store.describeAll()) {
      const pane = new Pane(around, description);
      this.panes.set(pane.id, pane);
      // Its age counts from now, so that a machine that was off for weeks prunes nothing unseen.
      if (description.endedAt === null) pane.change({ endedAt: Date.now() });
      pane.info();
    }
  }

  /** Oldest first. */
  get all(): Pane[] {
    return [...this.panes.values()];
  }

  get running(): Pane[] {
    return this.all.filter((pane) => pane.program);
  }

  find(idOrName: string): Pane {
    const [pane, ...others] = this.named(idOrName);
    if (!pane) {
      throw new EverpaneError('PaneNotFound', `No pane has the id or name "${idOrName}".`);
    }
    if (others.length > 0) {
      const ids = [pane, ...others].map(({ id }) => id).join(', ');
      throw new EverpaneError(
        'AmbiguousName',
        `Several panes are named "${idOrName}". Use an id: ${ids}.`,
      );
    }
    return pane;
  }

  spawn(params: Params<'spawn'>): PaneInfo {
    if (params.uniqueName && params.name && this.named(params.name).length > 0) {
      throw new EverpaneError('NameTaken', `A pane is already named "${params.name}".`);
    }
    this.checkRoom();
    const id = Array.from(
      { length: ID_LENGTH },
      () => ID_ALPHABET[randomInt(ID_ALPHABET.length)],
    ).join('');
    const parent = this.panes.get(params.parent ?? '');
    const size = params.size ?? DEFAULT_SIZE;
    const { lines, megabytes } = this.around.store.settings.history;
    const pane = new Pane(this.around, {
      ...blankDescription(id),
      name: params.name ?? null,
      origin: params.origin,
      workspace: params.workspace ?? parent?.description.workspace ?? null,
      parent: parent?.id ?? null,
      meta: mergeMeta({}, params.meta),
      history: {
        lines: params.history.lines ?? lines,
        megabytes: params.history.megabytes ?? megabytes,
      },
      size,
    });
    this.panes.set(id, pane);
    try {
      return pane.start({ ...params, size }, { parent });
    } catch (error) {
      this.panes.delete(id);
      void pane.content.erase();
      throw error;
    }
  }

  revive(params: Params<'revive'>): Revival {
    const pane = this.find(params.pane);
    if (pane.closing) throw pane.finishedError();
    if (pane.program) throw new EverpaneError('PaneRunning', `Pane ${pane.id} is already running.`);
    this.checkRoom();
    const { cwd, divider, ...outcome } = planRevival(pane.description);
    const size = params.size ?? pane.description.size;
    return { pane: pane.start({ ...params, cwd, size }, { divider }), ...outcome };
  }

  update({ pane: idOrName, name, workspace, meta }: Params<'update'>): PaneInfo {
    const pane = this.find(idOrName);
    pane.change({
      ...(name !== undefined && { name }),
      ...(workspace !== undefined && { workspace }),
      ...(meta && { meta: mergeMeta(pane.description.meta, meta) }),
    });
    return pane.info();
  }

  /** A pane leaves the registry when its `closed` event is published. */
  forget({ id, name }: PaneInfo): void {
    this.panes.delete(id);
    this.closed = [...this.closed.slice(-REMEMBERED_CLOSES), id, name ?? id];
  }

  /** To close a pane twice is no error, but to close one that never was is. */
  async close(idOrName: string): Promise<void> {
    if (this.named(idOrName).length === 0 && this.closed.includes(idOrName)) return;
    await this.find(idOrName).close();
  }

  raiseHistoryLimits({ lines, megabytes }: Settings['history']): void {
    for (const pane of this.running) {
      const now = pane.description.history;
      if (lines <= now.lines && megabytes <= now.megabytes) continue;
      const history = {
        lines: Math.max(lines, now.lines),
        megabytes: Math.max(megabytes, now.megabytes),
      };
      pane.terminal.setHistoryLimits(history);
      pane.change({ history });
    }
  }

  /** Closes the finished panes that are too old or too many, oldest first. */
  prune(): void {
    const { days, count } = this.around.store.settings.keepFinished;
    const endOf = (pane: Pane): number => pane.description.endedAt ?? 0;
    this.all
      .filter((pane) => !pane.program && !pane.closing)
      .sort((a, b) => endOf(b) - endOf(a))
      .filter((pane, index) => index >= count || Date.now() - endOf(pane) > days * DAY_MS)
      .forEach((pane) => {
        this.around.log.info(`pane ${pane.id}: pruned`);
        void pane.close();
      });
  }

  /** Leaves every running pane `lost`. With `end`, it also sees their programs out. */
  async stop({ end }: { end: boolean }): Promise<void> {
    this.stopping = true;
    const closing = this.all.flatMap((pane) => pane.closing ?? []);
    const programs = this.running.flatMap((pane) => (pane.closing ? [] : (pane.abandon() ?? [])));
    if (!end) for (const pane of this.all) pane.blameShutdown();
    const ending = end ? programs.map((program) => program.end()) : [];
    await Promise.allSettled([this.around.store.flush(), ...closing, ...ending]);
  }

  private named(idOrName: string): Pane[] {
    const byId = this.panes.get(idOrName);
    return byId ? [byId] : this.all.filter((pane) => pane.description.name === idOrName);
  }

  private checkRoom(): void {
    if (this.stopping) throw new EverpaneError('BackendUnavailable', 'The backend is stopping.');
    if (this.running.length >= LIMITS.panes) {
      throw new EverpaneError(
        'LimitExceeded',
        `At most ${LIMITS.panes} panes can run at once. Close some first.`,
      );
    }
  }
}

function mergeMeta(current: Meta, changes: Meta): Meta {
  const meta = Object.fromEntries(
    Object.entries({ ...current, ...changes }).filter(([, value]) => value !== null),
  );
  if (Buffer.byteLength(JSON.stringify(meta)) > LIMITS.metaBytes) {
    throw new EverpaneError(
      'LimitExceeded',
      `A pane's meta can hold at most ${LIMITS.metaBytes} bytes.`,
    );
  }
  return meta;
}
