import type { Command } from 'commander';
import { portableWord, powerShellString } from '../../protocol/quoting';
import { PANE_HELP, examples, timeout } from '../arguments';
import { EXIT } from '../exit';
import { note, print } from '../output';
import { withPane, withTimeout } from '../session';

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
      timeout,
    )
    .addHelpText(
      'after',
      examples(
        'everpane run work -- git status --short',
        "everpane run work --timeout 60 -- 'make | tail -1'",
      ),
    )
    .action((reference: string, words: string[], options: { timeout?: number }) =>
      withPane(reference, (pane) =>
        withTimeout(options.timeout, async (signal) => {
          const line = commandLine(words, (await pane.info()).foreground ?? '');
          const { output, exitCode, truncated } = await pane.run(line, { signal });
          // The status comes first, since a reader that leaves early ends this process.
          process.exitCode = exitCode ?? EXIT.error;
          await print(output);
          if (truncated)
            note('The start of the output is missing: it was cleared, or outgrew the history.');
          if (exitCode === null) note('The shell reported no exit status.');
        }),
      ),
    );
}

function commandLine(words: string[], shell: string): string {
  if (words.length === 1) return words.join();
  if (!/^(pwsh|powershell)/i.test(shell)) return words.map(portableWord).join(' ');
  // PowerShell takes a quoted `-Name` for a value.
  const quoted = (word: string): string =>
    /^(-[a-z]+|\w+)$/i.test(word) ? word : powerShellString(word);
  return `& ${words.map(quoted).join(' ')}`;
}
