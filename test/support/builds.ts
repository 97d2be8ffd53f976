import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DIST, type Instance } from './instance';

/** A copy of this build under another version, whose backend first runs `prelude`. Gives its `dist`. */
export function variantBuild(instance: Instance, version: string, prelude = '') {
  const dist = join(instance.scratch, `build-${version}`);
  cpSync(DIST, dist, {
    recursive: true,
    filter: (file) => !/\.map$|(win32|darwin)-\w+$/.test(file) || file.includes(process.platform),
  });
  const backend = join(dist, 'backend.js');
  writeFileSync(backend, prelude + readFileSync(backend, 'utf8').replace(/^#!.*/, ''));
  writeFileSync(
    join(dist, 'build.json'),
    JSON.stringify({ version, id: `${version}-variant`, builtAt: 1 }),
  );
  return dist;
}

/** Source that runs `action` in a backend whenever it is about to parse output that holds `word`. */
export function onParsing(word: string, action: string) {
  return `{
    const buffer = require('node:buffer'), { isUtf8 } = buffer;
    buffer.isUtf8 = (data) => { if (data.includes(${JSON.stringify(word)})) { ${action} } return isUtf8(data); };
  }`;
}
