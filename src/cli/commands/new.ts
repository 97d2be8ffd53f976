import { type Command, InvalidArgumentError } from 'commander';
import { type Client, EverpaneError } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import { resolvePath } from '../../protocol/home';
import { LIMITS } from '../../protocol/limits';
import { DEFAULT_SIZE } from '../../protocol/terminal';
import { examples, side, variables, wholeNumberFrom } from '../arguments';
import { note, print } from '../output';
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
    .option('--name <N>', 'a name to use in place of the id', paneName)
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
        const pane = await client
          .spawn({
            program: program?.startsWith('~/') ? resolvePath(program) : program,
            args: args.length > 0 ? args : undefined,
            size: { cols, rows },
            history: { lines: historyLines },
            name,
            cwd,
            env,
          })
          .catch((error: unknown) => {
            throw withAdvice(error, program);
          });
        await print(`${pane.id}\n`);
        if (name !== undefined) await noteNamesakes(client, name);
      }),
    );
}

function paneName(text: string): string {
  if (text !== '.') return text;
  throw new InvalidArgumentError('It stands for the pane that a command runs in.');
}

/** A command line given as one word, or with `NAME=VALUE` before it, was meant for a shell. */
function withAdvice(error: unknown, program = ''): unknown {
  if (codeOf(error) !== 'ProgramNotFound' || !/^[^/\\]*[\s=]/.test(program)) return error;
  const advice = "No shell reads it. For a command line, use: -- sh -c 'COMMAND'";
  return new EverpaneError('ProgramNotFound', `${messageOf(error)} ${advice}`);
}

/** A finished pane keeps its name, so starting the same job again makes that name ambiguous. */
async function noteNamesakes(client: Client, name: string): Promise<void> {
  await client.find(name).catch((error: unknown) => {
    if (codeOf(error) === 'AmbiguousName') note(messageOf(error));
  });
}
