import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { readBuild } from '../protocol/build';
import { type Endpoint, dial, readEndpoint } from '../protocol/endpoint';
import { EverpaneError, cancelled, codeOf } from '../protocol/errors';
import { type BackendInfo, type Build, prove, randomToken, sameProof } from '../protocol/handshake';
import { type Home, locateHome } from '../protocol/home';
import { LONGEST_TIMER_MS } from '../protocol/limits';
import { secureHome } from '../protocol/privacy';
import { backendProcess } from './backend-process';
import { Client } from './client';
import { type Cancellable, Connection } from './connection';
import { type Launch, launchBackend } from './launch';
import { removeUnusedRuntimes } from './runtime';

/** Long enough for a machine that is starting an editor and swapping. */
const DEFAULT_TIMEOUT_MS = 20_000;

/** A backend starts in about a tenth of a second. */
const RETRY_MS = 20;

export interface ConnectOptions extends Cancellable {
  /** The state directory. The default is `EVERPANE_HOME`, or else the user's own. */
  home?: string;
  /** With false, fail with `BackendNotRunning` instead of starting a backend. */
  start?: boolean;
  timeoutMs?: number;
}

/** Connects to the user's backend, which it starts if there is none. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { start = true, timeoutMs = DEFAULT_TIMEOUT_MS, signal } = options;
  const place = locateHome(options.home);
  if (!start && !existsSync(place.root)) throw notRunning();
  const home = secureHome(place);
  const deadline = Date.now() + Math.min(timeoutMs, LONGEST_TIMER_MS);
  let launch: Launch | undefined;

  while (!signal?.aborted && Date.now() < deadline) {
    const endpoint = readEndpoint(home);
    const socket = endpoint && (await dial(endpoint));
    if (endpoint && socket) {
      const build = start ? readBuild() : undefined;
      const client = await greet(home, socket, endpoint, { build, deadline, signal });
      if (client && launch) removeUnusedRuntimes(home);
      if (client) return client;
    } else if (launch?.failure) {
      throw launch.failure;
    } else if ((!launch || launch.ended) && (!endpoint || backendProcess(endpoint) === 'gone')) {
      if (!start) throw notRunning();
      // Starting one too many is harmless: a backend that finds another alive leaves at once.
      launch = launchBackend(home, launch);
    }
    await delay(RETRY_MS);
  }
  throw signal?.aborted ? cancelled() : notAnswering(home);
}

/** Gives nothing if the backend went away, made way for this build, or ran out of time. */
async function greet(
  home: Home,
  socket: Socket,
  { secret }: Endpoint,
  { build, deadline, signal }: { build?: Build; deadline: number } & Cancellable,
): Promise<Client | undefined> {
  const connection = new Connection(socket);
  const giveUp = (): void => void socket.destroy();
  const timer = setTimeout(giveUp, deadline - Date.now());
  signal?.addEventListener('abort', giveUp);
  try {
    const { retiring, ...backend } = await shakeHands(connection, secret, build);
    if (!retiring) return new Client(connection, backend, home);
    await connection.closed;
    return undefined;
  } catch (error) {
    giveUp();
    if (codeOf(error) === 'Disconnected') return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}

async function shakeHands(
  connection: Connection,
  secret: string,
  build: Build | undefined,
): Promise<BackendInfo & { retiring: boolean }> {
  const challenge = randomToken();
  const answer = await connection.request('hello', { challenge });
  if (!sameProof(String(answer?.proof), prove(secret, 'backend', challenge))) {
    throw new EverpaneError(
      'BackendUnavailable',
      "What listens on the backend's socket is not your backend. Nothing was sent to it.",
    );
  }
  const proof = prove(secret, 'client', answer.challenge);
  return connection.request('authenticate', { proof, build });
}

function notRunning(): EverpaneError {
  return new EverpaneError('BackendNotRunning', 'No backend is running.');
}

function notAnswering(home: Home): EverpaneError {
  const pid = readEndpoint(home)?.pid;
  return new EverpaneError(
    'BackendUnavailable',
    `The backend${pid ? ` (pid ${pid})` : ''} is not answering. It may be stopped or very busy, ` +
      'so it has been left alone. Run "everpane doctor" for advice.',
  );
}
