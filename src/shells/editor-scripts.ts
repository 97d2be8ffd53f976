import { accessSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** The path of one of the editor's scripts. It throws if there is none. */
export function editorScript(folder: string, name: string): string {
  const file = join(folder, name);
  accessSync(file);
  return file;
}

/** Writes a start-up file that is one of the editor's scripts, followed by lines of ours. */
export function extendScript(script: string, target: string, lines: string[]): void {
  const text = [readFileSync(script, 'utf8'), ...lines, ''].join('\n');
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(target, text, { fsync: false });
}
