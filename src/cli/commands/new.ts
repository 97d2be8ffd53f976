import type { Command } from 'commander';
import type { Client } from '../../client';
import { EverpaneError, codeOf, messageOf } from '../../protocol/errors';
import { resolvePath } from '../../host/state-directory';
import { LIMITS } from '../../protocol/limits';
import { DEFAULT_SIZE } from '../../protocol/terminal';
import { agentLink } from '../agent-link';
import { examples, paneName, side, variables, wholeNumberFrom } from '../arguments';
import { noteNamesakes, noteRisks, print } from '../output';
import { withClient } from '../with-client';

interface Options {
  name?: string;
  ensure?: boolean;
  cwd?: string;
  env?: Record<string, string>;
  cols?: number;
  rows?: number;
  historyLines?: number;
}

export function newCommand(cli: Command): void {
  cli
    .command('new')
    .description('start a pane, and print its id')
    .usage('[options] [-- PROGRAM ARG...]')
    .argument('[PROGRAM...]', 'run as given, with no shell (default: your shell)')
    .option('--name <N>', 'a name to use in place of the id', paneName)
    .option(
      '--ensure',
      'with --name, start nothing if that pane is running, and reuse a finished one',
    )
    .option('--cwd <DIR>', 'where it starts (default: here)')
    .option('--env <K=V>', 'set a variable; may be repeated', variables)
    .option('--cols <N>', `its width (default: ${DEFAULT_SIZE.cols})`, side)
    .option('--rows <N>', `its height (default: ${DEFAULT_SIZE.rows})`, side)
    .option('--history-lines <N>', 'how much it remembers', wholeNumberFrom(0, LIMITS.historyLines))
    .passThroughOptions()
    .addHelpText(
      'after',
      examples(
        'everpane new --name work',
        'everpane new --name web --cwd ~/site --env PORT=8080 -- npm start',
        'everpane new --ensure --name db -- docker compose up',
      ),
    )
    .action((words: string[], options: Options, command: Command) => {
      if (options.ensure && options.name === undefined)
        command.error("error: option '--ensure' needs '--name'");
      return withClient((client) => start(client, words, options));
    });
}

async function start(
  client: Client,
  [program, ...args]: string[],
  options: Options,
): Promise<void> {
  const { name, ensure, cwd, env, cols, rows, historyLines } = options;
  const agent = agentLink();
  const pane = await client
    .spawn({
      program: program?.startsWith('~/') ? resolvePath(program) : program,
      args: args.length > 0 ? args : undefined,
      // With neither, a finished pane that is started again keeps its size.
      size:
        cols || rows
          ? { cols: cols ?? DEFAULT_SIZE.cols, rows: rows ?? DEFAULT_SIZE.rows }
          : undefined,
      history: { lines: historyLines },
      name,
      ensure,
      cwd,
      env: { ...agent.env, ...env },
      requiredEnv: env && Object.keys(env),
      links: agent.links,
    })
    .catch((error: unknown) => {
      throw withAdvice(error, program);
    });
  await print(`${pane.id}\n`);
  if (name !== undefined) await noteNamesakes(client, name);
  await noteRisks(client);
}

/** A command line given as one word, or with `NAME=VALUE` before it, was meant for a shell. */
function withAdvice(error: unknown, program = ''): unknown {
  if (codeOf(error) !== 'ProgramNotFound' || !/^[^/\\]*[\s=]/.test(program)) return error;
  const advice = "No shell reads it. For a command line, use: -- sh -c 'COMMAND'";
  return new EverpaneError('ProgramNotFound', `${messageOf(error)} ${advice}`);
}
