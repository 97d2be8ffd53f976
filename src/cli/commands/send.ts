import type { Command } from 'commander';
import { EverpaneError } from '../../client';
import { PANE_HELP, examples } from '../arguments';
import { withPane } from '../session';

export function sendCommand(cli: Command): void {
  cli
    .command('send')
    .description('type into a pane')
    .argument('<PANE>', PANE_HELP)
    .argument('[TEXT]', 'sent as it is (default: stdin)')
    .option('--enter', 'press Enter afterwards')
    .addHelpText(
      'after',
      examples(
        "everpane send work 'make test' --enter",
        "printf '\\003' | everpane send work",
        "everpane send work --enter -- '--help'",
      ),
    )
    .action((reference: string, text: string | undefined, { enter }: { enter?: boolean }) =>
      withPane(reference, async (pane) => {
        let sent = 0;
        try {
          // An empty write first, so that a finished pane is an error even with nothing to send.
          await pane.write('');
          for await (const piece of text === undefined ? process.stdin : [Buffer.from(text)]) {
            await pane.write(piece as Buffer);
            sent += (piece as Buffer).length;
          }
          if (enter) await pane.write('\r');
        } catch (error) {
          if (!(error instanceof EverpaneError) || sent + (error.accepted ?? 0) === 0) throw error;
          throw new EverpaneError(
            error.code,
            `${error.message} It accepted ${sent + (error.accepted ?? 0)} bytes.`,
          );
        }
      }),
    );
}
