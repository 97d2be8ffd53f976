import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { root } from './programs';

const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Where `npm run package` writes. */
export const VSIX = join(root, `${name}-${version}.vsix`);

/** Packs a built extension. Everything that it needs is bundled, so no dependency goes in. */
export function pack(folder: string, vsix: string): Promise<unknown> {
  return createVSIX({
    cwd: folder,
    packagePath: vsix,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
    // Tabs have to be back before the editor fills an empty panel with a terminal of its own.
    allowStarActivation: true,
  });
}
