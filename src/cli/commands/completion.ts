import { Argument, type Command, Option } from 'commander';
import { examples } from '../arguments';
import { candidatesFor } from '../completion/candidates';
import { COMPLETION_SCRIPTS } from '../completion/scripts';
import { EXIT } from '../exit-status';
import { print } from '../output';

export function completionCommand(cli: Command): void {
  cli
    .command('completion')
    .description('print a script that completes commands, flags and pane names')
    .addArgument(new Argument('<SHELL>').choices(Object.keys(COMPLETION_SCRIPTS)))
    .addOption(new Option('--for', 'print the candidates for the words that follow').hideHelp())
    .allowExcessArguments()
    .addHelpText(
      'after',
      examples(
        'eval "$(everpane completion bash)"   # in ~/.bashrc',
        'eval "$(everpane completion zsh)"    # in ~/.zshrc, after compinit',
        'everpane completion fish | source    # in ~/.config/fish/config.fish',
      ),
    )
    .action(async (shell: string, options: { for?: boolean }, command: Command) => {
      if (!options.for) return print(COMPLETION_SCRIPTS[shell]!);
      const candidates = await candidatesFor(cli, command.args.slice(1));
      // With none, the scripts complete file names.
      if (candidates.length === 0) process.exitCode = EXIT.error;
      await print(candidates.map((candidate) => `${candidate}\n`).join(''));
    });
}
