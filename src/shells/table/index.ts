import { win32 } from 'node:path';
import type { Shell } from '../types';
import { bash } from './bash';
import { fish } from './fish';
import { cmd, csh, elvish, nushell, xonsh } from './others';
import { posix } from './posix';
import { powerShell } from './powershell';
import { zsh } from './zsh';

/** Every shell that Everpane knows. To add one, write its entry and list it here. */
const SHELLS: Shell[] = [bash, zsh, fish, powerShell, posix, csh, nushell, elvish, xonsh, cmd];

/** A program's name, without its directory or `.exe`. */
export function shellName(program: string): string {
  return win32.basename(program).replace(/\.exe$/i, '');
}

/** Takes a path or a process's name, also with a login shell's `-` or a version, as in `zsh-5.9`. */
export function findShell(program: string): Shell | undefined {
  const name = shellName(program)
    .toLowerCase()
    .replace(/^-|-?\d[\d.]{0,16}$/g, '');
  return SHELLS.find(({ names }) => names.includes(name));
}
