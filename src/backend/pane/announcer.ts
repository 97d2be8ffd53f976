import type { PaneEvent } from '../../protocol/events';
import type { PaneInfo } from '../../protocol/pane';

/** Soon enough for a tab's title, and slow enough that a spinner in one floods no subscriber. */
const ANNOUNCE_MS = 120;

/** Turns a pane's changes into events. It looks only after some activity, so idle costs nothing. */
export class Announcer {
  private last: PaneInfo | undefined;
  private timer: NodeJS.Timeout | undefined;
  private stirred = false;
  private stopped = false;

  constructor(
    private readonly describe: () => PaneInfo,
    private readonly publish: (event: PaneEvent) => void,
  ) {}

  /** Something may have changed, or be about to: a command starts a moment after its Enter. */
  stir(): void {
    this.stirred = true;
    if (this.timer || this.stopped) return;
    this.stirred = false;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.stirred) this.stir();
      this.announce();
    }, ANNOUNCE_MS);
  }

  /** Publishes what has changed since the last time, and then the given event. */
  announce(make?: (pane: PaneInfo) => PaneEvent): PaneInfo {
    const [before, pane] = [this.last, this.describe()];
    this.last = pane;
    const events: PaneEvent[] = [];
    if (before && pane.title !== before.title) events.push({ type: 'title', pane });
    if (before && pane.attention && pane.attention !== before.attention) {
      events.push({ type: 'attention', pane });
    }
    if (make) events.push(make(pane));
    if (events.length === 0 && before && differ(before, pane))
      events.push({ type: 'changed', pane });
    events.forEach(this.publish);
    return pane;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.stopped = true;
  }
}

/** The values that are objects are replaced when they change, never edited. */
function differ(a: PaneInfo, b: PaneInfo): boolean {
  return (Object.keys(a) as (keyof PaneInfo)[]).some((key) => a[key] !== b[key]);
}
