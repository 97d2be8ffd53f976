/** npm run fuzz: every fuzzer, for long and from a new seed. FUZZ_RUNS and FUZZ_SEED say otherwise. */
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { root, run } from './tools/programs';

const { FUZZ_RUNS = '5000', FUZZ_SEED = String(randomInt(2 ** 31)) } = process.env;
console.log(`FUZZ_RUNS=${FUZZ_RUNS} FUZZ_SEED=${FUZZ_SEED}`);
const vitest = join(root, 'node_modules/vitest/vitest.mjs');
const args = [vitest, 'run', '--project=unit', '--project=backend', '.fuzz.test.ts'];
process.exitCode = run(process.execPath, args, { ...process.env, FUZZ_RUNS, FUZZ_SEED }) ? 0 : 1;
