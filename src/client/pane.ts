import type { AttachOptions } from '../protocol/attachment';
import { EverpaneError, cancelled } from '../protocol/errors';
import type { Home } from '../protocol/home';
import { LIMITS } from '../protocol/limits';
import type { ParamsIn, Revival, TextPage } from '../protocol/methods';
import type { ExitStatus, PaneInfo } from '../protocol/pane';
import type { SignalTarget } from '../protocol/signals';
import type { Size } from '../protocol/terminal';
import { Attachment } from './attachment';
import type { Cancellable, Connection } from './connection';
import { type ProgramOptions, describeProgram } from './program';
import { type WaitForOptions, waitForText } from './wait-for-text';

export interface SignalOptions {
  /** The pane's foreground process group, which is the default, or its own process. */
  target?: SignalTarget;
}

/** Whole lines as UTF-8, each ended by a line feed. `from` is the first one's number. */
export interface Lines {
  from: number;
  data: Buffer;
  /** How much of the pane's text has been read with this page, from 0 to 1. */
  progress: number;
}

export interface CommandResult {
  output: string;
  /** Null if the shell reported none. */
  exitCode: number | null;
  /** The output outgrew the pane's history, and its start is missing. */
  truncated: boolean;
}

/** A handle on one pane. Only `attach` and `resize` can ever change its size. */
export class Pane {
  /** @internal */
  constructor(
    private readonly connection: Connection,
    private readonly home: Home,
    readonly id: string,
  ) {}

  info(): Promise<PaneInfo> {
    return this.connection.request('info', { pane: this.id });
  }

  /** `meta` is merged key by key. Null removes a key, the name or the workspace. */
  update(changes: Omit<ParamsIn<'update'>, 'pane'>): Promise<PaneInfo> {
    return this.connection.request('update', { ...changes, pane: this.id });
  }

  /** By default an attachment only views: see `mayType` and `mayLease`. */
  attach(options: AttachOptions & Cancellable = {}): Promise<Attachment> {
    return Attachment.open(this.connection, this.id, options);
  }

  /**
   * Returns once the PTY has taken every byte; an error's `accepted` says how many it took. Up to
   * 4 MB go in as one piece, which no other input interrupts.
   */
  async write(input: string | Uint8Array, options?: Cancellable): Promise<void> {
    const bytes = Buffer.from(input);
    let done = 0;
    try {
      do {
        if (options?.signal?.aborted) throw cancelled();
        const data = bytes.subarray(done, done + LIMITS.frameBytes);
        await this.connection.request('write', { pane: this.id, data }, options);
        done += data.length;
      } while (done < bytes.length);
    } catch (error) {
      if (!(error instanceof EverpaneError) || done + (error.accepted ?? 0) === 0) throw error;
      throw new EverpaneError(error.code, error.message, done + (error.accepted ?? 0));
    }
  }

  /** Fails with `LeaseHeld` while an attachment holds the lease, since the size is then its own. */
  async resize(size: Size): Promise<void> {
    await this.connection.request('resize', { pane: this.id, size });
  }

  /** Takes a name such as `SIGUSR1` or `usr1`, or a number. */
  async signal(signal: string | number, { target }: SignalOptions = {}): Promise<void> {
    await this.connection.request('signal', { pane: this.id, signal: String(signal), target });
  }

  interrupt(options?: SignalOptions): Promise<void> {
    return this.signal('SIGINT', options);
  }

  terminate(options?: SignalOptions): Promise<void> {
    return this.signal('SIGTERM', options);
  }

  kill(options?: SignalOptions): Promise<void> {
    return this.signal('SIGKILL', options);
  }

  hangup(options?: SignalOptions): Promise<void> {
    return this.signal('SIGHUP', options);
  }

  /** Returns once the program has ended and all its output is in the pane. */
  wait(options?: Cancellable): Promise<ExitStatus> {
    return this.connection.request('wait', { pane: this.id }, options);
  }

  /** Gives the first line that matches, whether it is there already or comes later. */
  waitFor(pattern: RegExp, options: WaitForOptions = {}): Promise<string> {
    return waitForText(this.connection, this.id, pattern, options);
  }

  /** Types a command line into a shell that is at its prompt, and waits for it to finish. */
  async run(command: string, options?: Cancellable): Promise<CommandResult> {
    if (options?.signal?.aborted) throw cancelled();
    const { data, ...rest } = await this.connection.request(
      'run',
      { pane: this.id, command },
      options,
    );
    return { output: data.toString(), ...rest };
  }

  /** Ends the program, and erases the pane with its history. Closing it again does nothing. */
  async close(): Promise<void> {
    await this.connection.request('close', { pane: this.id });
  }

  /** Starts a program, by default the user's shell, in a finished pane's last directory. */
  revive(options: ProgramOptions = {}): Promise<Revival> {
    return this.connection.request('revive', {
      ...describeProgram(this.home, options),
      pane: this.id,
    });
  }

  /** Clears the screen above the cursor's line, and the history, for every client. */
  async clear(): Promise<void> {
    await this.connection.request('clear', { pane: this.id });
  }

  /** The screen as text, with wrapped lines joined. */
  async screen(): Promise<string> {
    return (await this.connection.request('screen', { pane: this.id })).data.toString();
  }

  /** What an attach would replay after its reset, with at most `lines` of history. */
  async snapshot(lines?: number): Promise<Buffer> {
    return (await this.connection.request('snapshot', { pane: this.id, lines })).data;
  }

  /** The history and then the screen, in pages. It ends even if the output never does. */
  async *lines(options?: Cancellable): AsyncGenerator<Lines> {
    const read = (from: number): Promise<TextPage> =>
      this.connection.request('text', { pane: this.id, from }, options);
    let page = await read(0);
    const { first, end } = page;
    for (;;) {
      const progress = page.next >= end ? 1 : (page.next - first) / (end - first);
      yield { from: page.from, data: page.data, progress };
      if (page.next >= Math.min(end, page.end)) return;
      if (options?.signal?.aborted) throw cancelled();
      page = await read(page.next);
    }
  }

  /** The history and the screen as one text. */
  async history(options?: Cancellable): Promise<string> {
    let text = '';
    for await (const { data } of this.lines(options)) text += data.toString();
    return text;
  }

  /** Marks the pane as needing attention, unless someone is looking at it. */
  async notify(message?: string): Promise<void> {
    await this.connection.request('notify', { pane: this.id, message });
  }

  async dismissAttention(): Promise<void> {
    await this.connection.request('dismissAttention', { pane: this.id });
  }
}
