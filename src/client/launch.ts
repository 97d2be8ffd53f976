import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { EverpaneError, messageOf } from '../protocol/errors';
import type { Home } from '../protocol/home';
import { withoutHostVariables, withoutOuterHandles } from './environment';
import { installRuntime } from './runtime';

/** V8 would grow its young generation to 48 MB during one flood, and keep it. */
const NODE_FLAGS = ['--max-semi-space-size=2'];

/** A backend that found another alive is not started again at once, since that one may be slow. */
const RELAUNCH_MS = 300;

export interface Launch {
  ended: boolean;
  failure?: EverpaneError;
}

/** Starts a backend that owes nothing to this process: no session, directory or descriptor. */
export function launchBackend(home: Home): Launch {
  const launch: Launch = { ended: false };
  const failed = (cause: string): EverpaneError =>
    new EverpaneError('BackendUnavailable', `Cannot start the backend: ${cause}`);
  try {
    const runtime = installRuntime(home);
    const port = process.env.EVERPANE_INSPECT;
    const flags = port ? [...NODE_FLAGS, `--inspect=127.0.0.1:${Number(port)}`] : NODE_FLAGS;
    // Whatever Node itself says about a crash belongs in the log.
    const log = openSync(home.log, 'a', 0o600);
    const child = spawn(runtime.node, [...flags, join(runtime.directory, 'backend.js')], {
      cwd: parse(home.root).root,
      env: backendEnvironment(home),
      detached: true,
      windowsHide: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    child.once('error', (error) => (launch.failure = failed(error.message)));
    child.once('exit', (code, signal) => {
      if (code === 0) setTimeout(() => (launch.ended = true), RELAUNCH_MS).unref();
      else launch.failure = failed(`it ended with ${signal ?? `status ${code}`}. ${logTail(home)}`);
    });
    child.unref();
  } catch (error) {
    throw failed(messageOf(error));
  }
  return launch;
}

function backendEnvironment(home: Home): NodeJS.ProcessEnv {
  return {
    ...withoutOuterHandles(withoutHostVariables(process.env)),
    // Options meant for the user's programs, such as a debugger's loader, must not bind the backend.
    NODE_OPTIONS: undefined,
    ELECTRON_RUN_AS_NODE: '1',
    EVERPANE_HOME: home.root,
  };
}

function logTail(home: Home): string {
  try {
    return `${home.log} ends: ${readFileSync(home.log, 'utf8').trimEnd().split('\n').at(-1)}`;
  } catch (error) {
    return messageOf(error);
  }
}
