import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Build, buildSchema } from '../protocol/handshake';
import { validate } from '../protocol/validate';

/** Every bundle lies in one folder with the others, the addons and the shell scripts. */
export const BUILD_DIRECTORY = __dirname;

let build: Build | undefined;

/** It is read once, since an update deletes the folder under a window that is still open. */
export function readBuild(): Build {
  return (build ??= validate(
    buildSchema,
    JSON.parse(readFileSync(join(BUILD_DIRECTORY, 'build.json'), 'utf8')),
  ));
}
