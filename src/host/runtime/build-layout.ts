import { join } from 'node:path';

/* Paths inside a build's folder. */

/** node-pty's files for this system. */
export const PREBUILD = join('prebuilds', `${process.platform}-${process.arch}`);

export const ADDON = join(PREBUILD, process.platform === 'win32' ? 'conpty.node' : 'pty.node');

export const SHELL_SCRIPTS = 'shell';

/** The one folder that changes after the build, and that is no part of it: see `cli/loader.ts`. */
export const CODE_CACHE = 'code-cache';
