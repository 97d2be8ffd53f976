import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const FILE = join(__dirname, '../../src/backend/pane/attempt.ts').replaceAll('\\', '/');

const PREAMBLE = `
  import type { Pane } from './pane';
  import type { PaneRun } from './pane-run';
  import { SizeLease } from './program/size-lease';
  declare const pane: Pane;
  declare const run: PaneRun;
  const size = { cols: 80, rows: 24 };
`;

/** The attempts that the compiler rejects. */
function rejected(attempts: string[]) {
  const options = {
    strict: true,
    noEmit: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.Preserve,
    lib: ['lib.es2023.d.ts'],
    types: ['node'],
  };
  const text = PREAMBLE + attempts.join('\n');
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === FILE ? text : readFile(name));
  const program = ts.createProgram([FILE], options, host);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(FILE));
  const lineAt = (offset) => text.split('\n')[text.slice(0, offset).split('\n').length - 1];
  return [...new Set(faults.map(({ start }) => lineAt(start)))];
}

test('nothing outside a pane can reach its lease, or make one', () => {
  const honest = ['void pane.resize(size);', 'void run.resizeUnattached(size);'];
  const forged = [
    'pane.running().resize(size);',
    'run.#lease.resize(size, size, {});',
    'new SizeLease().resize(size, size, {});',
    'new SizeLease(pane.life.services.keeper, 1).resize(size, size, {});',
    'new SizeLease(pane.running().services.keeper, 1).resize(size, size, {});',
  ];
  expect(rejected([...honest, ...forged])).toEqual(forged);
});
