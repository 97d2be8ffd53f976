import { Emitter, type Event } from 'vscode-jsonrpc/node';
import type { AttachmentUpdate, PaneInfo, Size } from '../../client';
import { sameSize } from '../../protocol/terminal';
import { until } from '../disposables';
import { mayNeedQuoting, quoteIfFile } from './dropped-path';
import { InputGuard } from './input-guard';
import type { PaneSource } from './pane-source';
import { PendingInput } from './pending-input';
import { TerminalScreen } from './terminal-screen';
import {
  type LinkServices,
  type TabState,
  type TransitionContext,
  firstState,
  nextState,
} from './transitions';

const FOCUS_REPORTS = /^(\x1b\[[IO])+$/;

interface Dimensions {
  columns: number;
  rows: number;
}

/**
 * Shows one pane in one terminal, across broken connections. It has the shape of a
 * `vscode.Pseudoterminal`, and needs no editor. Closing it only ever detaches.
 */
export class TabLink {
  private readonly written = new Emitter<string>();
  private readonly closed = new Emitter<number | void>();
  private readonly named = new Emitter<string>();
  private readonly changed = new Emitter<void>();
  private readonly typed = new Emitter<void>();
  private readonly enterPressed = new Emitter<void>();
  private readonly pending: PendingInput;
  private reader: { dispose(): void } | undefined;
  private guard: InputGuard | undefined;
  private starting: Promise<string> | undefined;
  private wantsLease = false;
  /** Input that waits for a check, of itself or of what came before it. */
  private queuedInput: Promise<void> | undefined;
  /** Set by `handOver`. */
  private successor: { link: TabLink; oldScreen: TerminalScreen | undefined } | undefined;

  /** On Relaunch the editor listens a second time, and would show everything twice. */
  readonly onDidWrite: Event<string> = (listener) => {
    this.reader?.dispose();
    return (this.reader = this.written.event(listener));
  };
  readonly onDidClose = this.closed.event;
  readonly onDidChangeName = this.named.event;
  /** Fires when the state, the pane's id or anything about the screen may have changed. */
  readonly onDidChange = this.changed.event;
  /** Fires for input, except the reports of the focus that a program has asked for. */
  readonly onDidType = this.typed.event;
  state: TabState = { kind: 'opening' };
  /** There from `open` to `close`. */
  screen: TerminalScreen | undefined;
  /** When it last got input, as `performance.now()` tells the time. */
  typedAt = -Infinity;
  /** Undefined until a new pane has been made. */
  paneId: string | undefined;
  /**
   * Set while the terminal may be on screen only until another is brought forward. Until `claim`, its
   * pane does not get its size, and a person's keys go to the link that is named here, if any.
   */
  standby: { keysTo?: TabLink } | undefined;

  constructor(
    private readonly services: LinkServices,
    private readonly source: PaneSource,
  ) {
    if (typeof source.pane === 'string') this.paneId = source.pane;
    this.pending = new PendingInput((message) => services.window.showError(message));
  }

  get pane(): PaneInfo | undefined {
    return this.services.backend.panes.get(this.paneId ?? '');
  }

  open(dimensions: Dimensions | undefined): void {
    if (this.successor) return;
    this.screen?.dispose();
    this.guard = this.source.restored ? new InputGuard() : undefined;
    const { window } = this.services;
    const screen: TerminalScreen = new TerminalScreen(
      window,
      {
        write: (text) => void this.written.fire(text),
        input: (data) => this.receiveInOrder(data),
        changed: () => this.report(),
        drawn: () => this.standby ?? this.requestLease(),
        focused: () => {
          if (!screen.isDrawn) screen.sizes.check();
          if (this.standby?.keysTo) return;
          this.standby = undefined;
          this.requestLease();
        },
        garbled: () => this.state.kind === 'live' && this.state.attachment.detach(),
        isHarmless: (size) => !this.pane || sameSize(size, this.pane),
      },
      dimensions && toSize(dimensions),
    );
    this.screen = screen;
    const listener = window.onDidChange(() => this.report());
    screen.signal.addEventListener('abort', () => void listener.dispose());
    void screen.refresh();
    this.run(screen).catch((error: unknown) => screen.signal.aborted || window.showError(error));
  }

  close(): void {
    this.screen?.dispose();
    this.screen = undefined;
    this.enter({ kind: 'closed' });
  }

  /** Detaches for a link that takes this one's place, and gets its keys until the terminal has gone. */
  handOver(link: TabLink): void {
    this.successor = { link, oldScreen: this.screen };
    for (const input of this.pending.take()) link.type(input);
    this.close();
  }

  handleInput(data: string): void {
    (this.successor?.oldScreen ?? this.screen)?.receive(data);
  }

  setDimensions(dimensions: Dimensions): void {
    this.screen?.sizes.report(toSize(dimensions));
  }

  setName(name: string): void {
    this.named.fire(name);
  }

  /** A person turned to this terminal, so the pane should have its size. */
  claim(): void {
    this.standby = undefined;
    this.screen?.sizes.check();
    this.requestLease();
  }

  /** Sends input to the pane, now or as soon as it can take it. */
  type(input: Buffer): void {
    if (this.successor) return this.successor.link.type(input);
    const { state, screen } = this;
    this.typedAt = performance.now();
    screen?.resumeReports();
    screen?.sizes.flush();
    if (state.kind === 'live' && state.attachment.pane.state === 'running') {
      state.attachment.write(input);
    } else if (state.kind === 'finished' || state.kind === 'stopped') {
      if (input.toString() === '\r') this.enterPressed.fire();
    } else {
      this.pending.add(input);
    }
    if (!FOCUS_REPORTS.test(input.toString('latin1'))) this.typed.fire();
  }

  /** The pane's id once the terminal has opened and any start has ended, or undefined if there is no pane. */
  async settledPaneId(): Promise<string | undefined> {
    const isStarted = (): unknown =>
      this.paneId ?? this.starting ?? !['opening', 'starting'].includes(this.state.kind);
    await until(isStarted, [this.onDidChange]);
    return this.paneId ?? (await this.starting?.catch(() => undefined));
  }

  private async run(screen: TerminalScreen): Promise<void> {
    const context: TransitionContext = {
      ...this.services,
      source: this.source,
      screen,
      onDidChangeScreen: this.onDidChange,
      onDidPressEnter: this.enterPressed.event,
      paneId: () => this.paneId,
      attachOptions: () => ({
        ...{ mayType: true, mayLease: true, defer: true, previews: true },
        ...this.source.attach,
        ...this.describe(screen),
      }),
      track: async (starting) => (this.paneId = await (this.starting = starting)),
    };
    let state: TabState = firstState(this.source, this.paneId);
    while (state.kind !== 'closed' && state.kind !== 'opening') {
      this.enter(state);
      state = await nextState(state, context);
      screen.signal.throwIfAborted();
    }
    this.enter(state);
  }

  /** The one place where the state changes. */
  private enter(state: TabState): void {
    this.state = state;
    this.report();
    if (state.kind === 'live' && state.attachment.pane.state === 'running') {
      this.pending.deliver(state.attachment);
    } else if (state.kind === 'finished' || state.kind === 'stopped') {
      this.pending.startOver();
    } else if (state.kind === 'closed' && this.screen) {
      if (state.message) this.screen.say(state.message);
      this.closed.fire(state.exitCode);
    }
  }

  private receiveInOrder(input: Buffer): void {
    const text = input.toString();
    const { screen, pane } = this;
    const {
      hasAnswered = false,
      hasFocus = false,
      bracketsPastes = false,
      isOnAlternate = false,
    } = screen ?? {};
    const context = {
      hasAnswered,
      hasFocus,
      bracketsPastes,
      isOnAlternate,
      busy: pane?.busy ?? false,
    };
    const isDoubtful = this.guard?.admits(input, context) === false;
    // A job that does not have pastes marked could be getting one, which must stay as it is.
    const isDropped = mayNeedQuoting(text) && (bracketsPastes || !pane?.busy);
    // The program that Enter starts may ask at once whether it can show images.
    const asksFirst = screen?.mayHaveImageAddon && text.includes('\r');
    if (!isDoubtful && !isDropped && !asksFirst && !this.queuedInput)
      return this.screenInput(input);
    const queued = Promise.resolve(this.queuedInput).then(async () => {
      if (asksFirst) await screen.sizes.askAppearance();
      if (isDoubtful) await this.typeIfPasted(text);
      else if (!isDropped) this.screenInput(input);
      else
        this.screenInput(
          Buffer.from(await quoteIfFile(text, pane?.foreground ?? pane?.program ?? '')),
        );
      if (this.queuedInput === queued) this.queuedInput = undefined;
    });
    this.queuedInput = queued;
  }

  /** Lines are a paste if the terminal has the focus and they are on the clipboard. Others are only offered. */
  private async typeIfPasted(text: string): Promise<void> {
    const { screen, services } = this;
    await screen?.drained();
    if (screen?.hasFocus && (await services.window.isOnClipboard(text))) {
      // A terminal that has not been drawn yet does not know that the program wants pastes marked.
      await screen.untilCurrent();
      this.screenInput(Buffer.from(screen.bracketsPastes ? `\x1b[200~${text}\x1b[201~` : text));
    } else {
      const offer = services.window.offerWithheldText(text);
      void offer.then((wanted) => wanted && this.type(Buffer.from(text)));
    }
  }

  private screenInput(input: Buffer): void {
    ((this.screen?.hasFocus && this.standby?.keysTo) || this).type(input);
  }

  private requestLease(): void {
    this.wantsLease = this.services.window.hasFocus;
    this.report();
  }

  private describe({ sizes, isSurelyFocused }: TerminalScreen): AttachmentUpdate {
    const { window } = this.services;
    return {
      size: this.standby ? undefined : sizes.size,
      appearance: sizes.appearance,
      lines: window.scrollbackLines,
      looking: isSurelyFocused && window.isResponding && !this.standby,
      links: window.links,
    };
  }

  /** Tells the backend, and whoever listens here, how things now stand. */
  private report(): void {
    if (this.state.kind === 'live' && this.screen) {
      const update = this.describe(this.screen);
      const claim = this.wantsLease && update.size !== undefined;
      if (claim) this.wantsLease = false;
      this.state.attachment.update({ ...update, claim });
    }
    this.changed.fire();
  }
}

function toSize({ columns, rows }: Dimensions): Size {
  return { cols: columns, rows };
}
