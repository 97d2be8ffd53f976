import type { Command } from 'commander';
import type { PaneInfo } from '../../client';
import { examples } from '../arguments';
import { jsonLine, listed, note, noteWarnings, print } from '../output';
import { withClient } from '../session';
import { table } from '../table';

export function lsCommand(cli: Command): void {
  cli
    .command('ls')
    .description('list the panes')
    .option('--json', 'print an array of objects')
    .addHelpText('after', examples('everpane ls', `everpane ls --json | jq -r '.[].id'`))
    .action(({ json }: { json?: boolean }) =>
      withClient(async (client) => {
        const panes = await client.list();
        if (json) await print(jsonLine(panes.map(listed)));
        else if (panes.length > 0) await print(table([HEADINGS, ...panes.map(row)]));
        else note('There are no panes. Start one with "everpane new".');
        await noteWarnings(client);
      }),
    );
}

const HEADINGS = ['ID', 'NAME', 'STATE', 'PROGRAM', 'SIZE', 'CLIENTS', 'DIRECTORY', 'ATTENTION'];

function row(pane: PaneInfo): string[] {
  return [
    pane.id,
    pane.name ?? '-',
    pane.state === 'exited' ? `exited (${pane.signal ?? pane.exitCode})` : pane.state,
    pane.foreground ?? '-',
    `${pane.cols}x${pane.rows}`,
    String(pane.clients),
    pane.cwd,
    pane.attention?.message ?? '',
  ];
}
