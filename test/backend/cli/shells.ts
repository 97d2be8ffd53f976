import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Client, SpawnOptions } from 'everpane';
import type { Instance } from '../../support/instance';

export const SHELLS = ['bash', 'zsh', 'fish'];

/** Writes files below the instance's `HOME`. */
export function writeHome(instance: Instance, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(instance.scratch, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** The default shell of a user whose home is the instance's scratch folder. */
export function userShell(
  instance: Instance,
  client: Client,
  shell: string,
  options: SpawnOptions = {},
) {
  // Without this folder, fish starts by reading every manual page on the machine.
  for (const folder of ['.local/share', '.cache'])
    mkdirSync(join(instance.scratch, folder, 'fish/generated_completions'), { recursive: true });
  return client.spawn({
    cwd: instance.scratch,
    baseEnv: { PATH: process.env.PATH, HOME: instance.scratch, SHELL: shell, LANG: 'C.UTF-8' },
    ...options,
  });
}
