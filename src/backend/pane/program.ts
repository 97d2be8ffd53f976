import { delimiter } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import type { Params } from '../../protocol/methods';
import type { SignalTarget } from '../../protocol/signals';
import type { Size } from '../../protocol/terminal';
import type { Activity, Platform, Pty, PtyListener } from '../platform/types';
import { CurrentDirectory, directoryProblem } from './directory';
import { InputWriter } from './input-writer';
import type { PaneLease } from './lease';
import type { PaneLinks } from './links';
import { isInteractiveShell, isPowerShell, isShell } from './shells';

export type Launch = Omit<Params<'revive'>, 'pane'> & { cwd: string; size: Size };

export interface ProgramListener extends PtyListener {
  /** `activity` has something new to tell. */
  changed(): void;
}

/** The running half of a pane: a program on its PTY, with its input and its links. */
export class Program {
  readonly input: InputWriter;
  readonly startedAt = performance.now();
  /** Whether it is a shell that reads commands from its terminal. */
  readonly interactive: boolean;
  private readonly pty: Pty;
  private readonly powerShell: boolean;
  private readonly directory: CurrentDirectory;

  constructor(
    { platform, home }: { platform: Platform; home: Home },
    paneId: string,
    launch: Launch,
    readonly links: PaneLinks,
    parent: Program | undefined,
    listener: ProgramListener,
  ) {
    const problem = directoryProblem(launch.cwd);
    if (problem) {
      throw new EverpaneError('DirectoryNotFound', `Cannot start in "${launch.cwd}": ${problem}.`);
    }
    const env = {
      ...withCommandOnPath(links.create(launch.env, launch.links, parent?.links), home),
      EVERPANE_PANE: paneId,
      EVERPANE_HOME: home.root,
    };
    try {
      this.pty = platform.spawn(
        { ...launch, env },
        {
          data: (chunk) => {
            this.directory.printed();
            listener.data(chunk);
          },
          exit: (status) => {
            this.directory.stop();
            listener.exit(status);
          },
        },
      );
    } catch (error) {
      links.remove();
      throw error;
    }
    this.directory = new CurrentDirectory({
      vet: (reported) => platform.reportedDirectory(reported, launch.cwd),
      lookUp: this.pty.lookUpDirectory,
      changed: () => listener.changed(),
    });
    this.input = new InputWriter((data) => {
      this.directory.typed(data);
      return this.pty.write(data);
    });
    this.interactive = isInteractiveShell(launch.program, launch.args);
    this.powerShell = isPowerShell(launch.program);
  }

  get pid(): number {
    return this.pty.pid;
  }

  /** The one way to resize a PTY. */
  resize(lease: PaneLease): void {
    this.pty.resize(lease.size);
  }

  signal(signal: NodeJS.Signals, target: SignalTarget): void {
    this.pty.signal(signal, target);
  }

  /** `reported` is the directory that the shell's marks give, which may be stale or remote. */
  activity(reported: string | undefined): Activity & { atRest: boolean } {
    const { foreground, hasJob, cwd } = this.pty.activity();
    const atRest = this.interactive && !hasJob && (!foreground || isShell(foreground));
    // A shell changes its directory only between jobs.
    if (!reported && (atRest || !this.interactive)) this.directory.lookSoon();
    // PowerShell's `cd` does not move its process.
    const actual = reported && this.powerShell ? undefined : cwd;
    return { foreground, cwd: this.directory.choose(reported, actual), atRest };
  }

  drain(): void {
    this.pty.drain();
  }

  end(): Promise<void> {
    return this.pty.end();
  }
}

function withCommandOnPath(env: Record<string, string>, home: Home): Record<string, string> {
  // Windows spells it `Path`, as a rule.
  const name = 'PATH' in env ? 'PATH' : Object.keys(env).find((key) => /^path$/i.test(key));
  if (!name) return env;
  const others = (env[name] ?? '').split(delimiter).filter((entry) => entry !== home.bin);
  return { ...env, [name]: [home.bin, ...others].join(delimiter) };
}
