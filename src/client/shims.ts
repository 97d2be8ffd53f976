import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Home } from '../protocol/home';
import { whenUnsharedSync } from '../protocol/sharing';
import { shellWord } from '../protocol/text';

/** cmd reads on at the same offset after each line, even if the file has been replaced meanwhile. */
const BATCH_LINE_LENGTH = 240;

/** The `everpane` command, as this system's own shell starts it. */
export function shimPath(home: Home): string {
  return join(home.bin, process.platform === 'win32' ? 'everpane.cmd' : 'everpane');
}

/** Makes the `everpane` command run this script on this Node. */
export function writeShims(home: Home, node: string, script: string): void {
  mkdirSync(home.bin, { recursive: true, mode: 0o700 });
  // On Windows this one is for Git Bash, which takes C:/a/b for a path.
  const words = [node, script].map((path) => shellWord(path.replaceAll(sep, '/'))).join(' ');
  write(join(home.bin, 'everpane'), `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${words} "$@"\n`);
  if (process.platform !== 'win32') return;
  // cmd reads the file in the console's code page, which would garble an accent in a whole path.
  const paths = [node, script].map((path) => `"%~dp0${relative(home.bin, path)}"`).join(' ');
  const command = `@${paths} %*`.padEnd(BATCH_LINE_LENGTH);
  write(shimPath(home), `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n${command}\r\n`);
}

/** Windows cannot replace a script while a shell has it open, so one that is right is left alone. */
function write(file: string, text: string): void {
  if (existsSync(file) && readFileSync(file, 'utf8') === text) return;
  whenUnsharedSync(() => writeFileAtomic.sync(file, text, { mode: 0o700, fsync: false }));
}
