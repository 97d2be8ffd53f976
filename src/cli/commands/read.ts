import type { Command } from 'commander';
import { PANE_HELP, examples } from '../arguments';
import { noteWarnings, print } from '../output';
import { withPane } from '../session';

export function readCommand(cli: Command): void {
  cli
    .command('read')
    .description("print a pane's screen as text, with wrapped lines joined")
    .argument('<PANE>', PANE_HELP)
    .option('--history', 'start with its history')
    .option('--ansi', 'print what an attach would replay, history included')
    .addHelpText(
      'after',
      examples('everpane read web', 'everpane read web --history | grep -i error'),
    )
    .action((reference: string, { history, ansi }: { history?: boolean; ansi?: boolean }) =>
      withPane(reference, async (pane, client) => {
        if (ansi) await print(await pane.snapshot());
        else if (history) for await (const { data } of pane.lines()) await print(data);
        else await print(await pane.screen());
        await noteWarnings(client, pane.id);
      }),
    );
}
