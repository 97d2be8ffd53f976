import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { onAbort } from '../../common/abort';
import type { Welcome } from '../../protocol/methods';
import { readBuild } from '../../host/build';
import { type Endpoint, dial, readEndpoint } from '../../host/ipc/endpoint';
import { EverpaneError, cancelled, codeOf, messageOf } from '../../protocol/errors';
import { type BackendInfo, type Build, isNewer } from '../../protocol/handshake';
import { prove, randomToken, sameProof } from '../../host/ipc/proof';
import { spareSocketPath } from '../../host/ipc/socket-path';
import { type Home, findHome } from '../../host/state-directory';
import { LONGEST_TIMER_MS } from '../../protocol/limits';
import { secureHome } from '../../host/privacy';
import { isInstanceAlive } from '../../host/processes/daemon';
import { Client } from '../client';
import { type Cancellable, Connection } from './connection';
import { type OpenConnection, Transport } from './transport';
import {
  type Launch,
  backendCommand,
  cannotStart,
  commandUnlessOlder,
  launchBackend,
} from './launch';
import { askKeeper } from './keeper-control';
import { type Runtime, prepareRuntime } from '../../host/runtime/install';

/** Long enough for a machine that is starting an editor and swapping. */
const DEFAULT_TIMEOUT_MS = 20_000;

/** After repeated crashes, the keeper waits longer and longer before it starts a backend. */
const RECONNECT_TIMEOUT_MS = 60_000;

/** A backend starts in about a tenth of a second. */
const RETRY_MS = 20;

/** After this long without an answer, the keeper is asked to look at its backend. */
const CHECK_MS = 2000;

/** A client that reconnects waits this long for an update to be ready, and then uses the older backend until it is. */
const UPDATE_WAIT_MS = 2000;

export interface ConnectOptions extends Cancellable {
  /** The state directory. The default is `EVERPANE_HOME`, or else the user's own. */
  home?: string;
  /** With false, fail with `BackendNotRunning` instead of starting a backend. */
  start?: boolean;
  /** How long to wait for a backend that does not answer. */
  timeoutMs?: number;
  /** Carry on when the backend crashes or is replaced, instead of settling `closed`. */
  reconnect?: boolean;
}

/** Connects to the user's backend, which it starts if there is none. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { start = true, reconnect = false, timeoutMs, signal } = options;
  const place = await findHome(options.home);
  if (!start && !existsSync(place.root)) throw notRunning();
  const home = secureHome(place);
  const open = (signal: AbortSignal | undefined, defaultMs: number): Promise<OpenConnection> => {
    const check = setTimeout(() => void checkOnBackend(home, start).catch(() => {}), CHECK_MS);
    const options = { start, reconnect, timeoutMs: timeoutMs ?? defaultMs, signal };
    return openConnection(home, options).finally(() => clearTimeout(check));
  };
  const reopen = (signal: AbortSignal): Promise<OpenConnection> =>
    open(signal, RECONNECT_TIMEOUT_MS);
  const first = await open(signal, DEFAULT_TIMEOUT_MS);
  return new Client(new Transport(first, reconnect ? reopen : undefined), home);
}

/** The keeper then looks for a hang, and tries this build if its own cannot start. */
async function checkOnBackend(home: Home, mayStart: boolean): Promise<void> {
  const endpoint = readEndpoint(home);
  if (!endpoint?.keeperSocket) return;
  const command = mayStart ? await commandUnlessOlder(home, endpoint) : undefined;
  await askKeeper(endpoint, 'check', command);
}

