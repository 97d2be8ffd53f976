import { spawnSync } from 'node:child_process';
import { ReadStream } from 'node:tty';
import { SYSTEM } from '../../host/system';
import { LIMITS } from '../../protocol/limits';
import type { Size } from '../../protocol/terminal';

const ENDING_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;

/** The terminal's size, cut to the largest that a pane can have. Nothing if it has none, as on a serial line. */
export function terminalSize(): Size | undefined {
  const cols = Math.min(process.stdout.columns, LIMITS.side);
  const rows = Math.min(process.stdout.rows, LIMITS.side, Math.floor(LIMITS.cells / cols));
  return cols > 0 && rows > 0 ? { cols, rows } : undefined;
}

/**
 * Node's raw mode still turns each line feed into a new line, and Node cannot enter it again after
 * a shell has put its own settings back (libuv's `src/unix/tty.c`, `uv_tty_set_mode`). Leaving that
 * mode undoes this too.
 */
function makeRaw(): void {
  spawnSync('stty', ['raw', '-echo', '-iexten', '-opost'], {
    stdio: [process.stdout.fd, 'ignore', 'ignore'],
    env: { PATH: `${process.env.PATH}:/bin:/usr/bin` },
  });
}

/** Calls the listener in place of ending this process, until the function that it gives is called. */
export function onEndingSignal(listener: (signal: string) => void): () => void {
  for (const signal of ENDING_SIGNALS) process.on(signal, listener);
  return () => ENDING_SIGNALS.forEach((signal) => process.off(signal, listener));
}

type Output = NodeJS.WritableStream & { writableLength: number };

let sharedOutput: Output | undefined;

/** Node's own stdout blocks, and keys and signals would wait on a terminal that has stalled. */
function output(): Output {
  if (sharedOutput) return sharedOutput;
  sharedOutput = SYSTEM.hasTermios ? new ReadStream(process.stdout.fd) : process.stdout;
  // A terminal that has hung up fails whatever is done to it, also after its last user has gone.
  for (const stream of [sharedOutput, process.stdin]) stream.on('error', () => {});
  return sharedOutput;
}

export function writeToTerminal(data: Buffer | string): void {
  output().write(data);
}

export interface RawTerminalListener {
  data: (data: Buffer) => void;
  resize: () => void;
  hangUp: () => void;
}

/** This process's terminal, with every byte passing unchanged in both directions. */
export class RawTerminal {
  readonly write = writeToTerminal;

  constructor(private readonly listener: RawTerminalListener) {
    process.stdin.setRawMode(true);
    if (SYSTEM.hasTermios) {
      makeRaw();
      process.on('SIGCONT', makeRaw);
    }
    this.listen('on');
    process.stdin.resume();
  }

  /** If the terminal has not taken all that was written, gives a promise of its doing so. */
  flushed(): Promise<void> | undefined {
    if (output().writableLength === 0) return undefined;
    return new Promise((resolve) => output().write('', () => resolve()));
  }

  /** Gives the terminal its settings back. */
  close(): void {
    process.off('SIGCONT', makeRaw);
    this.listen('off');
    process.stdin.pause();
    if (!process.stdin.destroyed) process.stdin.setRawMode(false);
  }

  private listen(method: 'on' | 'off'): void {
    const { data, resize, hangUp } = this.listener;
    output()[method]('error', hangUp);
    process.stdin[method]('data', data)[method]('end', hangUp)[method]('error', hangUp);
    process.stdout[method]('resize', resize);
  }
}
