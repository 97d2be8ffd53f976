import { spawnSync } from 'node:child_process';
import { ReadStream } from 'node:tty';
import { LIMITS } from '../../protocol/limits';
import type { Size } from '../../protocol/terminal';

/** As much of it as a pane can have. Nothing if it does not know its size, as on a serial line. */
export function terminalSize(): Size | undefined {
  const cols = Math.min(process.stdout.columns, LIMITS.side);
  const rows = Math.min(process.stdout.rows, LIMITS.side, Math.floor(LIMITS.cells / cols));
  return cols > 0 && rows > 0 ? { cols, rows } : undefined;
}

/**
 * Node's raw mode still turns each line feed into a new line, and Node cannot enter it again after
 * a shell has put its own settings back. Leaving that mode undoes this too.
 */
function makeRaw(): void {
  spawnSync('stty', ['raw', '-echo', '-iexten', '-opost'], {
    stdio: [process.stdout.fd, 'ignore', 'ignore'],
    env: { PATH: `${process.env.PATH}:/bin:/usr/bin` },
  });
}

export interface RawTerminalListener {
  data: (data: Buffer) => void;
  resize: () => void;
  hangUp: () => void;
}

/** This process's terminal, with every byte passing unchanged in both directions. */
export class RawTerminal {
  private readonly out: NodeJS.WritableStream & { writableLength: number };

  constructor(private readonly listener: RawTerminalListener) {
    process.stdin.setRawMode(true);
    if (process.platform === 'win32') {
      this.out = process.stdout;
    } else {
      makeRaw();
      process.on('SIGCONT', makeRaw);
      // Node's own stdout blocks, and keys and signals would wait on a terminal that has stalled.
      this.out = new ReadStream(process.stdout.fd);
    }
    this.out.on('error', listener.hangUp);
    process.stdin.on('data', listener.data).on('end', listener.hangUp).on('error', listener.hangUp);
    process.stdin.resume();
    process.stdout.on('resize', listener.resize);
  }

  readonly write = (data: Buffer | string): void => void this.out.write(data);

  /** If the terminal has not taken all that was written, gives a promise of its doing so. */
  flushed(): Promise<void> | undefined {
    if (this.out.writableLength === 0) return undefined;
    return new Promise((resolve) => this.out.write('', () => resolve()));
  }

  /** Gives the terminal its settings back. */
  close(): void {
    process.off('SIGCONT', makeRaw);
    process.stdout.off('resize', this.listener.resize);
    process.stdin.off('data', this.listener.data).pause();
    if (!process.stdin.destroyed) process.stdin.setRawMode(false);
  }
}
