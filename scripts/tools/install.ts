import { findOnPath, run } from './programs';

/** Installs packages for the whole machine, which only root on Debian can. Says whether it did. */
export function fromDebian(packages: string[]): boolean {
  if (process.getuid?.() !== 0 || !findOnPath('apt-get')) return false;
  console.log(`Installing ${packages.join(', ')} with apt-get.`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], env);
  return run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], env);
}

/** Replaces the folder with an environment that has these packages. Says whether it did. */
export function fromCondaForge(prefix: string, packages: string[]): boolean {
  const installer = findOnPath('micromamba', 'mamba', 'conda');
  if (!installer) return false;
  console.log(`Installing ${packages.join(', ')} from conda-forge into ${prefix}.`);
  const channel = ['--override-channels', '-c', 'conda-forge'];
  return run(installer, ['create', '-y', '-q', '-p', prefix, ...channel, ...packages]);
}
