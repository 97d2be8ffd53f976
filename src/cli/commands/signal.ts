import { type Command, Option } from 'commander';
import type { SignalOptions } from '../../client';
import { parseSignal } from '../../host/processes/signals';
import { PANE_HELP, examples } from '../arguments';
import { withPane } from '../with-client';

export function signalCommand(cli: Command): void {
  cli
    .command('signal')
    .description('send a signal to what runs in a pane')
    .argument('<PANE>', PANE_HELP)
    .argument('<SIGNAL>', 'such as INT, term, SIGKILL or 9', parseSignal)
    .addOption(
      new Option('--target <TARGET>', "the foreground job, or the pane's own process")
        .choices(['foreground', 'process'])
        .default('foreground'),
    )
    .addHelpText(
      'after',
      examples('everpane signal web int', 'everpane signal work HUP --target process'),
    )
    .action((reference: string, signal: string, options: SignalOptions) =>
      withPane(reference, (pane) => pane.signal(signal, options)),
    );
}
