import type { Command } from 'commander';
import { parsePattern } from '../../client/pattern';
import { shellStatus } from '../../protocol/signals';
import { PANE_HELP, examples, timeout } from '../arguments';
import { print } from '../output';
import { withPane, withTimeout } from '../session';

interface Options {
  timeout?: number;
  for?: RegExp;
  screen?: boolean;
}

export function waitCommand(cli: Command): void {
  cli
    .command('wait')
    .description('wait for a pane to finish, and exit with its status (128+N for a signal)')
    .argument('<PANE>', PANE_HELP)
    .option('--for <REGEX>', 'wait for a line that matches instead, and print it', (text) =>
      parsePattern(text),
    )
    .option('--screen', 'with --for, pass over what is already in the history')
    .option('--timeout <SECONDS>', 'give up with status 124', timeout)
    .addHelpText(
      'after',
      examples(
        'everpane wait build && echo done',
        "everpane wait web --for 'Listening on \\d+' --timeout 30",
      ),
    )
    .hook('preAction', (command) => {
      const options = command.opts<Options>();
      if (options.screen && !options.for) command.error("error: option '--screen' needs '--for'");
    })
    .action((reference: string, options: Options) =>
      withPane(reference, (pane) =>
        withTimeout(options.timeout, async (signal) => {
          if (options.for) {
            const from = options.screen ? 'screen' : 'history';
            await print(`${await pane.waitFor(options.for, { from, signal })}\n`);
          } else {
            process.exitCode = shellStatus(await pane.wait({ signal }));
          }
        }),
      ),
    );
}
