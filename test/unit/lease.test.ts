import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const FILE = join(__dirname, '../../src/backend/pane/attempt.ts').replaceAll('\\', '/');

const PREAMBLE = `
  import { Lender, type PaneLease } from './lease';
  import * as leases from './lease';
  import type { Program } from './program';
  declare const program: Program;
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

test('a resize compiles with a lease that was lent, and not with a forged or missing one', () => {
  const honest = [
    'const lent: PaneLease | undefined = new Lender().borrow(size); if (lent) program.resize(lent);',
  ];
  const forged = [
    'program.resize();',
    'program.resize(size);',
    'program.resize({ size });',
    'program.resize(new Lender().lease);',
    'program.resize(new leases.PaneLease(size));',
    'program.pty.resize(size);',
  ];
  expect(rejected([...honest, ...forged])).toEqual(forged);
});
