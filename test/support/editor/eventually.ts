import { setTimeout as delay } from 'node:timers/promises';

/** Far more than anything takes on two busy cores, so that only a fault reaches it. */
export const PATIENCE_MS = Number(process.env.EVERPANE_TEST_PATIENCE ?? 30_000);

/** Tries an assertion until it holds, and gives its result. In the end it throws the last failure. */
export async function eventually<T>(attempt: () => T | Promise<T>, ms = PATIENCE_MS): Promise<T> {
  const deadline = Date.now() + ms;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await delay(25);
  }
}
