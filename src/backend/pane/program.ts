import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import { EverpaneError, codeOf } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import type { Params } from '../../protocol/methods';
import type { SignalTarget } from '../../protocol/signals';
import type { Size } from '../../protocol/terminal';
import type { Activity, Platform, Pty, PtyListener } from '../platform/types';
import { InputWriter } from './input-writer';
import type { PaneLease } from './lease';
import type { PaneLinks } from './links';
import { isInteractiveShell, isShell } from './shells';

export type Launch = Omit<Params<'revive'>, 'pane'> & { cwd: string; size: Size };

/** The running half of a pane: a program on its PTY, with its input and its links. */
export class Program {
  readonly input: InputWriter;
  readonly startedAt = performance.now();
  /** Whether it is a shell that reads commands from its terminal. */
  readonly interactive: boolean;
  private readonly pty: Pty;
  private checked: { key: string; agrees: boolean } | undefined;

  constructor(
    { platform, home }: { platform: Platform; home: Home },
    paneId: string,
    launch: Launch,
    readonly links: PaneLinks,
    parent: Program | undefined,
    listener: PtyListener,
  ) {
    const problem = directoryProblem(launch.cwd);
    if (problem) {
      throw new EverpaneError('DirectoryNotFound', `Cannot start in "${launch.cwd}": ${problem}.`);
    }
    const env = {
      ...withCommandOnPath(links.create(launch.env, launch.links, parent?.links), home),
      PWD: launch.cwd,
      EVERPANE_PANE: paneId,
      EVERPANE_HOME: home.root,
    };
    try {
      this.pty = platform.spawn({ ...launch, env }, listener);
    } catch (error) {
      links.remove();
      throw error;
    }
    this.input = new InputWriter((data) => this.pty.write(data));
    this.interactive = isInteractiveShell(launch.program, launch.args);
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
    return { foreground, cwd: this.directory(reported, cwd), atRest };
  }

  lookUpDirectory(): Promise<string | undefined> {
    return this.pty.lookUpDirectory();
  }

  drain(): void {
    this.pty.drain();
  }

  end(): Promise<void> {
    return this.pty.end();
  }

  /**
   * Prefers the shell's spelling, which keeps the symlinks that the user came through. The disk is
   * asked only after a change, since a network mount can be slow to answer.
   */
  private directory(reported: string | undefined, actual: string | undefined): string | undefined {
    if (!reported || reported === actual) return actual;
    const key = `${reported}\0${actual}`;
    if (this.checked?.key !== key) {
      const agrees = !directoryProblem(reported) && (!actual || realpathSync(reported) === actual);
      this.checked = { key, agrees };
    }
    return this.checked.agrees ? reported : actual;
  }
}

/** Why no program can start in this directory, if that is so. */
export function directoryProblem(path: string): string | undefined {
  if (!isAbsolute(path)) return 'the path is not absolute';
  try {
    if (!statSync(path).isDirectory()) return 'it is not a directory';
    accessSync(path, constants.X_OK);
    return undefined;
  } catch (error) {
    return codeOf(error) === 'EACCES' ? 'permission denied' : 'there is no such directory';
  }
}

function withCommandOnPath(env: Record<string, string>, home: Home): Record<string, string> {
  // Windows spells it `Path`, as a rule.
  const name = 'PATH' in env ? 'PATH' : Object.keys(env).find((key) => /^path$/i.test(key));
  if (!name) return env;
  const others = (env[name] ?? '').split(delimiter).filter((entry) => entry !== home.bin);
  return { ...env, [name]: [home.bin, ...others].join(delimiter) };
}
