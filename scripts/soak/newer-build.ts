import { execFile } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Copies the build in `dist` to the folder `copy` as a newer one, and runs a command of that on an instance. */
export async function offerNewerBuild(dist: string, copy: string, home: string): Promise<void> {
  const build = JSON.parse(readFileSync(join(dist, 'build.json'), 'utf8'));
  const builtAt = Date.now();
  const newer = { ...build, id: `${build.id}-${builtAt}`, builtAt };
  cpSync(dist, copy, { recursive: true, filter: (file) => !file.endsWith('.map') });
  writeFileSync(join(copy, 'build.json'), JSON.stringify(newer));
  const env = { ...process.env, EVERPANE_HOME: home };
  await promisify(execFile)(process.execPath, [join(copy, 'cli.js'), 'ls'], { env });
  rmSync(copy, { recursive: true });
}
