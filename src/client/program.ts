import { existsSync, realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import { readBuild } from '../protocol/build';
import { type Home, locateHome } from '../protocol/home';
import type { ParamsIn } from '../protocol/methods';
import type { Links } from '../protocol/pane';
import type { Size } from '../protocol/terminal';
import {
  type Environment,
  type EnvironmentOverlay,
  layered,
  withoutHostVariables,
  withoutOuterHandles,
} from './environment';
import { withMarks } from './shell';
import { windowsShell } from './windows';

/** What to run in a pane. */
export interface ProgramOptions {
  /** Found on the pane's own PATH, and never read by a shell. The default is the user's shell. */
  program?: string;
  /** Without any, bash, zsh, fish and PowerShell get Everpane's marks. Give `[]` to start one plain. */
  args?: string[];
  /** Laid over everything else, as given. Null removes a variable. */
  env?: EnvironmentOverlay;
  /** What to start from, in place of this process's environment without the editor's variables. */
  baseEnv?: EnvironmentOverlay;
  /** A new pane's default is 80×24. */
  size?: Size;
  /** A target that is a variable's value, or an entry of a list like PATH, becomes the link. */
  links?: Links;
}

/** The id of the pane that this process runs in, if that is one of this instance's. */
export function enclosingPane(home: Home): string | undefined {
  const { root } = locateHome();
  const sameInstance = existsSync(root) && realpathSync(root) === home.root;
  return sameInstance ? process.env.EVERPANE_PANE : undefined;
}

/** Fills in the program, the whole environment and the umask, since the backend's own go stale. */
export function describeProgram(
  home: Home,
  options: ProgramOptions,
): Omit<ParamsIn<'revive'>, 'pane'> {
  const inPane = enclosingPane(home) !== undefined;
  const env = layered(
    withoutOuterHandles(options.baseEnv ?? withoutHostVariables(process.env, inPane)),
    {
      // No terminal on Windows sets it, and some programs there take it for a sign of Cygwin.
      TERM: process.platform === 'win32' ? undefined : 'xterm-256color',
      COLORTERM: 'truecolor',
      TERM_PROGRAM: 'everpane',
      TERM_PROGRAM_VERSION: readBuild().version,
    },
    options.env ?? {},
  );
  const { program = defaultShell(env), args, size, links } = options;
  // Terminals on macOS start a login shell, and users' files there count on it.
  const login = options.program === undefined && process.platform === 'darwin';
  const launch = args ? { args, env } : withMarks(program, env, login);
  return { ...launch, program, size, links, umask: process.umask() };
}

function defaultShell(env: Environment): string {
  // SHELL there is Git Bash's own spelling of a path, which Windows cannot open.
  if (process.platform === 'win32') return windowsShell(env);
  return env.SHELL || userInfo().shell || '/bin/sh';
}
