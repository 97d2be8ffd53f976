import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

/** One line of the report. `value` is what `limit` applies to. */
export interface Result {
  work: string;
  figures: string;
  value: number;
  limit?: number;
  /** For a target that is known to be missed: the value above which it has got worse. */
  tolerated?: number;
}

/** A row that has only to wait calls `letOthersRun`, and is then reported last. */
export type Row = (scratch: string, letOthersRun: () => void) => Promise<Result[]>;

export const RUNS = 5;

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export const median = (values: number[]) => percentile(values, 0.5);

/** Each measure's median. They take turns, so that a slow spell of the machine falls on all. */
export async function inTurn(measures: (() => Promise<number>)[], runs = RUNS) {
  const results = measures.map((): number[] => []);
  for (let run = 0; run < runs; run++)
    for (const [index, measure] of measures.entries()) results[index].push(await measure());
  return results.map(median);
}

export async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const figure = (value: number) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** Everpane's figure as a share of the second peer's. */
export function compare(
  work: string,
  unit: string,
  peers: Record<string, number>,
  limit?: number,
  tolerated?: number,
): Result {
  const [ours, theirs] = Object.values(peers);
  const figures = Object.entries(peers).map(([name, value]) => `${name} ${figure(value)} ${unit}`);
  return { work, figures: figures.join(', '), value: ours / theirs, limit, tolerated };
}

function statusField(path: string, name: string) {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(readFileSync(path, 'utf8'))![1]);
}

export const residentMb = (pid: number) => statusField(`/proc/${pid}/status`, 'VmRSS') / 1024;

/** The proportional set size of some processes, in which a page that several share counts as a part. */
export function proportionalMb(pids: number[]) {
  return sum(pids.map((pid) => statusField(`/proc/${pid}/smaps_rollup`, 'Pss'))) / 1024;
}

/** The memory that a process has written to, and shares with no other. */
export const privateMb = (pid: number) =>
  statusField(`/proc/${pid}/smaps_rollup`, 'Private_Dirty') / 1024;

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** How often any of a process's threads has gone to sleep, which is once for each wake-up. */
export function wakeUps(pid: number) {
  const tasks = readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}/status`);
  return sum(tasks.map((status) => statusField(status, 'voluntary_ctxt_switches')));
}

/** Garbage collection alone moves the figure by up to a tenth. */
const FLAT = 1.15;

/** Watches processes while `yes` runs, and compares each one's late memory with its early. */
export async function flatMemory(pids: Record<string, number>, seconds = 60): Promise<Result[]> {
  const samples: number[][] = [];
  for (let second = 0; second < seconds; second++) {
    await delay(1000);
    samples.push(Object.values(pids).map(residentMb));
  }
  return Object.keys(pids).map((name, index) => {
    const [early, late] = [10, seconds - 10].map((from) =>
      median(samples.slice(from, from + 10).map((each) => each[index])),
    );
    return {
      work: `${name} memory over ${seconds} s of yes`,
      figures: `seconds 10 to 20 ${figure(early)} MB, the last ten ${figure(late)} MB`,
      value: late / early,
      limit: FLAT,
    };
  });
}

function report({ work, figures, value, limit, tolerated = -Infinity }: Result) {
  const missed = limit !== undefined && !(value <= limit);
  const target = limit === undefined ? '' : `≤ ${limit} ${missed ? 'MISSED' : 'met'}`;
  console.log(
    `${work.padEnd(52)}${value.toFixed(2).padStart(7)}  ${target.padEnd(14)}${figures}`.trimEnd(),
  );
  if (missed && !(value <= tolerated)) process.exitCode = 1;
}

async function runChosen(rows: Record<string, Row>, banner: () => string) {
  const names = process.argv.slice(2);
  const unknown = names.find((name) => !Object.hasOwn(rows, name));
  if (unknown)
    throw new Error(`There is no row "${unknown}". Try ${Object.keys(rows).join(', ')}.`);
  if (process.platform !== 'linux') throw new Error('The benchmarks read /proc, so need Linux.');
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${banner()}\n`);
  const scratch = mkdtempSync(join(tmpdir(), 'ep-bench-'));
  const waiting: Promise<Result[]>[] = [];
  try {
    for (const name of names.length ? names : Object.keys(rows)) {
      const results = await new Promise<Result[]>((resolve, reject) => {
        const running = rows[name](scratch, () => {
          waiting.push(running);
          resolve([]);
        });
        running.then(resolve, reject);
      });
      results.forEach(report);
    }
    for (const row of waiting) (await row).forEach(report);
  } finally {
    await Promise.allSettled(waiting);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Runs the rows named on the command line, or all. The status is 1 for a miss and 2 for a fault. */
export function runRows(rows: Record<string, Row>, banner: () => string) {
  runChosen(rows, banner).catch((error) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 2;
  });
}
