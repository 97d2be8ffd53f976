import type { Command } from 'commander';
import { isShell } from '../../shells/recognize';
import { setVariables } from '../../shells/syntax';
import { PANE_HELP, examples } from '../arguments';
import { print } from '../output';
import { withPane } from '../with-client';

export function envCommand(cli: Command): void {
  cli
    .command('env')
    .description('print commands that set DISPLAY and the like as they are where you last typed')
    .argument('[PANE]', PANE_HELP, '.')
    .option('--shell <SHELL>', "whose syntax to use (default: the pane's shell)")
    .addHelpText('after', examples('eval "$(everpane env)"', 'everpane env | source   # in fish'))
    .action((reference: string, options: { shell?: string }) =>
      withPane(reference, async (pane) => {
        const [variables, info] = await Promise.all([pane.sessionVariables(), pane.info()]);
        // In a pipeline, the program in the foreground is this command and not the shell.
        const shell = options.shell ?? [info.foreground ?? '', info.program].find(isShell) ?? 'sh';
        await print(setVariables(shell, variables));
      }),
    );
}
