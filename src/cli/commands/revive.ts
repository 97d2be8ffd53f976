import type { Command } from 'commander';
import { PANE_HELP, examples } from '../arguments';
import { note, print } from '../output';
import { withPane } from '../session';

export function reviveCommand(cli: Command): void {
  cli
    .command('revive')
    .description('start your shell in a lost or exited pane, below its history, and print its id')
    .argument('<PANE>', PANE_HELP)
    .addHelpText('after', examples('everpane revive web && everpane attach web'))
    .action((reference: string) =>
      withPane(reference, async (pane) => {
        const { pane: revived, interrupted, missingDirectory } = await pane.revive();
        await print(`${pane.id}\n`);
        if (missingDirectory)
          note(`${missingDirectory} is gone, so the shell starts in ${revived.cwd}.`);
        if (interrupted) note(`This was running, and has not been started again: ${interrupted}`);
      }),
    );
}
