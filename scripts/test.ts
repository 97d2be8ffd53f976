import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildReleases } from './releases';
import type { TestOutcome } from './test-report';
import { obtainBrowser, obtainCodeServer, obtainDrivenPrograms } from './tools/obtain';
import { main, root } from './tools/programs';

const SHARED_RECORDINGS = resolve(root, '../shared/recordings');
const SOAK_SECONDS = 30;

let passed = 0;
const failed: string[] = [];
const skipped: string[] = [];

type Runner = (name: string, npmArgs: string[], env?: NodeJS.ProcessEnv) => Promise<boolean>;

const inForeground: Runner = async (name, npmArgs, env) => {
  console.log(`\n== ${name}`);
  const child = spawn('npm', npmArgs, { cwd: root, env, stdio: 'inherit' });
  return (await once(child, 'exit'))[0] === 0;
};

/** Prints its output once it has ended, so that it does not mix with that of the foreground. */
const inBackground: Runner = async (name, npmArgs, env) => {
  const child = spawn('npm', npmArgs, { cwd: root, env });
  const [out, errors, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  console.log(`\n== ${name}\n${out}${errors}`);
  return status === 0;
};

/** A step that is not made of tests counts as one. */
async function step(run: Runner, name: string, ...npmArgs: string[]): Promise<void> {
  if (await run(name, npmArgs)) passed++;
  else failed.push(name);
}

async function layers(run: Runner, ...names: string[]): Promise<void> {
  const name = names.join(', ');
  const report = join(root, `.cache/${names[0]}-tests.json`);
  rmSync(report, { force: true });
  const reporters = ['--reporter=default', `--reporter=${join(__dirname, 'test-report.ts')}`];
  const projects = names.map((each) => `--project=${each}`);
  const vitest = ['exec', '--', 'vitest', 'run', ...projects, ...reporters];
  const env = { ...process.env, EVERPANE_TEST_REPORT: report };
  const succeeded = await run(`${name} tests`, vitest, env);
  const tests: TestOutcome[] = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : [];
  const failedBefore = failed.length;
  for (const test of tests) {
    if (test.state === 'passed') passed++;
    else if (test.reason) skipped.push(`${test.name}: ${test.reason}`);
    else if (test.state === 'failed') failed.push(test.name);
    else failed.push(`${test.name}: it did not run, and gave no reason`);
  }
  if (!succeeded && failed.length === failedBefore) failed.push(`${name} tests, outside any test`);
}

function list(heading: string, items: string[]): void {
  if (items.length > 0)
    console.log(`\n${heading}:\n${items.map((each) => `- ${each}`).join('\n')}`);
}

/** `npm run` would build anew, under the other tests. */
const script = (name: string): string[] => ['exec', '--', 'tsx', `scripts/${name}.ts`];

async function soaks(): Promise<void> {
  await step(inBackground, 'soak, with kills and updates', ...script('soak'), String(SOAK_SECONDS));
  await step(inBackground, 'soak, watching for leaks', ...script('soak'), '5', '1', '--calm');
}

async function recordings(): Promise<void> {
  await step(inBackground, "restoring the project's recordings", ...script('fidelity'));
  const shared = 'restoring the shared recordings';
  if (existsSync(SHARED_RECORDINGS))
    await step(inBackground, shared, ...script('fidelity'), SHARED_RECORDINGS);
  else skipped.push(`${shared}: ${SHARED_RECORDINGS} is not there`);
}

main(async () => {
  const checked = step(inBackground, 'types, lint and format', 'run', 'check');
  obtainDrivenPrograms();
  obtainCodeServer();
  obtainBrowser();
  buildReleases();
  await step(inForeground, 'build and package', 'run', 'package');

  await Promise.all([
    layers(inForeground, 'unit', 'backend', 'release'),
    checked
      .then(recordings)
      .then(() => layers(inBackground, 'install'))
      .then(soaks),
  ]);
  // One editor keeps two cores nearly busy, so little is gained by running anything beside it. And
  // `nice` would not protect it: Linux shares the processor out by session, and each shell has its own.
  await layers(inForeground, 'editor');

  list('Skipped', skipped);
  list('Failed', failed);
  console.log(`\n${passed} passed, ${failed.length} failed, ${skipped.length} skipped`);
  process.exitCode = failed.length > 0 ? 1 : 0;
});
