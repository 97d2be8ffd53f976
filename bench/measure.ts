import { readFileSync, readdirSync } from 'node:fs';

/** One line of the report. `value` is what `limit` applies to. */
export interface Result {
  work: string;
  figures: string;
  value: number;
  limit?: number;
}

export type Row = (scratch: string) => Promise<Result[]>;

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
): Result {
  const [ours, theirs] = Object.values(peers);
  const figures = Object.entries(peers).map(([name, value]) => `${name} ${figure(value)} ${unit}`);
  return { work, figures: figures.join(', '), value: ours / theirs, limit };
}

function statusField(path: string, name: string) {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(readFileSync(path, 'utf8'))![1]);
}

export const residentMb = (pid: number) => statusField(`/proc/${pid}/status`, 'VmRSS') / 1024;

/** How often any of a process's threads has gone to sleep, which is once for each wake-up. */
export function wakeUps(pid: number) {
  return readdirSync(`/proc/${pid}/task`)
    .map((task) => statusField(`/proc/${pid}/task/${task}/status`, 'voluntary_ctxt_switches'))
    .reduce((sum, count) => sum + count);
}
