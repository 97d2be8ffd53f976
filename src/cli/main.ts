import { Command, CommanderError } from 'commander';
import { readBuild } from '../protocol/build';
import { codeOf, messageOf } from '../protocol/errors';
import { printable } from '../protocol/text';
import { COMMANDS } from './commands';
import { EXIT } from './exit';

const OVERVIEW = `
PANE is an id, a name that only one pane has, or "." inside a pane.
Errors exit with 1, and usage errors with 2. "everpane COMMAND --help" has examples.

Examples:
  everpane new --name web -- npm start
  everpane wait web --for 'Listening on'
  everpane attach web`;

const program = new Command('everpane')
  .description('Terminals that outlive the editor.')
  .version(readBuild().version)
  .addHelpText('after', OVERVIEW)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help to see the usage.')
  .configureOutput({
    outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
  })
  .exitOverride();

for (const declare of COMMANDS) declare(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error) => (codeOf(error) === 'EPIPE' ? process.exit() : fail(error)));

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    return;
  }
  console.error(`everpane: ${printable(messageOf(error))}`);
  process.exitCode = codeOf(error) === 'InvalidArgument' ? EXIT.usage : EXIT.error;
}

program.parseAsync().catch(fail);
