import type { Command } from 'commander';
import { examples } from '../arguments';
import { withRunningBackend } from '../with-client';

export function shutdownCommand(cli: Command): void {
  cli
    .command('shutdown')
    .description('stop the backend, unless a pane is running')
    .option('--force', 'end the running programs too; their panes keep their history, as lost')
    .addHelpText('after', examples('everpane shutdown --force'))
    .action((options: { force?: boolean }) =>
      withRunningBackend((client) => client.shutdown(options)),
    );
}
