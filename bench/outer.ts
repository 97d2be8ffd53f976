import { spawn } from 'node-pty';

export const SIZE = { cols: 120, rows: 40 };

const DEVICE_QUERY = '\x1b[c';
const DEVICE_ANSWER = '\x1b[?1;2c';
/** Far longer than the slowest peer needs for any step. */
const PATIENCE_MS = 120_000;
/** Longer than any text that is waited for, which may come in two reads. */
const OVERLAP = 32;

/** Stands in for the user's terminal: a PTY that is read at once, and that draws nothing. */
export class Outer {
  private readonly pty;
  private readonly exited: Promise<unknown>;
  private tail = Buffer.alloc(0);
  private wanted: { text: string; found(): void } | undefined;

  constructor([program, ...args]: string[], env: NodeJS.ProcessEnv) {
    this.pty = spawn(program, args, { ...SIZE, name: 'xterm-256color', env, encoding: null });
    this.pty.onData((data) => this.read(data as unknown as Buffer));
    this.exited = new Promise((resolve) => this.pty.onExit(resolve));
  }

  get pid() {
    return this.pty.pid;
  }

  /** Types `keys`, and gives the milliseconds until `text` shows. */
  time(keys: string, text: string): Promise<number> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`"${text}" never showed`)), PATIENCE_MS);
      const found = () => {
        resolve(performance.now() - start);
        clearTimeout(timer);
      };
      this.wanted = { text, found };
      const start = performance.now();
      if (keys) this.pty.write(keys);
    });
  }

  async close() {
    this.pty.kill('SIGKILL');
    await this.exited;
  }

  private read(data: Buffer) {
    const seen = Buffer.concat([this.tail, data]);
    const fresh = (text: string) => Math.max(0, this.tail.length - text.length + 1);
    for (let at = fresh(DEVICE_QUERY); (at = seen.indexOf(DEVICE_QUERY, at) + 1);)
      this.pty.write(DEVICE_ANSWER);
    const { wanted } = this;
    if (wanted && seen.includes(wanted.text, fresh(wanted.text))) {
      this.wanted = undefined;
      wanted.found();
    }
    this.tail = seen.subarray(-OVERLAP);
  }
}
