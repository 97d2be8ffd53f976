import { EverpaneError } from '../protocol/errors';
import type { StopReason } from '../protocol/events';
import { printable } from '../protocol/text';
import type { Pane } from './pane/pane';

/** Long enough to span an editor's restart, or the gap between a script's commands. */
const IDLE_MS = Number(process.env.EVERPANE_IDLE_SECONDS || 60) * 1000;

/** Lets clients hear of the last pane's exit, and read its output, before the backend makes way. */
const MAKE_WAY_MS = 3000;

/** How many running panes a refusal names. */
const NAMED_PANES = 10;

export interface Vitals {
  running(): Pane[];
  connections(): number;
  /** Whether all that is in memory is also on disk. */
  stored(): boolean;
  stop(reason: StopReason): Promise<void>;
}

/** Decides when the backend exits. Unless it is told to, it never does so while it holds anything. */
export class Lifetime {
  private timer: NodeJS.Timeout | undefined;
  private outdated = false;
  private stopping = false;

  constructor(private readonly vitals: Vitals) {}

  private get dispensable(): boolean {
    return this.vitals.running().length === 0 && this.vitals.stored();
  }

  /** To be called when a pane, a client or the store has changed. */
  review(): void {
    clearTimeout(this.timer);
    if (this.stopping || !this.dispensable) return;
    const stopIfStill = (reason: StopReason): void => void (this.dispensable && this.stop(reason));
    if (this.outdated) this.timer = setTimeout(stopIfStill, MAKE_WAY_MS, 'replaced');
    else if (this.vitals.connections() === 0) this.timer = setTimeout(stopIfStill, IDLE_MS, 'idle');
  }

  /** A client has a newer build. Says whether this backend is leaving now to make way for it. */
  outdate(): boolean {
    this.outdated = true;
    if (this.dispensable) this.stop('replaced');
    return this.stopping;
  }

  requestStop(force: boolean): void {
    const running = this.vitals.running();
    if (running.length > 0 && !force) {
      const names = running
        .slice(0, NAMED_PANES)
        .map(({ id, description }) => printable(description.name ?? id));
      const count = running.length === 1 ? '1 pane is' : `${running.length} panes are`;
      const more = running.length > NAMED_PANES ? ', …' : '';
      throw new EverpaneError(
        'PaneRunning',
        `${count} still running (${names.join(', ')}${more}). Close them first, or use --force.`,
      );
    }
    this.stop('requested');
  }

  stop(reason: StopReason): void {
    if (this.stopping) return;
    this.stopping = true;
    clearTimeout(this.timer);
    void this.vitals.stop(reason).finally(() => process.exit(0));
  }
}
