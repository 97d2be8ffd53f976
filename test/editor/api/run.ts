import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import * as api from 'vscode';
import { PATIENCE_MS } from '../../support/editor/eventually';
import { CASES } from './cases';
import { HOST_CASES } from './host-cases';

/** What the editor calls, inside its extension host. It records null for a case that passed. */
export async function run(): Promise<void> {
  const extension = api.extensions.getExtension('everpane.everpane')!;
  const client = await (await extension.activate()).connect({ reconnect: true });
  const results: Record<string, string | null> = {};
  for (const [name, body] of Object.entries({ ...CASES, ...HOST_CASES })) {
    results[name] = await Promise.race([
      body({ api, extension, client }).then(
        () => null,
        (error) => String(error.stack),
      ),
      delay(2 * PATIENCE_MS, 'It did not finish.', { ref: false }),
    ]);
  }
  await client.shutdown({ force: true });
  writeFileSync(process.env.EVERPANE_TEST_RESULTS!, JSON.stringify(results));
}
