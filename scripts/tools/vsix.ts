import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type IPackageOptions, createVSIX } from '@vscode/vsce';
import { Missing, root } from './programs';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Where `npm run package` writes. */
export const VSIX = join(root, `${manifest.name}-${manifest.version}.vsix`);

/** `.vscodeignore` chooses among these. Given the whole project, vsce would test every file in its caches. */
const SOURCES = [
  'dist',
  'docs',
  'media',
  'package.json',
  '.vscodeignore',
  'README.md',
  'CHANGELOG.md',
  'LICENSE',
];

const OPTIONS: IPackageOptions = {
  // Everything that the extension needs is bundled.
  dependencies: false,
  // Tabs have to be back before the editor fills an empty panel with a terminal of its own.
  allowStarActivation: true,
};

/**
 * Packs a built extension for installing by hand. The editor's page for an extension loads pictures
 * and follows links only over https, so those that lead into the project are taken out.
 */
export function pack(folder: string, vsix: string): Promise<void> {
  return packCopy(folder, { packagePath: vsix, allowMissingRepository: true }, (copy) => {
    for (const page of ['README.md', 'CHANGELOG.md'].map((name) => join(copy, name))) {
      if (!existsSync(page)) continue;
      const text = readFileSync(page, 'utf8')
        .replace(/!\[[^\]]*\]\((?!https:)[^)]*\)\n*/g, '')
        .replace(/\[([^\]]*)\]\((?!\w+:|#)([^)#]*)[^)]*\)/g, '$1 (`$2`)');
      writeFileSync(page, text);
    }
  });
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
  const links = {
    repository: { type: 'git', url: `${url}.git` },
    homepage: url,
    bugs: { url: `${url}/issues` },
  };
  await packCopy(root, { packagePath: vsix, githubBranch: commit }, (copy) =>
    writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, ...links }, null, 2)),
  );
}

async function packCopy(
  folder: string,
  options: IPackageOptions,
  edit: (copy: string) => void,
): Promise<void> {
  const copy = mkdtempSync(join(tmpdir(), 'everpane-vsix-'));
  try {
    for (const name of SOURCES.filter((name) => existsSync(join(folder, name))))
      cpSync(join(folder, name), join(copy, name), { recursive: true });
    edit(copy);
    await createVSIX({ ...OPTIONS, ...options, cwd: copy });
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
