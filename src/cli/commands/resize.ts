import type { Command } from 'commander';
import { PANE_HELP, examples, side } from '../arguments';
import { withPane } from '../with-client';

export function resizeCommand(cli: Command): void {
  cli
    .command('resize')
    .description('set the size of a pane that no attached terminal is driving')
    .argument('<PANE>', PANE_HELP)
    .argument('<COLS>', 'its width', side)
    .argument('<ROWS>', 'its height', side)
    .addHelpText('after', examples('everpane resize web 200 50'))
    .action((reference: string, cols: number, rows: number) =>
      withPane(reference, (pane) => pane.resize({ cols, rows })),
    );
}
