import type { Command } from 'commander';
import { examples } from '../arguments';
import { withPane } from '../with-client';

export function notifyCommand(cli: Command): void {
  cli
    .command('notify')
    .description('mark the pane that this runs in as needing attention')
    .argument('[MESSAGE...]', 'what to tell the user')
    .option('--pane <PANE>', 'mark another pane', '.')
    .addHelpText('after', examples("make; everpane notify 'The build is done'"))
    .action((words: string[], options: { pane: string }) =>
      withPane(options.pane, (pane) => pane.notify(words.join(' '))),
    );
}
