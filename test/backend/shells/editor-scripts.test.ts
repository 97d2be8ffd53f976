import type { Client } from 'everpane';
import { expect, vi } from 'vitest';
import { type Instance, test } from '../../support/instance';
import { EDITOR_SCRIPTS as scripts, SHELLS, asInEditor, userShell, writeHome } from '../cli/shells';

function integrated(instance: Instance, client: Client, shell: string, args: string[]) {
  return userShell(instance, client, shell, asInEditor(shell, args));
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
      const running = { foreground: 'cat', commandLine: 'go && cat' };
      await vi.waitFor(async () => expect(await pane.info()).toMatchObject(running), 30_000);
      await pane.write('\x04');
      await vi.waitFor(async () => expect((await pane.info()).busy).toBe(false), 30_000);
    }
  },
);

/** As release 0.2.0 started the editor's shells, which outlive the update. */
const WITHOUT_OURS = {
  bash: { args: ['--init-file', `${scripts}/shellIntegration-bash.sh`] },
  zsh: { args: ['-i'] },
  fish: { args: ['--init-command', `source ${scripts}/shellIntegration.fish`] },
};

test.for(SHELLS)(
  "%s with only the editor's script still works",
  async (shell, { instance, client, skip }) => {
    skip(!scripts, "needs code-server, for the editor's scripts");
    writeHome(instance, { '.zshrc': `source ${scripts}/shellIntegration-rc.zsh` });
    const env = { TERM_PROGRAM: 'vscode' };
    const pane = await userShell(instance, client, shell, {
      ...WITHOUT_OURS[shell],
      env,
      size: { cols: 40, rows: 4 },
    });
    // It is longer than the screen, so only its end can be read back.
    const long = `echo ${'wrapped '.repeat(25)}end`;
    expect((await pane.run(long)).output).toBe(`${long.slice(5)}\n`);
    expect(await pane.run('echo one\nsh -c "exit 3"')).toMatchObject({
      output: 'one\n',
      exitCode: 3,
    });
    // The second job has the foreground before the end of the first has been parsed.
    await pane.write('sleep 0.1\rsleep 0.2\r');
    await expect
      .poll(async () => (await pane.commands()).slice(2))
      .toMatchObject([
        { commandLine: 'sleep 0.1', exitCode: 0 },
        { commandLine: 'sleep 0.2', exitCode: 0 },
      ]);
  },
);
