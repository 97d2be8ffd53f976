import { join } from 'node:path';
import { editorScript, extendScript } from '../editor-scripts';
import type { Shell } from '../types';
import { RESTORE_COMMAND_PATH, evaluate, posix } from './posix';

/**
 * Where HISTCONTROL keeps lines out of the history, as Debian's does, VS Code's
 * shellIntegration-bash.sh reports only a line's first command: `cd sub` of `cd sub && job`. An empty
 * report ahead of that one tells the backend to read the line off the screen.
 */
const DISTRUST_COMMAND_LINE = String.raw`case ${'${HISTCONTROL-}'} in *ignore* | *erasedups*) PS0+='\e]633;E;\a' ;; esac`;

/** With HISTTIMEFORMAT set, a line with the time comes before each command, which may be several lines. */
function parseHistory(content: Buffer): string[] {
  const [untimed = '', ...timed] = content.toString().split(/^#\d{9,}\n/m);
  return [...untimed.split('\n'), ...timed];
}

export const bash: Shell = {
  ...posix,
  names: ['bash'],
  evaluate,
  withMarks: ({ scripts, login }) => ({
    args: ['--init-file', join(scripts, 'everpane.bash')],
    env: { ...(login && { EVERPANE_LOGIN: '1' }) },
  }),
  loadsScript: (args) => args.includes('--init-file'),
  withEditorIntegration({ scripts, storage, login, pathPrefix }) {
    const name = 'shellIntegration-bash.sh';
    const file = join(storage, 'bash', name);
    // Git Bash spells paths its own way, and loses nothing of PATH.
    const restorePath = `if [[ $EVERPANE_HOME == /* ]]; then ${RESTORE_COMMAND_PATH}; fi`;
    extendScript(editorScript(scripts, name), file, [restorePath, DISTRUST_COMMAND_LINE]);
    return {
      args: ['--init-file', file],
      env: { ...(login && { VSCODE_SHELL_LOGIN: '1', VSCODE_PATH_PREFIX: pathPrefix }) },
    };
  },
  history: {
    file: (env, home) => env.HISTFILE || join(home, '.bash_history'),
    parse: parseHistory,
  },
};
