import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Missing, main, npmRun, root } from './tools/programs';
import { VSIX, pack, packForRegistries } from './tools/vsix';

main(async () => {
  if (!npmRun('build')) throw new Missing('The build failed, so nothing was packaged.');
  for (const name of readdirSync(root))
    if (/^everpane-.*\.vsix$/.test(name)) rmSync(join(root, name));
  const repository = process.env.EVERPANE_REPOSITORY;
  await (repository ? packForRegistries(repository, VSIX) : pack(root, VSIX));
});
