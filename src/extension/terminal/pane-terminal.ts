import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Attachment, AttachmentUpdate, Client, Size } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Backend } from '../backend-mirror';
import { until } from '../disposables';
import { logError, showError } from '../notices';
import { terminalSettings } from '../settings';
import { Display } from './display';
import { InputGuard } from './input-guard';
import type { PaneEnd, PaneSource, Sequel } from './source';

/** How long a new pane waits to learn its size. A terminal that nobody shows never has one. */
const LAYOUT_WAIT_MS = 1000;

/** Keeps a fault that repeats from becoming a busy loop. */
const AFTER_FAULT_MS = 1000;

/** Shows one pane in the editor, across broken connections. Closing it only ever detaches. */
export class PaneTerminal implements vscode.Pseudoterminal {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly closed = new vscode.EventEmitter<number | void>();
  private readonly named = new vscode.EventEmitter<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  private reader: vscode.Disposable | undefined;
  private display: Display | undefined;
  private attachment: Attachment | undefined;
  private guard: InputGuard | undefined;
  /** Input that waits for the first attachment. Keys typed into a broken connection are not kept. */
  private early: Buffer[] | undefined;
  private opened = false;
  private claiming = false;
  private stopped = false;
  private spawning: Promise<string> | undefined;

  /** On Relaunch the editor listens a second time, and would show everything twice. */
  readonly onDidWrite: vscode.Event<string> = (listener) => {
    this.reader?.dispose();
    return (this.reader = this.written.event(listener));
  };
  readonly onDidClose = this.closed.event;
  readonly onDidChangeName = this.named.event;
  /** Fires when `paneId`, `isReady`, `isShown` or `reportedSize` may have changed, and on close. */
  readonly onDidChange = this.changed.event;
  /** Undefined until a new pane has been made. */
  paneId: string | undefined;
  /** The terminal is on screen only in passing, so its size counts from the next `claim` on. */
  passing = false;

  constructor(
    private readonly backend: Backend,
    private readonly source: PaneSource,
  ) {
    if (typeof source.pane === 'string') this.paneId = source.pane;
  }

  /** The editor has set the terminal up, and will keep a name that it is given. */
  get isReady(): boolean {
    return this.display?.answered ?? false;
  }

  /** The editor has opened it, and closed it again. */
  get wasClosed(): boolean {
    return this.opened && !this.display;
  }

  /** It has been on screen. */
  get isShown(): boolean {
    return this.display?.viewport.appearance !== undefined;
  }

  /** As the editor last reported it, which need not be real. */
  get reportedSize(): Size | undefined {
    return this.display?.viewport.reported;
  }

  open(dimensions: vscode.TerminalDimensions | undefined): void {
    this.close();
    this.early = [];
    this.guard = this.source.restored ? new InputGuard() : undefined;
    const display = new Display(dimensions, {
      write: (text) => this.written.fire(text),
      input: (data) => this.type(data),
      changed: () => this.report(),
      shown: () => this.passing || this.claim(),
      focused: () => this.claim(),
    });
    display.listen(this.source.links.onDidChange);
    if (this.paneId) void this.source.links.discover();
    this.display = display;
    this.opened = true;
    this.run(display).catch((error: unknown) => {
      if (!display.signal.aborted) showError(error);
    });
  }

  close(): void {
    this.changed.fire();
    this.display?.dispose();
    this.display = undefined;
  }

  handleInput(data: string): void {
    this.display?.link.receive(Buffer.from(data));
  }

  setDimensions(dimensions: vscode.TerminalDimensions): void {
    this.display?.viewport.report(dimensions);
  }

  setName(name: string): void {
    this.named.fire(name);
  }

  /** A person turned to this terminal, so the pane should have its size. */
  claim(): void {
    this.passing = false;
    this.claiming = vscode.window.state.focused;
    this.report();
  }

  /** The pane's id once any spawn under way has ended, or undefined if there is no pane. */
  async settledPaneId(): Promise<string | undefined> {
    return this.paneId ?? (await this.spawning?.catch(() => undefined));
  }

  private async run(display: Display): Promise<void> {
    let next: Sequel = { type: 'attach' };
    while (next.type !== 'close') {
      display.signal.throwIfAborted();
      try {
        next = next.type === 'attach' ? await this.attach(display) : await this.ask(display, next);
      } catch (error) {
        display.signal.throwIfAborted();
        logError(error);
        next = { type: 'attach' };
        if (codeOf(error) === 'Disconnected' && this.paneId) continue;
        this.early = undefined;
        if (!this.paneId && this.source.ifNotStarted) {
          next = { ...this.source.ifNotStarted, message: messageOf(error) };
          continue;
        }
        display.say(`${messageOf(error)} Press Enter to try again.`);
        await display.enterOr(() => false, []);
        this.early = [];
      }
    }
    if (next.message) display.say(next.message);
    this.closed.fire(next.exitCode);
  }

