import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface CodeServerOptions {
  program: string;
  /** Holds the settings, the extensions and the state. */
  folder: string;
  env: NodeJS.ProcessEnv;
}

/** conda-forge's wrapper splits arguments at spaces and takes any Node on PATH, so it is bypassed. */
function commandLine({ program, folder }: CodeServerOptions, args: string[]): [string, string[]] {
  const bin = dirname(realpathSync(program));
  const entry = join(bin, '../share/code-server/out/node/entry.js');
  const all = [
    ...['--config', join(folder, 'config.yaml')],
    ...['--user-data-dir', join(folder, 'data')],
    ...['--extensions-dir', join(folder, 'extensions')],
    ...args,
  ];
  return existsSync(entry) ? [join(bin, 'node'), [entry, ...all]] : [program, all];
}

export function installExtension(options: CodeServerOptions, vsix: string): void {
  const { status, stdout, stderr } = spawnSync(
    ...commandLine(options, ['--install-extension', vsix, '--force']),
    { env: options.env, encoding: 'utf8' },
  );
  if (status !== 0) throw new Error(`Cannot install ${vsix}:\n${stdout}${stderr}`);
}

/** A code-server on loopback, in a process group of its own. */
export class CodeServer {
  private constructor(
    private readonly child: ChildProcess,
    readonly port: number,
    readonly exited: Promise<unknown>,
  ) {}

  /** Port 0 takes any free port. */
  static async start(options: CodeServerOptions, port: number, args: string[]) {
    const quiet = ['--disable-telemetry', '--disable-update-check'];
    const child = spawn(
      ...commandLine(options, ['--bind-addr', `127.0.0.1:${port}`, ...quiet, ...args]),
      { env: options.env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] },
    );
    const exited = once(child, 'exit');
    // However this process ends, the pipe closes, and the server goes with it.
    const guard = spawn('sh', ['-c', `read line; kill -s TERM -- -${child.pid}`], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    child.once('exit', () => guard.kill());
    let printed = '';
    const listening = new Promise<number>((resolve, reject) => {
      const read = (data: Buffer): void => {
        printed = (printed + data.toString()).slice(-10_000);
        const match = /listening on http:\/\/127\.0\.0\.1:(\d+)\//.exec(printed);
        if (match) resolve(Number(match[1]));
      };
      child.stdout.on('data', read);
      child.stderr.on('data', read);
      exited.then(() => reject(new Error(`code-server did not start:\n${printed}`)), reject);
    });
    return new CodeServer(child, await listening, exited);
  }

  /** Signals the server with its extension hosts and all else in its group, and waits for it. */
  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.child.exitCode === null && this.child.signalCode === null)
      process.kill(-this.child.pid!, signal);
    await this.exited;
  }
}
