import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client, SpawnOptions } from 'everpane';
import type { Instance } from '../../support/instance';

/*
 * The tests in this folder run on every system, and under Wine, where `test` has only `extend`.
 */

export const WINDOWS = process.platform === 'win32';

/** Wine gives a ConPTY's program no standard handles, so it opens the console by name. */
const PRELUDE = String.raw`
const fs = require('fs'), tty = require('tty');
const open = (name, fd) => (process.platform === 'win32' ? fs.openSync('\\\\.\\' + name, 'r+') : fd);
const screen = new tty.WriteStream(open('CONOUT$', 1));
const keyboard = () => new tty.ReadStream(open('CONIN$', 0));
const say = (line) => screen.write(line + '\n');
const stay = () => { setInterval(() => {}, 1e6); say('ready'); };
`;

let scripts = 0;

/** A file of JavaScript that can use `say`, `stay`, `screen` and `keyboard`. */
export function scriptFile(instance: Instance, source: string) {
  const file = join(instance.scratch, `script${scripts++}.cjs`);
  writeFileSync(file, PRELUDE + source);
  return file;
}

export async function start(instance: Instance, source: string, options: SpawnOptions = {}) {
  const client: Client = await instance.connect();
  const args = [scriptFile(instance, source), ...(options.args ?? [])];
  return client.spawn({ program: process.execPath, cwd: instance.scratch, ...options, args });
}

/** A script for the system's own shell that passes its arguments to a file of JavaScript. */
export function wrapper(folder: string, name: string, script: string) {
  const file = join(folder, WINDOWS ? `${name}.cmd` : name);
  const command = `"${process.execPath}" "${script}"`;
  writeFileSync(file, WINDOWS ? `@${command} %*\r\n` : `#!/bin/sh\nexec ${command} "$@"\n`, {
    mode: 0o755,
  });
  return file;
}
