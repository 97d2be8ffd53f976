import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { root } from '../../../scripts/tools/programs';
import { pack } from '../../../scripts/tools/vsix';
import { portableWord } from '../../../src/shells/quoting';
import type { Editor } from './editor';
import type { EditorWindow } from './window';

/** Packs this build again under a later version. */
export async function packNewerBuild(editor: Editor, version: string): Promise<string> {
  for (const name of ['dist', 'media', '.vscodeignore', 'LICENSE'])
    cpSync(join(root, name), editor.path('newer', name), { recursive: true });
  const changed = (name: string, fields: object) =>
    JSON.stringify({ ...JSON.parse(readFileSync(join(root, name), 'utf8')), version, ...fields });
  editor.write({
    'newer/package.json': changed('package.json', {}),
    'newer/dist/build.json': changed('dist/build.json', {
      id: `${version}-test`,
      builtAt: Date.now(),
    }),
  });
  await pack(editor.path('newer'), editor.path('newer.vsix'));
  return editor.path('newer.vsix');
}

/** Copies the editor into a folder that a test may delete, and gives the program that starts it. */
export async function copyEditor(editor: Editor, window: EditorWindow, name: string) {
  const [node, appRoot] = await window.api((vscode) => [process.execPath, vscode.env.appRoot]);
  const [source, copy] = [resolve(appRoot!, '../..'), editor.path(name)];
  // Hard links take no time, but need both folders on one disk.
  execFileSync(
    'sh',
    ['-c', 'cp -Rl "$0" "$1" || { rm -rf "$1"; cp -R "$0" "$1"; }', source, copy],
    {
      stdio: 'ignore',
    },
  );
  // npm puts an editor's dependencies beside it.
  const beside = editor.path('node_modules');
  if (basename(dirname(source)) === 'node_modules' && !existsSync(beside))
    symlinkSync(dirname(source), beside);
  const command = [node!, join(copy, 'out/node/entry.js')].map(portableWord).join(' ');
  editor.write({ [`${name}/start`]: `#!/bin/sh\nexec ${command} "$@"\n` });
  chmodSync(join(copy, 'start'), 0o755);
  return join(copy, 'start');
}
