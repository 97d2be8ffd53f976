import type { Command } from 'commander';
import { agentLink } from '../agent-link';
import { PANE_HELP, examples } from '../arguments';
import { print } from '../output';
import { withPane } from '../with-client';

export function restartCommand(cli: Command): void {
  cli
    .command('restart')
    .description("end a pane's program and start it again, below its history, and print its id")
    .argument('<PANE>', PANE_HELP)
    .addHelpText('after', examples('everpane restart web'))
    .action((reference: string) =>
      withPane(reference, async (pane) => print(`${(await pane.restart(agentLink())).id}\n`)),
    );
}