async function openConnection(
  home: Home,
  options: { start: boolean; reconnect: boolean; timeoutMs: number } & Cancellable,
): Promise<OpenConnection> {
  const { start, reconnect: reconnects, timeoutMs, signal } = options;
  let deadline = now() + Math.min(timeoutMs, LONGEST_TIMER_MS);
  let launch: Launch | undefined;
  let preparing: Promise<Runtime | Error> | undefined;
  let runtime: Runtime | Error | undefined;
  /** A first start can take a minute over this, which is no sign that a backend does not answer. */
  const prepare = async (patienceMs = LONGEST_TIMER_MS): Promise<void> => {
    const remaining = deadline - now();
    let stopListening = (): void => {};
    preparing ??= prepareRuntime(home).catch((error: unknown) => cannotStart(messageOf(error)));
    runtime = await Promise.race([
      preparing,
      delay(patienceMs, undefined, { ref: false }),
      new Promise<Error>(
        (resolve) => (stopListening = onAbort(signal, () => resolve(cancelled()))),
      ),
    ]).finally(() => stopListening());
    deadline = now() + remaining;
  };

  while (!signal?.aborted && now() < deadline) {
    // Noted before the endpoint is read, since a launch that ends later may have replaced it.
    const mayLaunch = !launch || launch.ended;
    const endpoint = readEndpoint(home);
    if (start && !preparing && (!endpoint || isNewer(readBuild(), endpoint.build))) {
      await prepare(endpoint && reconnects ? UPDATE_WAIT_MS : undefined);
      continue;
    }
    const socket =
      endpoint &&
      ((await dial(endpoint)) ?? (await dial({ socket: spareSocketPath(endpoint.secret) })));
    if (endpoint && socket) {
      const introduction = { build: start ? readBuild() : undefined, reconnects };
      // If this build cannot be installed, as on a full disk, the older backend serves well enough.
      const update = runtime instanceof Error ? undefined : runtime;
      const opened = await openSession(socket, endpoint, introduction, {
        update,
        deadline,
        signal,
      });
      if (opened && !runtime) {
        const { connection, backend } = opened;
        // If this connection has ended by then, the next one makes the offer.
        preparing
          ?.then((ready) => !(ready instanceof Error) && offerUpdate(connection, backend, ready))
          .catch(() => {});
      }
      if (opened) return opened;
    } else if (launch?.failure) {
      throw launch.failure;
    } else if (mayLaunch && (!endpoint || !isInstanceAlive(home, endpoint))) {
      if (!start) throw notRunning();
      if (runtime instanceof Error) throw runtime;
      // Starting one too many is harmless: a backend that finds another alive leaves at once.
      if (runtime) launch = launchBackend(home, runtime, launch);
      else await prepare();
    }
    await delay(RETRY_MS);
  }
  throw signal?.aborted ? cancelled() : notAnswering(home);
}

/** What a client says about itself in the handshake. */
interface Introduction {
  /** Given only by a client that may start a backend. */
  build: Build | undefined;
  reconnects: boolean;
}

/** Gives nothing if the backend went away, made way for this build, or ran out of time. */
async function openSession(
  socket: Socket,
  { secret }: Endpoint,
  introduction: Introduction,
  { update, deadline, signal }: { update: Runtime | undefined; deadline: number } & Cancellable,
): Promise<OpenConnection | undefined> {
  const connection = new Connection(socket);
  const giveUp = (): void => void socket.destroy();
  const timer = setTimeout(giveUp, deadline - now());
  const stopListening = onAbort(signal, giveUp);
  try {
    const { retiring, clock, ...backend } = await shakeHands(connection, secret, introduction);
    connection.capabilities = backend.capabilities;
    if (retiring || (update && (await offerUpdate(connection, backend, update))))
      return await connection.closed.then(() => undefined);
    return { connection, backend, clock };
  } catch (error) {
    giveUp();
    if (codeOf(error) === 'Disconnected') return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** Says whether the backend is making way for this build. */
async function offerUpdate(
  connection: Connection,
  backend: BackendInfo,
  runtime: Runtime,
): Promise<boolean> {
  const build = readBuild();
  if (!isNewer(build, backend.build) || !backend.capabilities.includes('keeper')) return false;
  const command = backendCommand(runtime);
  return (await connection.request('offerUpdate', { build, command })).retiring;
}

async function shakeHands(
  connection: Connection,
  secret: string,
  introduction: Introduction,
): Promise<Welcome> {
  const challenge = randomToken();
  const answer = await connection.request('hello', { challenge });
  if (!sameProof(String(answer?.proof), prove(secret, 'backend', challenge))) {
    throw new EverpaneError(
      'BackendUnavailable',
      "What listens on the backend's socket is not your backend. Nothing was sent to it.",
    );
  }
  const proof = prove(secret, 'client', answer.challenge);
  return connection.request('authenticate', { proof, ...introduction });
}

/** A monotonic time in milliseconds. The first use of `performance` takes longer than connecting does. */
function now(): number {
  return process.uptime() * 1000;
}

function notRunning(): EverpaneError {
  return new EverpaneError('BackendNotRunning', 'No backend is running.');
}

function notAnswering(home: Home): EverpaneError {
  const endpoint = readEndpoint(home);
  const pid = endpoint?.backendPid ?? endpoint?.pid;
  return new EverpaneError(
    'BackendUnavailable',
    `The backend${pid ? ` (pid ${pid})` : ''} is not answering. It may be stopped or very busy, ` +
      'so it has been left alone. Run "everpane doctor" for advice.',
  );
}
