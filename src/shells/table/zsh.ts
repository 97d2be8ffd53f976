import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { editorScript, extendScript } from '../editor-scripts';
import type { Shell } from '../types';
import { RESTORE_COMMAND_PATH, evaluate, posix } from './posix';

/** zsh takes start-up files only by their usual names. Each stands for a part of the editor's script. */
const EDITOR_PARTS = {
  '.zshenv': 'env',
  '.zprofile': 'profile',
  '.zshrc': 'rc',
  '.zlogin': 'login',
};

/** The usual names of the history file, which zsh leaves to the user's start-up files. */
const HISTORY_FILES = ['.zsh_history', '.zhistory', '.histfile'];

/** zsh stores some bytes as 0x83 and the byte with bit 5 flipped, and may put the time first. */
function parseHistory(content: Buffer): string[] {
  const bytes = content
    .toString('latin1')
    .replace(/\x83([^])/g, (_, byte: string) => String.fromCharCode(byte.charCodeAt(0) ^ 0x20));
  return Buffer.from(bytes, 'latin1')
    .toString()
    .split(/(?<!\\)\n/)
    .map((entry) => entry.replace(/^: *\d+:\d+;/, '').replaceAll('\\\n', '\n'));
}

export const zsh: Shell = {
  ...posix,
  names: ['zsh'],
  evaluate,
  announcesPasteLate: true,
  withMarks: ({ scripts, env: { ZDOTDIR }, login }) => ({
    args: login ? ['-l'] : [],
    env: { ZDOTDIR: join(scripts, 'zsh'), ...(ZDOTDIR && { EVERPANE_ZDOTDIR: ZDOTDIR }) },
  }),
  // Its script comes through the environment.
  loadsScript: (args) => args.every((arg) => /^-[il]+$/.test(arg)),
  withEditorIntegration({ scripts, storage, env, login, pathPrefix }) {
    const folder = join(storage, 'zsh');
    for (const [name, part] of Object.entries(EDITOR_PARTS)) {
      const script = editorScript(scripts, `shellIntegration-${part}.zsh`);
      extendScript(script, join(folder, name), part === 'rc' ? [RESTORE_COMMAND_PATH] : []);
    }
    return {
      args: [login ? '-il' : '-i'],
      env: {
        ZDOTDIR: folder,
        USER_ZDOTDIR: env.ZDOTDIR ?? homedir(),
        ...(login && { VSCODE_PATH_PREFIX: pathPrefix }),
      },
    };
  },
  history: {
    file(env, home) {
      const files = HISTORY_FILES.map((name) => join(env.ZDOTDIR || home, name));
      return env.HISTFILE || (files.find((file) => existsSync(file)) ?? files[0]!);
    },
    parse: parseHistory,
  },
};
