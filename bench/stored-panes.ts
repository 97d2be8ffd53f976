import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { everpane, using } from './peers';
import { workload } from './workloads';

/** A state directory with `count` finished panes, each of which has printed this many lines. */
export async function storedPanes(scratch: string, count: number, lines: number) {
  const file = workload(scratch, 'plain', { lines });
  const home = mkdtempSync(join(scratch, 'everpane-'));
  const id = await using(everpane(scratch, lines, home), async (peer) => {
    const { pane } = await peer.open(`cat '${file}'`);
    await pane.wait();
    return pane.id;
  });
  // A pane's id is the name of its directory.
  for (let copy = 1; copy < count; copy++) {
    cpSync(join(home, 'panes', id), join(home, 'panes', `copy${copy}`), { recursive: true });
  }
  // Otherwise the kernel would write the copies out in the middle of a measurement.
  execFileSync('sync', ['--file-system', home]);
  return { home, id };
}
