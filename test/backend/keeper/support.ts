import type { Client } from 'everpane';
import type { Instance } from '../../support/instance';
import { untilGone } from '../../support/processes';

/** Kills the backend alone, and connects to the one that its keeper starts. */
export async function crash(instance: Instance, client: Client, signal = 'SIGKILL') {
  process.kill(client.backend.pid, signal);
  await untilGone(client.backend.pid);
  return instance.connect({ start: false });
}

/** Runs `meanwhile` while the backend is suspended, and then kills it, so that it never learns of any of that. */
export async function crashAfter(
  instance: Instance,
  client: Client,
  meanwhile: () => Promise<unknown>,
) {
  process.kill(client.backend.pid, 'SIGSTOP');
  try {
    await meanwhile();
  } finally {
    process.kill(client.backend.pid, 'SIGKILL');
  }
  await untilGone(client.backend.pid);
  return instance.connect({ start: false });
}
