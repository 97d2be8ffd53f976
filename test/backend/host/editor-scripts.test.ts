import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Client } from 'everpane';
import { expect, vi } from 'vitest';
import { findCodeServer } from '../../../scripts/tools/obtain';
import { withEditorIntegration } from '../../../src/shells/starting';
import { type Instance, test } from '../../support/instance';
import { SHELLS, userShell, writeHome } from '../cli/shells';

const codeServer = findCodeServer();
const scripts = ['..', '../share/code-server', '../..']
  .map((root) => join(dirname(codeServer ? realpathSync(codeServer) : '/'), root))
  .map((root) => join(root, 'lib/vscode/out/vs/workbench/contrib/terminal/common/scripts'))
  .find((folder) => existsSync(folder));

/** A shell as the extension starts it. */
function integrated(instance: Instance, client: Client, shell: string, args: string[]) {
  const request = { scripts: scripts!, storage: join(instance.scratch, 'storage'), args };
  const launch = withEditorIntegration(shell, {
    ...request,
    env: { ZDOTDIR: instance.scratch },
    pathPrefix: '',
  })!;
  const env = { ...launch.env, TERM_PROGRAM: 'vscode', VSCODE_NONCE: 'nonce' };
  return userShell(instance, client, shell, { args: launch.args, env });
}

test.concurrent.for(SHELLS)(
  '%s has the command on its PATH once',
  async (shell, { instance, client, skip }) => {
    skip(!scripts, "needs code-server, for the editor's scripts");
    const count = async (args: string[]) => {
      const pane = await integrated(instance, client, shell, args);
      const { output } = await pane.run('printenv PATH');
      return output
        .trim()
        .split(':')
        .filter((entry) => entry === client.home.bin).length;
    };
    writeHome(instance, { '.zshrc': '' });
    expect([await count([]), await count(['-l'])]).toEqual([1, 1]);
    const reset = 'export PATH=/usr/bin:/bin';
    writeHome(instance, {
      '.profile': reset,
      '.zprofile': reset,
      '.config/fish/config.fish': reset,
    });
    expect(await count(['-l'])).toBe(1);
  },
);

test.concurrent(
  'the whole line is known under HISTCONTROL=ignoreboth',
  async ({ instance, client, skip }) => {
    skip(!scripts, "needs code-server, for the editor's scripts");
    writeHome(instance, { '.bashrc': "HISTCONTROL=ignoreboth; alias go='cd /'" });
    const pane = await integrated(instance, client, 'bash', []);
    await pane.run('true');
    // The second time, the line is kept out of the history.
    for (let time = 0; time < 2; time++) {
      await pane.write('go && cat\r');
      await vi.waitFor(async () => expect((await pane.info()).foreground).toBe('cat'), 30_000);
      expect((await pane.info()).commandLine).toBe('go && cat');
      await pane.write('\x04');
      await vi.waitFor(async () => expect((await pane.info()).busy).toBe(false), 30_000);
    }
  },
);
