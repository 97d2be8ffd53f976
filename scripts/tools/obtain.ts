import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { releaseProgram } from './code-server-release';
import { fromCondaForge, fromDebian } from './install';
import { Missing, findOnPath, isProgram, root, run } from './programs';

/** The programs that the tests drive, each with its package in Debian and in conda-forge. */
const DRIVEN = {
  zsh: ['zsh', 'zsh'],
  fish: ['fish', 'fish'],
  htop: ['htop', 'htop'],
  fzf: ['fzf', 'fzf'],
  vim: ['vim', 'vim'],
  less: ['less', 'less'],
  tmux: ['tmux', 'tmux'],
  git: ['git', 'git'],
  python3: ['python3', 'python'],
  lsof: ['lsof', 'lsof'],
  ps: ['procps', 'procps-ng'],
  'ssh-agent': ['openssh-client', 'openssh'],
} as const;

/** Programs that only Debian has, each with its packages. Without one, its tests are skipped. */
const OPTIONAL = { bindfs: ['bindfs', 'fuse3'], tcsh: ['tcsh'], ksh: ['ksh'], elvish: ['elvish'] };

/** Shells and prompt tools that Debian lacks, or has an older release of. Each has its package in conda-forge. */
const NEWER_SHELLS = {
  fish: 'fish>=4',
  nu: 'nushell',
  pwsh: 'powershell',
  starship: 'starship',
  direnv: 'direnv',
};

const SHELLS_PREFIX = join(root, '.cache/shells');
const CODE_SERVER_PREFIX = join(root, '.cache/code-server');
const PYTHON_PREFIX = join(root, '.cache/python');
const PROGRAMS_PREFIX = join(root, '.cache/programs');

export { fromCondaForge, fromDebian };

/** `npm run test:editor -- VERSION` names its release in `EVERPANE_TEST_EDITOR`. */
export function findCodeServer(): string | undefined {
  const release = process.env.EVERPANE_TEST_EDITOR;
  if (release) return releaseProgram(release);
  return findOnPath('code-server') ?? [join(CODE_SERVER_PREFIX, 'bin/code-server')].find(isProgram);
}

export function obtainCodeServer(): string {
  if (!findCodeServer()) fromCondaForge(CODE_SERVER_PREFIX, ['code-server']);
  const found = findCodeServer();
  if (found) return found;
  throw new Missing(
    'code-server is needed. Put it on PATH (macOS: brew install code-server), or install ' +
      'micromamba, mamba or conda, and this command will fetch it from conda-forge.',
  );
}

/** The folder of Microsoft's Python extension. Undefined without conda-forge. */
export function obtainPythonExtension(): string | undefined {
  const extensions = join(PYTHON_PREFIX, 'share/code-server/extensions');
  // Its dependencies are an editor and a Python of their own.
  if (!existsSync(extensions) && !fromCondaForge(PYTHON_PREFIX, ['--no-deps', 'vscode-python']))
    return undefined;
  const name = readdirSync(extensions).find((one) => one.startsWith('ms-python.python-'));
  return name && join(extensions, name);
}

function findBrowser(): string | undefined {
  return [
    process.env.EVERPANE_TEST_BROWSER,
    // The headless shell is Chromium without its own interface, which costs seconds to start.
    findOnPath(
      'chromium-headless-shell',
      'chromium',
      'chromium-browser',
      'google-chrome',
      'microsoft-edge',
    ),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    chromium.executablePath(),
  ].find((file) => file && isProgram(file));
}

export function obtainBrowser(): string {
  if (!findBrowser() && !fromDebian(['chromium-headless-shell', 'fonts-dejavu-core'])) {
    console.log("Installing Playwright's Chromium.");
    run(process.execPath, [
      join(root, 'node_modules/playwright-core/cli.js'),
      'install',
      'chromium',
    ]);
  }
  const found = findBrowser();
  if (found) return found;
  throw new Missing(
    'Chromium or Chrome is needed. Install it (Debian: sudo apt-get install chromium), or set ' +
      'EVERPANE_TEST_BROWSER to its path.',
  );
}

/** One of `NEWER_SHELLS`. They stay off PATH, where `fish` is Debian's fish 3. */
export function findNewerShell(name: keyof typeof NEWER_SHELLS): string | undefined {
  const obtained = join(SHELLS_PREFIX, 'bin', name);
  return isProgram(obtained) ? obtained : name === 'fish' ? undefined : findOnPath(name);
}

/** Puts every program that the tests drive on this process's PATH. */
export function obtainDrivenPrograms(): void {
  const optional = Object.entries(OPTIONAL).filter(([program]) => !findOnPath(program));
  if (optional.length > 0) fromDebian(optional.flatMap(([, packages]) => packages));

  if (!Object.keys(NEWER_SHELLS).every((name) => isProgram(join(SHELLS_PREFIX, 'bin', name))))
    fromCondaForge(SHELLS_PREFIX, Object.values(NEWER_SHELLS));

  const lacking = () => Object.entries(DRIVEN).filter(([program]) => !findOnPath(program));
  const debian = () => lacking().map(([, [name]]) => name);
  if (lacking().length === 0) return;
  // Creating the prefix replaces it, so it gets all that the machine itself lacks.
  const conda = lacking().map(([, [, name]]) => name);
  process.env.PATH += delimiter + join(PROGRAMS_PREFIX, 'bin');
  if (lacking().length > 0 && !fromDebian(debian())) fromCondaForge(PROGRAMS_PREFIX, conda);
  if (lacking().length === 0) return;
  throw new Missing(
    `The tests drive programs that are not on PATH. Install them with your package manager, as in:\n` +
      `  sudo apt-get install ${debian().join(' ')}`,
  );
}
