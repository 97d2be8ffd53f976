import { once } from 'node:events';
import { openSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { EverpaneError, messageOf } from '../../protocol/errors';
import type { ExitStatus } from '../../protocol/pane';
import { trySignal } from '../../host/processes/signals';
import type { OpenPseudoconsole, Pseudoconsole } from './node-pty';
import type { PtyLaunch } from '../protocol';
import type { Pty, PtyListener } from './types';
import type { Command } from '../../host/windows/command-line';
import { killTree } from '../../host/windows/system';

/** What counts as taken before ConPTY has read it. An interrupt waits behind no more than this. */
const INPUT_WINDOW_BYTES = 16 * 1024;

/** How long a program gets to act on its console's closing, and then to be killed. */
const PATIENCE_MS = 1500;

/** The system's ConPTY paints on a timer, and need not close its output after the last frame. */
const QUIET_MS = 1000;

/** A child that has outlived the program and goes on printing cannot hold up the exit for longer. */
const FLUSH_MS = 6000;

/** The status of a program that Ctrl+C has ended. The addon gives it as a signed number. */
const STATUS_CONTROL_C_EXIT = 0xc000013a | 0;

const ETX = '\x03';

export type WindowsLaunch = Command & Pick<PtyLaunch, 'cwd' | 'size'> & { env: string[] };

/** A program on a ConPTY. Windows has no signals or process groups, so the nearest thing is done. */
export class WindowsPty implements Pty {
  readonly pid: number;
  private readonly console: Pseudoconsole;
  private readonly input: Socket;
  private readonly output: Socket;
  private readonly exited = new AbortController();
  private readonly finished: Promise<void>;
  private settle: (status: ExitStatus) => void = () => {};
  /** What the program's end is put down to. The status that Windows then gives says nothing. */
  private endedBy: NodeJS.Signals | undefined;

  constructor(open: OpenPseudoconsole, launch: WindowsLaunch, listener: PtyListener) {
    const opened: Socket[] = [];
    // Opening a pipe as a file fails at once, before the program starts, if another has taken it.
    const openPipe = (name: string, writable: boolean): Socket => {
      const fd = openSync(name, writable ? 'w' : 'r');
      // A pipe fails only when ConPTY has gone. The exit then follows by itself.
      const pipe = new Socket({ fd, writable, readable: !writable }).on('error', () => {});
      opened.push(pipe);
      return pipe;
    };
    let made: Pseudoconsole | undefined;
    try {
      this.console = made = open(launch.program, launch.size);
      this.output = openPipe(made.output, false);
      this.input = openPipe(made.input, true);
      this.pid = made.start(launch.line, launch.cwd, launch.env, (code) =>
        this.settle(this.statusOf(code)),
      );
    } catch (error) {
      release(made, opened);
      const cause = `Windows refused. (${messageOf(error)})`;
      throw new EverpaneError('SpawnFailed', `Cannot start "${launch.program}": ${cause}`);
    }
    this.output.on('data', (chunk: Buffer) => listener.data(chunk));
    this.finished = new Promise<ExitStatus>((resolve) => (this.settle = resolve)).then(
      async (status) => {
        this.exited.abort();
        this.output.resume();
        // This hangs up on whatever else is attached to the console.
        this.input.destroySoon();
        await flushed(this.output);
        release(this.console, opened);
        listener.exit(status);
      },
    );
  }

  private get running(): boolean {
    return !this.exited.signal.aborted;
  }

  write(data: Buffer): number {
    if (!this.input.writable) return 0;
    const taken = data.subarray(0, Math.max(0, INPUT_WINDOW_BYTES - this.input.writableLength));
    if (taken.length > 0) this.input.write(taken);
    return taken.length;
  }

  resize(size: PtyLaunch['size']): void {
    if (this.running) this.console.resize(size);
  }

  signal(signal: NodeJS.Signals): void {
    if (!this.running) throw new EverpaneError('NoTarget', "The pane's program has just ended.");
    switch (signal) {
      case 'SIGINT':
        if (this.input.writable) return void this.input.write(ETX);
        throw new EverpaneError('NoTarget', 'The pane has been hung up, so it takes no Ctrl+C.');
      case 'SIGHUP':
        return this.hangUp(signal);
      case 'SIGTERM':
        return void this.terminate();
      case 'SIGKILL':
        return void this.kill(signal);
      default:
        throw new EverpaneError(
          'Unsupported',
          `Windows has no ${signal}. Use INT, HUP, TERM or KILL.`,
        );
    }
  }

  /** A console has no foreground. */
  foregroundName(): undefined {}

  setReading(reading: boolean): void {
    if (reading || !this.running) this.output.resume();
    else this.output.pause();
  }

  clear(): void {
    if (this.running) this.console.clear();
  }

  /** A pipe cannot be read without waiting, and ConPTY may be holding more output anyway. */
  drain(): void {}

  async end(): Promise<void> {
    await this.terminate();
    await this.untilExit();
    // It runs as an administrator, or is stuck in the kernel. Closing its console is all that is left.
    this.settle({ exitCode: null, signal: 'SIGKILL' });
    await this.finished;
  }

  /** ConPTY then sends CTRL_CLOSE_EVENT to every attached process, and none outlives that. */
  private hangUp(signal: NodeJS.Signals): void {
    this.endedBy ??= signal;
    // Closing a pipe during a write blocks until ConPTY reads, and it may be waiting for us to.
    this.input.destroySoon();
  }

  private async terminate(): Promise<void> {
    if (this.running) this.hangUp('SIGTERM');
    await this.untilExit();
    await this.kill('SIGTERM');
  }

  /** The pid is still our child's, since the addon holds a handle to it until it exits. */
  private async kill(signal: NodeJS.Signals): Promise<void> {
    if (!this.running) return;
    this.endedBy = signal;
    await killTree(this.pid);
    if (this.running) trySignal(this.pid, 'SIGKILL');
  }

  private untilExit(): Promise<void> {
    return delay(PATIENCE_MS, undefined, { signal: this.exited.signal }).catch(() => {});
  }

  private statusOf(exitCode: number): ExitStatus {
    const signal = this.endedBy ?? (exitCode === STATUS_CONTROL_C_EXIT ? 'SIGINT' : undefined);
    return signal ? { exitCode: null, signal } : { exitCode, signal: null };
  }
}

/** Resolves when the output has ended or fallen silent. */
function flushed(output: Socket): Promise<void> {
  if (output.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(quiet);
      clearTimeout(limit);
      output.off('data', heard).off('close', done);
      resolve();
    };
    const quiet = setTimeout(() => {
      // After a long turn of the event loop, timers run before output that was already waiting.
      const { bytesRead } = output;
      setImmediate(() => output.bytesRead === bytesRead && done());
    }, QUIET_MS);
    const limit = setTimeout(done, FLUSH_MS);
    const heard = (): void => void quiet.refresh();
    output.on('data', heard).once('close', done);
  });
}

/** Closing a ConPTY or its input can wait for its output to be read, so that pipe comes first. */
function release(pseudoconsole: Pseudoconsole | undefined, pipes: Socket[]): void {
  const closed = pipes.filter((pipe) => !pipe.closed).map((pipe) => once(pipe.destroy(), 'close'));
  void Promise.allSettled(closed).then(() => pseudoconsole?.close());
}
