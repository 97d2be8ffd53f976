import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type IPackageOptions, PackageManager, createVSIX, listFiles } from '@vscode/vsce';
import { Missing, root } from './programs';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Where `npm run package` writes. */
export const VSIX = join(root, `${manifest.name}-${manifest.version}.vsix`);

const OPTIONS: IPackageOptions = {
  // Everything that the extension needs is bundled.
  dependencies: false,
  // Tabs have to be back before the editor fills an empty panel with a terminal of its own.
  allowStarActivation: true,
};

/** Packs a built extension for installing by hand. The README's links stay relative. */
export function pack(folder: string, vsix: string): Promise<unknown> {
  const local = { allowMissingRepository: true, rewriteRelativeLinks: false };
  return createVSIX({ ...OPTIONS, ...local, cwd: folder, packagePath: vsix });
}

/**
 * Packs this build for the Marketplace and Open VSX. Their pages load the README's picture and links
 * from the repository, so those are pointed at the current commit there.
 */
export async function packForRegistries(address: string, vsix: string): Promise<void> {
  const url = address.replace(/(\.git)?\/*$/, '');
  if (!/^https:\/\/(github|gitlab)\.com(\/[\w.-]+){2,}$/.test(url)) {
    throw new Missing(
      `EVERPANE_REPOSITORY is "${address}", and must be a project's https address on GitHub or GitLab.`,
    );
  }
  const commit = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: root, encoding: 'utf8' }).trim();
  const copy = mkdtempSync(join(tmpdir(), 'everpane-vsix-'));
  try {
    const files = await listFiles({ cwd: root, packageManager: PackageManager.None });
    for (const file of [...files, '.vscodeignore']) cpSync(join(root, file), join(copy, file));
    const links = {
      repository: { type: 'git', url: `${url}.git` },
      homepage: url,
      bugs: { url: `${url}/issues` },
    };
    writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, ...links }, null, 2));
    await createVSIX({ ...OPTIONS, cwd: copy, packagePath: vsix, githubBranch: commit });
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
