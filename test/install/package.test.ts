import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { DIST, type Instance, test } from '../support/instance';

const ROOT = join(DIST, '..');

const SOURCES = ['src', 'shell', 'scripts', 'docs', 'LICENSE', '.gitignore', '.npmignore'];
const CONFIGS = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.types.json'];

const CONSUMER = `
  import { type ExitStatus, EverpaneError, connect } from 'everpane';
  void connect().then(async (client) => {
    const pane = await client.find('work');
    // @ts-expect-error A size is made of numbers.
    await pane.resize({ cols: 'wide', rows: 1 }).catch((error) => console.log(error instanceof EverpaneError));
    // @ts-expect-error An option that comes from a schema has its type too.
    const wrong = () => pane.attach({ mayType: 'yes' });
    const exitCode: ExitStatus['exitCode'] = (await pane.run('(exit 4)')).exitCode;
    console.log(exitCode);
    client.disconnect();
  });`;

async function run(cwd: string, command: string[], env: NodeJS.ProcessEnv = process.env) {
  const [program, ...args] = command;
  const noCompiler = { CC: 'false', CXX: 'false' };
  return (await promisify(execFile)(program, args, { cwd, env: { ...env, ...noCompiler } })).stdout;
}

/** Packing builds anew, which must not happen under the other tests. */
function copyOfCheckout({ scratch }: Instance) {
  const copy = join(scratch, 'checkout');
  for (const name of [...SOURCES, ...CONFIGS])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  return copy;
}

async function installAndUse(instance: Instance, source: string, check: string[]) {
  const app = join(instance.scratch, 'app');
  mkdirSync(app);
  writeFileSync(join(app, 'package.json'), '{}');
  await run(app, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source]);

  const everpane = (...args: string[]) =>
    run(app, [join(app, 'node_modules/.bin/everpane'), ...args], instance.env);
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await everpane('--version')).toBe(`${version}\n`);
  await everpane('new', '--name', 'work', '--', 'zsh');
  expect(await everpane('run', 'work', '--', 'echo', 'hello')).toBe('hello\n');

  const files = ['use.mts', 'use.cts'];
  for (const file of files) writeFileSync(join(app, file), CONSUMER);
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
  const options = ['--strict', '--module', 'node16', '--lib', 'es2022', ...types, ...check];
  await run(app, [join(ROOT, 'node_modules/.bin/tsc'), ...options, ...files]).catch(({ stdout }) =>
    expect.fail(stdout),
  );
  for (const file of ['use.mjs', 'use.cjs'])
    expect(await run(app, [process.execPath, file], instance.env)).toBe('true\n4\n');
}

test('the packed tarball gives a working command and a typed library', async ({ instance }) => {
  const copy = copyOfCheckout(instance);
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const tarball = (await run(copy, ['npm', 'pack', '--silent'])).trim();
  await installAndUse(instance, join(copy, tarball), []);
});

test('a git URL gives a working command and a typed library', async ({ instance }) => {
  const copy = copyOfCheckout(instance);
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message', 'Copy']])
    await run(copy, [...git, ...args], instance.env);
  await installAndUse(instance, `git+${pathToFileURL(copy).href}`, ['--skipLibCheck']);
});
