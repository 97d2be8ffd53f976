import type { Command } from 'commander';
import type { Pane } from '../../client';
import { PANE_HELP, examples, seconds } from '../arguments';
import { EXIT } from '../exit-status';
import { note, print, printOutput } from '../output';
import { withTimeout } from '../timeout';
import { withPane } from '../with-client';

interface Options {
  timeout?: number;
  stream?: boolean;
}

export function runCommand(cli: Command): void {
  cli
    .command('run')
    .description('type a command into an idle shell, print its output, and exit with its status')
    .usage('<PANE> [options] -- COMMAND')
    .argument('<PANE>', PANE_HELP)
    .argument('<COMMAND...>', 'one word is typed as it is; several are quoted for the shell')
    .option(
      '--timeout <SECONDS>',
      'give up with status 124, and leave the command running',
      seconds,
    )
    .option('--stream', 'print the output as it comes')
    .addHelpText(
      'after',
      examples(
        'everpane run work -- git status --short',
        "everpane run work --timeout 60 -- 'make | tail -1'",
        'everpane run work --stream -- npm test',
      ),
    )
    .action((reference: string, words: string[], options: Options) =>
      withPane(reference, (pane) => runWithTimeout(pane, words, options)),
    );
}

function runWithTimeout(pane: Pane, words: string[], { timeout, stream }: Options): Promise<void> {
  const run = async (signal: AbortSignal | undefined): Promise<void> => {
    const command = words.length === 1 ? words[0]! : words;
    const onOutput = stream ? printOutput : undefined;
    const { output, exitCode, truncated } = await pane.run(command, { signal, onOutput });
    // The status comes first, since a reader that leaves early ends this process.
    process.exitCode = exitCode ?? EXIT.error;
    if (!stream) await print(output);
    if (truncated && !stream)
      note('Some of the output is missing: it was cleared, or outgrew the history.');
    if (exitCode === null) note('The shell reported no exit status.');
  };
  return withTimeout(timeout, run, ({ accepted }) =>
    note(
      accepted === 0
        ? 'The time ran out before the shell was ready, so the command was not run.'
        : 'The time ran out. The command was not stopped, and "everpane read" shows its output.',
    ),
  );
}
