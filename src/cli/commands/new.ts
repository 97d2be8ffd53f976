import type { Command } from 'commander';
import { resolvePath } from '../../protocol/home';
import { LIMITS } from '../../protocol/limits';
import { DEFAULT_SIZE } from '../../protocol/terminal';
import { examples, side, variables, wholeNumberFrom } from '../arguments';
import { print } from '../output';
import { withClient } from '../session';

interface Options {
  name?: string;
  cwd?: string;
  env?: Record<string, string>;
  cols: number;
  rows: number;
  historyLines?: number;
}

export function newCommand(cli: Command): void {
  cli
    .command('new')
    .description('start a pane, and print its id')
    .usage('[options] [-- PROGRAM ARG...]')
    .argument('[PROGRAM...]', 'run as given, with no shell (default: your shell)')
    .option('--name <N>', 'a name to use in place of the id')
    .option('--cwd <DIR>', 'where it starts (default: here)')
    .option('--env <K=V>', 'set a variable; may be repeated', variables)
    .option('--cols <N>', 'its width', side, DEFAULT_SIZE.cols)
    .option('--rows <N>', 'its height', side, DEFAULT_SIZE.rows)
    .option('--history-lines <N>', 'how much it remembers', wholeNumberFrom(0, LIMITS.historyLines))
    .passThroughOptions()
    .addHelpText(
      'after',
      examples(
        'everpane new --name work',
        'everpane new --name web --cwd ~/site --env PORT=8080 -- npm start',
      ),
    )
    .action(([program, ...args]: string[], { name, cwd, env, cols, rows, historyLines }: Options) =>
      withClient(async (client) => {
        const pane = await client.spawn({
          program: program?.startsWith('~/') ? resolvePath(program) : program,
          args: args.length > 0 ? args : undefined,
          size: { cols, rows },
          history: { lines: historyLines },
          name,
          cwd,
          env,
        });
        await print(`${pane.id}\n`);
      }),
    );
}
