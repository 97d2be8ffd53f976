import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { obtainBrowser, obtainCodeServer, obtainDrivenPrograms } from './tools/obtain';
import { main, npmRun, root, run } from './tools/programs';

const { scripts } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const recordings = resolve(root, '../shared/recordings');
const SOAK_SECONDS = 30;

let passed = 0;
let failed = 0;
const failures: string[] = [];

/** A step that is not made of tests counts as one. */
function step(name: string, body: () => boolean): void {
  console.log(`\n== ${name}`);
  if (body()) {
    passed++;
  } else {
    failed++;
    failures.push(name);
  }
}

function layer(name: string): void {
  console.log(`\n== ${name} tests`);
  const report = join(root, `.cache/${name}-tests.json`);
  rmSync(report, { force: true });
  const succeeded = run(process.execPath, [
    join(root, 'node_modules/vitest/vitest.mjs'),
    ...['run', '--project', name],
    ...['--reporter=default', '--reporter=json', `--outputFile.json=${report}`],
  ]);
  const { numTotalTests = 0, numPassedTests = 0 } = existsSync(report)
    ? JSON.parse(readFileSync(report, 'utf8'))
    : {};
  // A test that did not run has not passed, and a layer can fail outside any test.
  const bad = Math.max(numTotalTests - numPassedTests, succeeded ? 0 : 1);
  passed += numPassedTests;
  failed += bad;
  if (bad > 0) failures.push(`${name} tests`);
}

main(() => {
  obtainDrivenPrograms();
  obtainCodeServer();
  obtainBrowser();

  step('types, lint and format', () => npmRun('check'));
  step('build and package', () => npmRun('package'));
  for (const name of ['unit', 'backend', 'editor']) layer(name);
  if (existsSync(recordings)) step('fidelity', () => npmRun('fidelity', recordings));
  else console.log(`\n== fidelity: not run, because ${recordings} is not there`);
  if (scripts.soak) step('soak', () => npmRun('soak', String(SOAK_SECONDS)));

  if (failed > 0) console.log(`\nFailed: ${failures.join('; ')}`);
  console.log(`\n${passed} passed, ${failed} failed`);
  process.exitCode = failed > 0 ? 1 : 0;
});
