import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { EverpaneError, messageOf } from '../protocol/errors';
import type { Home } from '../protocol/home';
import { systemdPeril } from '../protocol/systemd';
import { inheritableDescriptors } from './descriptors';
import { withoutHostVariables, withoutOuterHandles } from './environment';
import { installRuntime } from './runtime';
import { type Command, inOwnScope } from './systemd';
import { throughRelay } from './windows';

/** V8 would grow its young generation to 48 MB during one flood, and keep it. */
const NODE_FLAGS = ['--max-semi-space-size=1'];

/** A backend that found another alive is not started again at once, since that one may be slow. */
const RELAUNCH_MS = 300;

/** A service manager answers in milliseconds, or else after D-Bus's 25 seconds. */
const ESCAPE_MS = 4000;

export interface Launch {
  /** It is worth trying again. */
  ended: boolean;
  /** The next try must stay in this process's control group. */
  trapped: boolean;
  failure?: EverpaneError;
}

/** Starts a backend that owes nothing to this process: no session, directory or descriptor. */
export function launchBackend(home: Home, previous?: Launch): Launch {
  const escaping = !previous?.trapped && systemdPeril()?.escapeHelps === true;
  const launch: Launch = { ended: false, trapped: !escaping };
  let child: ChildProcess;
  try {
    const command = backendCommand(home);
    child = spawnDetached(home, escaping ? inOwnScope(command) : command);
  } catch (error) {
    throw cannotStart(messageOf(error));
  }
  // A backend that cannot escape is better than none, and it warns of where it is.
  const stay = (): void => void (launch.ended = launch.trapped = true);
  const fail = escaping ? stay : (cause: string) => (launch.failure = cannotStart(cause));
  if (escaping) setTimeout(stay, ESCAPE_MS).unref();
  child.once('error', (error) => fail(error.message));
  child.once('exit', (code, signal) => {
    if (code === 0) setTimeout(() => (launch.ended = true), RELAUNCH_MS).unref();
    else fail(`it ended with ${signal ?? `status ${code}`}. ${logTail(home)}`);
  });
  child.unref();
  return launch;
}

function backendCommand(home: Home): Command {
  const runtime = installRuntime(home);
  const port = process.env.EVERPANE_INSPECT;
  const flags = port ? [...NODE_FLAGS, `--inspect=127.0.0.1:${Number(port)}`] : NODE_FLAGS;
  const args = [...flags, join(runtime.directory, 'backend.js')];
  return {
    program: runtime.node,
    args: process.platform === 'win32' ? throughRelay(args) : args,
    env: {
      ...withoutOuterHandles(withoutHostVariables(process.env)),
      // Options meant for the user's programs, such as a debugger's loader, must not bind the backend.
      NODE_OPTIONS: undefined,
      ELECTRON_RUN_AS_NODE: '1',
      // glibc would give each of Node's threads a heap of its own, which costs several megabytes.
      MALLOC_ARENA_MAX: '1',
      EVERPANE_HOME: home.root,
    },
  };
}

function spawnDetached(home: Home, { program, args, env }: Command): ChildProcess {
  // Whatever Node itself says about a crash belongs in the log.
  const log = openSync(home.log, 'a', 0o600);
  // Node cannot close a descriptor for the child, but it can put another in its place.
  const replaced = new Set([1, 2, ...inheritableDescriptors()]);
  const length = Math.max(...replaced) + 1;
  try {
    return spawn(program, args, {
      cwd: parse(home.root).root,
      env,
      detached: true,
      windowsHide: true,
      stdio: Array.from({ length }, (_, at) => (replaced.has(at) ? log : 'ignore')),
    });
  } finally {
    closeSync(log);
  }
}

function cannotStart(cause: string): EverpaneError {
  return new EverpaneError(
    'BackendUnavailable',
    `Cannot start the backend: ${cause.replace(/\.?$/, '.')} Run "everpane doctor" for advice.`,
  );
}

function logTail(home: Home): string {
  try {
    return `${home.log} ends: ${readFileSync(home.log, 'utf8').trimEnd().split('\n').at(-1)}`;
  } catch (error) {
    return messageOf(error);
  }
}
