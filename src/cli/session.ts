import { type Client, type ConnectOptions, type Pane, connect } from '../client';
import { enclosingPane } from '../client/program';
import { EverpaneError, codeOf } from '../protocol/errors';
import { EXIT } from './exit';

/** Runs one command's work on a connection of its own. */
export async function withClient<T>(
  work: (client: Client) => Promise<T>,
  options?: ConnectOptions,
): Promise<T> {
  const client = await connect(options);
  try {
    return await work(client);
  } finally {
    client.disconnect();
  }
}

/** The same, but it starts no backend, and gives nothing if there is none. */
export async function withRunningBackend<T>(
  work: (client: Client) => Promise<T>,
): Promise<T | undefined> {
  const attempt = (): Promise<T> => withClient(work, { start: false });
  try {
    // A backend that was already stopping hangs up, and is then found to have gone.
    return await attempt().catch((error: unknown) => {
      if (codeOf(error) === 'Disconnected') return attempt();
      throw error;
    });
  } catch (error) {
    if (codeOf(error) === 'BackendNotRunning') return undefined;
    throw error;
  }
}

export function withPane<T>(
  reference: string,
  work: (pane: Pane, client: Client) => Promise<T>,
): Promise<T> {
  return withClient(async (client) =>
    work(await client.find(resolveDot(client, reference)), client),
  );
}

/** Inside a pane, `.` stands for it. */
export function resolveDot(client: Client, reference: string): string {
  if (reference !== '.') return reference;
  const id = enclosingPane(client.home);
  if (!id)
    throw new EverpaneError('PaneNotFound', 'This is not running inside a pane. Name one instead.');
  return id;
}

/** Runs a blocking call under `--timeout`. If the time runs out, the command exits with 124. */
export async function withTimeout(
  milliseconds: number | undefined,
  work: (signal: AbortSignal | undefined) => Promise<void>,
): Promise<void> {
  try {
    await work(milliseconds === undefined ? undefined : AbortSignal.timeout(milliseconds));
  } catch (error) {
    if (codeOf(error) !== 'Cancelled') throw error;
    process.exitCode = EXIT.timedOut;
  }
}
