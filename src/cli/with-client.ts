import type { Client, ConnectOptions, Pane } from '../client';
import { connect } from '../client/connection/connect';
import { enclosingPane } from '../client/program';
import { EverpaneError, codeOf } from '../protocol/errors';

/** A shorter start of an id would too easily be meant as a name. */
const SHORTEST_PREFIX = 4;

/** Runs one command's work on a connection of its own, which carries on if the backend is replaced. */
export async function withClient<T>(
  work: (client: Client) => Promise<T>,
  options?: ConnectOptions,
): Promise<T> {
  const client = await connect({ reconnect: true, ...options });
  try {
    return await work(client);
  } finally {
    client.disconnect();
  }
}

/** The same, but it starts no backend, and gives nothing if there is none. */
export async function withRunningBackend<T>(
  work: (client: Client) => Promise<T>,
  options?: ConnectOptions,
): Promise<T | undefined> {
  const attempt = (): Promise<T> =>
    withClient(work, { reconnect: false, ...options, start: false });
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
  return withClient(async (client) => work(await findPane(client, reference), client));
}

/** The pane that PANE stands for: `.`, an id, a name, or else the start of an id. */
export async function findPane(client: Client, reference: string): Promise<Pane> {
  try {
    return await client.find(resolveDot(client, reference));
  } catch (error) {
    if (codeOf(error) !== 'PaneNotFound' || reference.length < SHORTEST_PREFIX) throw error;
    const ids = (await client.list()).map(({ id }) => id).filter((id) => id.startsWith(reference));
    if (ids.length === 0) throw error;
    if (ids.length === 1) return client.pane(ids[0]!);
    const message = `Several ids begin with "${reference}": ${ids.join(', ')}.`;
    throw new EverpaneError('AmbiguousName', message);
  }
}

/** Inside a pane, `.` stands for it. */
export function resolveDot(client: Client, reference: string): string {
  if (reference !== '.') return reference;
  const id = enclosingPane(client.home);
  if (!id)
    throw new EverpaneError('PaneNotFound', 'This is not running inside a pane. Name one instead.');
  return id;
}