  private async attach(display: Display): Promise<Sequel> {
    const id = (this.paneId ??= await this.spawn(display));
    this.changed.fire();
    const client = await this.connection(display);
    const end = await this.follow(client, id, display);
    if (end === 'elsewhere') return { type: 'close' };
    if (end === 'failed') await delay(AFTER_FAULT_MS, undefined, { signal: display.signal });
    // A backend that is stopping reports its panes as lost, and cannot revive them.
    if (end === 'failed' || this.backend.current !== client) return { type: 'attach' };
    if (this.source.attach?.complete) await display.link.drained();
    return this.source.ended({ ...end, stopped: this.stopped });
  }

  private async spawn({ viewport, signal }: Display): Promise<string> {
    const { pane } = this.source;
    if (typeof pane === 'string') return pane;
    const patience = AbortSignal.timeout(LAYOUT_WAIT_MS);
    const waitFor = async (condition: () => unknown): Promise<void> => {
      await until(condition, [viewport.onDidChange], patience).catch(() => {});
      signal.throwIfAborted();
    };
    await waitFor(() => viewport.isLaidOut);
    return (this.spawning = pane(async () => {
      // The first size that the editor reports is a column out, until the terminal has been drawn.
      await waitFor(() => viewport.size);
      return viewport.accept();
    }));
  }

  private async connection(display: Display): Promise<Client> {
    const { backend } = this;
    while (!backend.current) {
      this.early = undefined;
      const { stopped } = backend;
      this.stopped = stopped;
      display.say(
        stopped
          ? 'The backend was stopped. Press Enter to start it again.'
          : 'The connection to the backend is broken. Reconnecting…',
      );
      if (await display.enterOr(() => backend.current, [backend.onDidChangeConnection])) {
        this.stopped = false;
        await backend.client();
      }
    }
    return backend.current;
  }

  private async follow(
    client: Client,
    id: string,
    display: Display,
  ): Promise<Omit<PaneEnd, 'stopped'> | 'failed' | 'elsewhere'> {
    const pane = client.pane(id);
    const options = { mayType: true, mayLease: true, defer: true, signal: display.signal };
    const open = (exclusive?: boolean): Promise<Attachment> =>
      pane.attach({ ...options, ...this.source.attach, exclusive, ...this.state(display) });
    let attachment: Attachment;
    try {
      attachment = await open(this.source.attach?.exclusive);
    } catch (error) {
      const code = codeOf(error);
      if (code === 'PaneNotFound') return { reason: 'missing', exitCode: null, signal: null };
      if (code !== 'PaneShown') throw error;
      if (this.source.restored && !display.painted) return 'elsewhere';
      attachment = await open(false);
    }
    try {
      this.attachment = attachment;
      this.report();
      if (attachment.pane.state === 'running') {
        this.stopped = false;
        for (const input of this.early ?? []) attachment.write(input);
        this.early = undefined;
      }
      for await (const item of attachment) {
        await display.show(item);
        if (item.type === 'inputFailed' && item.code !== 'PaneFinished') showError(item.message);
        if (item.type !== 'end') continue;
        const { reason, exitCode, signal } = item;
        return reason === 'failed' ? reason : { reason, exitCode, signal };
      }
      return 'failed';
    } finally {
      if (this.attachment === attachment) this.attachment = undefined;
    }
  }

  private async ask(display: Display, question: Sequel & { type: 'ask' }): Promise<Sequel> {
    const { backend } = this;
    const { viewport, signal } = display;
    const state = (): unknown => backend.panes.get(this.paneId!)?.state;
    const before = state();
    const changed = (): boolean => state() !== before;
    if (viewport.size) {
      this.early = undefined;
      display.say(question.message);
      if (await display.enterOr(changed, [backend.onDidChange])) return question.answer();
    } else {
      const events = [viewport.onDidChange, backend.onDidChange];
      await until(() => viewport.size ?? changed(), events, signal);
    }
    return { type: before && !state() ? 'close' : 'attach' };
  }

  private type(input: Buffer): void {
    const busy = this.backend.panes.get(this.paneId ?? '')?.busy ?? false;
    if (this.guard && !this.guard.admits(input, { answered: this.isReady, busy })) return;
    this.display?.viewport.flush();
    if (this.early) this.early.push(input);
    else this.attachment?.write(input);
  }

  private state({ viewport: { size, appearance }, presence }: Display): AttachmentUpdate {
    const lines = Math.max(0, Math.floor(terminalSettings().get('scrollback', 0)));
    return {
      size: this.passing ? undefined : size,
      appearance,
      lines,
      looking: presence.looking,
      links: this.source.links.current,
    };
  }

  private report(): void {
    this.changed.fire();
    if (!this.attachment || !this.display) return;
    const state = this.state(this.display);
    const claim = this.claiming && state.size !== undefined;
    if (claim) this.claiming = false;
    this.attachment.update({ ...state, claim });
  }
}

/** What is behind a terminal that this window made for a pane. */
export function ptyOf(terminal: vscode.Terminal | undefined): PaneTerminal | undefined {
  const options = terminal?.creationOptions;
  return options && 'pty' in options && options.pty instanceof PaneTerminal
    ? options.pty
    : undefined;
}
