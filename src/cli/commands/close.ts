import type { Command } from 'commander';
import { PANE_HELP, examples } from '../arguments';
import { resolveDot, withClient } from '../session';

export function closeCommand(cli: Command): void {
  cli
    .command('close')
    .description("end a pane's program, and erase the pane with its history")
    .argument('<PANE>', PANE_HELP)
    .addHelpText('after', examples('everpane close web'))
    .action((reference: string) =>
      withClient((client) => client.pane(resolveDot(client, reference)).close()),
    );
}
