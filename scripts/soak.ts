/** npm run soak -- [DURATION] [SEED]: random traffic on a backend of its own, checked line by line. */
import { cpSync, existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import type { Client } from '../src/client';
import { seededRandom } from '../test/support/terminal/random';
import { MOST_LINES, Subject } from './soak/subject';
import { Traffic } from './soak/traffic';
import { ViewerProcess } from './soak/viewer-process';
import { type Vitals, faultsIn, measure } from './soak/vitals';

/**
 * How far above its baseline each measure may end. Modules and tables that load on first use stay,
 * and the allocator keeps pages that a hundred panes' histories have used.
 */
const SLACK: Vitals = {
  descriptors: 0,
  processes: 0,
  handles: 0,
  liveMemory: 3,
  residentMemory: 150,
};

/** A closed pane's last timers run out in this time. */
const SETTLE_MS = 20_000;

function parseArguments(): { seconds: number; seed: number } {
  const [duration = '30', seed = '1', ...rest] = process.argv.slice(2);
  const [, amount, unit = 's'] = /^(\d+(?:\.\d+)?)([smh])?$/.exec(duration) ?? [];
  if (!amount || !/^\d+$/.test(seed) || rest.length > 0) {
    console.error('Usage: npm run soak -- [DURATION] [SEED], with a duration such as 30 or 20m');
    process.exit(2);
  }
  return { seconds: Number(amount) * 60 ** 'smh'.indexOf(unit), seed: Number(seed) };
}

async function soak(client: Client, traffic: Traffic, seconds: number): Promise<void> {
  // The log is rotated in a long run, and the inspector's address with it.
  const start = readFileSync(client.home.log, 'utf8');
  // The first pane opens a few descriptors that are then kept for good.
  await (await Subject.spawn(client, 'first')).pane.close();
  await delay(500);
  const baseline = await measure(client.backend.pid, start);
  const exceeded = (now: Vitals): string[] =>
    (Object.keys(SLACK) as (keyof Vitals)[]).filter((key) => now[key] > baseline[key] + SLACK[key]);

  await traffic.run(seconds);
  await traffic.stop();
  let end = await measure(client.backend.pid, start);
  for (const until = Date.now() + SETTLE_MS; exceeded(end).length > 0 && Date.now() < until;) {
    await delay(500);
    end = await measure(client.backend.pid, start);
  }
  console.table(traffic.counts);
  console.table({ baseline, end });
  const faults = [
    ...exceeded(end).map((key) => `${key} did not return to the baseline`),
    ...readdirSync(client.home.panes).map((id) => `pane ${id} was left on disk`),
    ...[`${client.home.log}.old`, client.home.log].filter(existsSync).flatMap(faultsIn),
  ];
  if (faults.length > 0) throw new Error(faults.join('\n'));
}

async function main(): Promise<void> {
  const { seconds, seed } = parseArguments();
  console.log(`Soaking for ${seconds} seconds with seed ${seed}.`);
  const scratch = mkdtempSync(join(tmpdir(), 'ep-soak-'));
  const [home, library, viewer] = ['state', 'dist/client.js', 'viewer.js'].map((name) =>
    join(scratch, name),
  );
  // A copy, so that one can go on building during a long run.
  cpSync(join(__dirname, '../dist'), join(scratch, 'dist'), { recursive: true });
  const entryPoints = [join(__dirname, 'soak/viewer.ts')];
  buildSync({ entryPoints, outfile: viewer, bundle: true, platform: 'node' });
  Object.assign(process.env, { EVERPANE_INSPECT: '0', EVERPANE_SYSTEM_ROOT: scratch });
  const { connect }: typeof import('../src/client') = await import(library);
  const client = await connect({ home });
  const args = [library, home, String(MOST_LINES)];
  const traffic = new Traffic(
    client,
    seededRandom(seed),
    (hear) => new ViewerProcess(viewer, args, hear),
  );
  const interrupted = new Promise<never>((_, reject) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error(signal)));
  });
  try {
    await Promise.race([soak(client, traffic, seconds), interrupted]);
    console.log('No line was lost, repeated or crossed, and nothing was left behind.');
  } finally {
    await traffic.stop();
    await client.shutdown({ force: true }).catch(() => console.error('The backend had died.'));
    rmSync(scratch, { recursive: true, force: true });
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
