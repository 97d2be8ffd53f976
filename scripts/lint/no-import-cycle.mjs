import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

/** Each file's imports, with the time of the change after which they were read. */
const known = new Map();

function resolveImport(from, specifier) {
  const path = resolve(dirname(from), specifier);
  return specifier.startsWith('.')
    ? [`${path}.ts`, resolve(path, 'index.ts')].find(existsSync)
    : undefined;
}

function importsOf(file) {
  const { mtimeMs } = statSync(file);
  if (known.get(file)?.mtimeMs !== mtimeMs) {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'));
    known.set(file, {
      mtimeMs,
      imports: importedFiles.flatMap(({ fileName }) => resolveImport(file, fileName) ?? []),
    });
  }
  return known.get(file).imports;
}

/** The shortest chain of imports from one file to another. */
function chain(from, to) {
  const paths = new Map([[from, [from]]]);
  for (const [file, path] of paths) {
    if (file === to) return path;
    for (const next of importsOf(file)) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  return undefined;
}

/** `import-x/no-cycle` passes over imports of types, and a cycle of those confuses a reader as much as any. */
export const noImportCycle = {
  create(context) {
    const check = ({ source }) => {
      const target = source && resolveImport(context.filename, source.value);
      const cycle = target && chain(target, context.filename);
      if (!cycle) return;
      const names = cycle.map((file) => relative(context.cwd, file));
      context.report({ node: source, message: `Import cycle: ${names.join(' → ')}` });
    };
    return { ImportDeclaration: check, ExportNamedDeclaration: check, ExportAllDeclaration: check };
  },
};
