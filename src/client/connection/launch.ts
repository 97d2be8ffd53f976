import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { withoutHostVariables, withoutOuterHandles } from '../../host/environment';
import { type Endpoint, readEndpoint } from '../../host/ipc/endpoint';
import { RELAY_CHANNEL, throughRelay } from '../../host/processes/relay';
import { type Command, spawnIsolated } from '../../host/processes/spawn-isolated';
import { type Runtime, prepareRuntime, supersedesThisBuild } from '../../host/runtime/install';
import { type ManagedStart, managedStarts } from '../../host/service-manager';
import type { Home } from '../../host/state-directory';
import type { BackendCommand } from '../../keeper/protocol';
import { EverpaneError, messageOf } from '../../protocol/errors';

/** A backend that found another alive is not started again at once, since that one may be slow. */
const RELAUNCH_MS = 300;

/** A service manager answers in milliseconds, or else after D-Bus's 25 seconds. The rest is for starting. */
const MANAGER_MS = 8000;

/** How often to look for the record that shows that the keeper is up. */
const RECORD_POLL_MS = 20;

/** One try at starting a keeper. */
export interface Launch {
  /** If no backend is there, it is worth trying again. */
  ended: boolean;
  failure?: EverpaneError;
  /** The ways through a service manager that have not failed yet. */
  managed: ManagedStart[];
}

/** Starts a keeper, which starts a backend. They share no session, directory or descriptor with this process. */
export function launchBackend(home: Home, runtime: Runtime, previous?: Launch): Launch {
  const launch: Launch = { ended: false, managed: previous?.managed ?? managedStarts() };
  const [managed, ...otherWays] = launch.managed;
  const startedAt = performance.now();
  const oldSecret = readEndpoint(home)?.secret;
  let relay: ChildProcess;
  try {
    const command = keeperCommand(home, runtime);
    relay = spawnDetached(home, throughRelay(managed?.(command, home) ?? command));
  } catch (error) {
    throw cannotStart(messageOf(error));
  }
  const channel = relay.stdio?.[RELAY_CHANNEL] as Socket | undefined;
  const settle = (outcome: Partial<Launch>): void => {
    clearInterval(poll);
    relay.removeAllListeners('exit');
    channel?.destroy();
    Object.assign(launch, outcome);
  };
  // A backend that would end with its editor is better than none, and it warns of that.
  const fail = (cause: string): void =>
    settle(managed ? { ended: true, managed: otherWays } : { failure: cannotStart(cause) });
  const poll = setInterval(() => {
    const secret = readEndpoint(home)?.secret;
    if (secret && secret !== oldSecret) settle({ ended: true });
    else if (managed && performance.now() - startedAt > MANAGER_MS)
      settle({ ended: true, managed: [] });
  }, RECORD_POLL_MS);
  relay.once('error', (error) => fail(error.message));
  relay.once('exit', (code, signal) => {
    if (code === 0) setTimeout(() => settle({ ended: true }), RELAUNCH_MS).unref();
    else fail(`it ended with ${signal ?? `status ${code}`}. ${logTail(home)}`);
  });
  channel?.on('error', () => {}).unref();
  poll.unref();
  relay.unref();
  return launch;
}

/** The command that starts this build's backend. */
export function backendCommand({ node, directory }: Runtime): BackendCommand {
  const port = process.env.EVERPANE_INSPECT;
  const inspect = port ? [`--inspect=127.0.0.1:${Number(port)}`] : [];
  return { program: node, args: [...nodeFlags(), ...inspect, join(directory, 'backend.js')] };
}

function nodeFlags(): string[] {
  return [
    // V8 would grow its young generation to 48 MB during one flood, and keep it.
    '--max-semi-space-size=1',
    // The heap is small, so waking helper threads takes longer than collecting without them.
    '--single-threaded-gc',
    // Without this, SIGUSR1 opens a debugger until our own code has begun to run. Node 20 lacks it.
    ...['--disable-sigusr1'].filter((flag) => process.allowedNodeEnvironmentFlags.has(flag)),
  ];
}

/** An older client never downgrades the backend, unless the newer build's files are damaged or gone. */
export async function commandUnlessOlder(
  home: Home,
  { build }: Endpoint,
): Promise<BackendCommand | undefined> {
  return supersedesThisBuild(home, build) ? undefined : backendCommand(await prepareRuntime(home));
}

function keeperCommand(home: Home, runtime: Runtime): Command {
  const backend = backendCommand(runtime);
  const args = [
    ...nodeFlags(),
    '--expose-gc',
    join(runtime.directory, 'keeper.js'),
    backend.program,
    ...backend.args,
  ];
  return {
    program: runtime.node,
    args,
    env: {
      ...withoutOuterHandles(withoutHostVariables(process.env)),
      // Options meant for the user's programs, such as a debugger's loader, must not bind the backend.
      NODE_OPTIONS: undefined,
      // Node reads these certificates at each start, which can take 75 ms, and neither process uses TLS.
      NODE_EXTRA_CA_CERTS: undefined,
      ELECTRON_RUN_AS_NODE: '1',
      // glibc would give each of Node's threads a heap of its own, which costs several megabytes.
      MALLOC_ARENA_MAX: '1',
      // glibc gives memory back only from the end of its heap, or if a block has a mapping of its own.
      MALLOC_MMAP_THRESHOLD_: '16384',
      EVERPANE_HOME: home.root,
    },
  };
}

function spawnDetached(home: Home, { program, args, env }: Command): ChildProcess {
  // Whatever Node itself says about a crash belongs in the log.
  const log = openSync(home.log, 'a', 0o600);
  try {
    return spawnIsolated({ program, args }, { output: log, channel: RELAY_CHANNEL, env });
  } finally {
    closeSync(log);
  }
}

export function cannotStart(cause: string): EverpaneError {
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
