import { join } from 'node:path';
import { editorScript } from '../editor-scripts';
import { portableWord } from '../quoting';
import type { Shell, ShellLaunch } from '../types';
import { evaluate, posix } from './posix';

function parseHistory(content: Buffer): string[] {
  return [...content.toString().matchAll(/^- cmd: (.*)/gm)].map(([, entry = '']) =>
    entry.replace(/\\([n\\])/g, (_, letter: string) => (letter === 'n' ? '\n' : '\\')),
  );
}

export const fish: Shell = {
  ...posix,
  names: ['fish'],
  setVariable: (name, value) =>
    // `set -e` fails on a variable that is not there, and `eval` would report that.
    value === null ? `set -g ${name}; set -eg ${name};` : `set -gx ${name} ${portableWord(value)};`,
  evaluate,
  announcesPasteLate: true,
  withMarks: ({ scripts, login }) =>
    initCommand(login, [`source ${portableWord(join(scripts, 'everpane.fish'))}`]),
  loadsScript: (args) => args.includes('--init-command'),
  withEditorIntegration: ({ scripts, login, pathPrefix }) => ({
    ...initCommand(login, [
      // VS Code's shellIntegration.fish keeps the nonce in a local variable, and so loses it. The
      // editor would then read each command line off the screen, which it cannot do in a replay.
      'set -g __vsc_nonce $VSCODE_NONCE',
      `source ${portableWord(editorScript(scripts, 'shellIntegration.fish'))}`,
      'contains -- $EVERPANE_HOME/bin $PATH; or set -p PATH $EVERPANE_HOME/bin',
    ]),
    env: { VSCODE_PATH_PREFIX: pathPrefix },
  }),
  history: {
    file: (env, home) =>
      join(env.XDG_DATA_HOME || join(home, '.local/share'), 'fish', 'fish_history'),
    parse: parseHistory,
  },
};

function initCommand(login: boolean, commands: string[]): ShellLaunch {
  return { args: [...(login ? ['-l'] : []), '--init-command', commands.join('; ')], env: {} };
}
