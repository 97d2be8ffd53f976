import type { Command } from 'commander';
import type { JournalCommand } from '../../client';
import { PANE_HELP, duration, examples } from '../arguments';
import { shortDuration } from '../../common/format';
import { jsonLine, note, print } from '../output';
import { table } from '../table';
import { findPane, withClient } from '../with-client';

interface Options {
  failed?: boolean;
  since?: number;
  json?: boolean;
}

const HEADINGS = ['PANE', 'INDEX', 'STARTED', 'TOOK', 'STATUS', 'COMMAND'];

export function commandsCommand(cli: Command): void {
  cli
    .command('commands')
    .description('list the commands that have been run in shells with marks, oldest first')
    .argument('[PANE]', `${PANE_HELP} (default: every pane)`)
    .option('--failed', 'only those that ended with a status other than 0')
    .option('--since <TIME>', 'only those of the last 90s, 15m, 2h, 3d, ...', duration)
    .option('--json', 'print an array of objects')
    .addHelpText(
      'after',
      examples('everpane commands --failed --since 2h', 'everpane commands work --json'),
    )
    .action((reference: string | undefined, { failed, since, json }: Options) =>
      withClient(async (client) => {
        const source = reference === undefined ? client : await findPane(client, reference);
        const from = since === undefined ? undefined : Date.now() - since;
        const commands = await source.commands({ failed, since: from });
        if (json) return print(jsonLine(commands));
        if (commands.length === 0) return note('No such command has been recorded.');
        const names = new Map((await client.list()).map(({ id, name }) => [id, name]));
        const rows = commands.map((command) => row(command, names.get(command.pane)));
        await print(table([HEADINGS, ...rows]));
      }),
    );
}

function row(command: JournalCommand, paneName: string | null | undefined): string[] {
  const { pane, index, startedAt, endedAt, exitCode, commandLine } = command;
  return [
    paneName ?? pane,
    String(index),
    localTime(startedAt),
    endedAt === null ? '-' : shortDuration(endedAt - startedAt),
    String(exitCode ?? '-'),
    commandLine ?? '-',
  ];
}

/** As in `2026-01-31 14:05:09`. */
function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}
