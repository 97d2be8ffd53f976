import { type Size, sameSize } from '../../protocol/terminal';
import type { Description } from '../store/description';
import type { Saver } from '../store/saver';
import type { Store } from '../store/store';
import { createTerminal } from '../terminal';
import type { SavedTerminal, TerminalListener, TerminalModel } from '../terminal/types';

/** How long a finished pane's terminal stays in memory after its last use. */
const UNLOAD_MS = 15_000;

interface Owner {
  readonly description: Description;
  readonly program: unknown;
}

/** A pane's terminal, and its copy on disk. A finished pane's is in memory only while it is read. */
export class Content {
  private readonly saver: Saver;
  private loaded: TerminalModel | undefined;
  private unloadTimer: NodeJS.Timeout | undefined;

  constructor(
    store: Store,
    private readonly owner: Owner,
    private readonly listener: TerminalListener,
  ) {
    this.saver = store.saverFor(owner.description.id, {
      description: () => owner.description,
      terminal: () => this.terminal,
    });
  }

  get terminal(): TerminalModel {
    this.planUnload();
    return (this.loaded ??= this.create(this.saver.read()));
  }

  /** The terminal as it would be at another size. A real resize would crop a full-screen program. */
  copyAt(size: Size, lines: number): TerminalModel {
    const { terminal } = this;
    if (sameSize(size, terminal.size)) return terminal;
    const copy = this.create(terminal.save(Math.max(0, terminal.textRange().screen - lines)));
    copy.resize(size);
    return copy;
  }

  changed({ urgent = false } = {}): void {
    this.saver.touch('terminal', urgent);
    this.planUnload();
  }

  describedAnew(): void {
    this.saver.touch('description', false);
  }

  erase(): Promise<void> {
    clearTimeout(this.unloadTimer);
    return this.saver.erase();
  }

  private create(saved: SavedTerminal | undefined): TerminalModel {
    const { size, history } = this.owner.description;
    const terminal = createTerminal({ size: saved?.size ?? size, history }, this.listener);
    if (saved) terminal.restore(saved);
    return terminal;
  }

  /** The terminal is let go and not disposed of, since a slow attachment may still be reading it. */
  private planUnload(): void {
    clearTimeout(this.unloadTimer);
    this.unloadTimer = undefined;
    if (this.owner.program) return;
    this.unloadTimer = setTimeout(() => {
      if (this.saver.upToDate) this.loaded = undefined;
    }, UNLOAD_MS).unref();
  }
}
