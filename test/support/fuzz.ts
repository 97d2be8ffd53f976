export { FUZZ_OPTIONS } from './terminal/streams';

/** Quick and the same on every run, unless `FUZZ_RUNS` or `FUZZ_SEED` says otherwise. */
export function fuzzParameters(runs: number) {
  const { FUZZ_RUNS, FUZZ_SEED } = process.env;
  return { numRuns: Number(FUZZ_RUNS ?? runs), seed: Number(FUZZ_SEED ?? 1) };
}
