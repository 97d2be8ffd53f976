import type { Command } from 'commander';
import { examples } from '../arguments';
import { jsonLine, note, print } from '../output';
import { withRunningBackend } from '../with-client';
import { table } from '../table';

export function statusCommand(cli: Command): void {
  cli
    .command('status')
    .description('say whether the backend is running; never starts it')
    .option('--json', 'print an object')
    .addHelpText('after', examples('everpane status --json | jq .livePanes'))
    .action(async ({ json }: { json?: boolean }) => {
      const status = await withRunningBackend((client) => client.status());
      const {
        pid = null,
        keeperPid = null,
        build,
        socket = null,
        livePanes = 0,
        warnings = [],
      } = status ?? {};
      if (json) {
        const version = build?.version ?? null;
        await print(
          jsonLine({ running: status !== undefined, pid, keeperPid, version, socket, livePanes }),
        );
      } else if (status) {
        await print(
          table([
            ['Backend', `running, pid ${status.pid}`],
            [
              'Keeper',
              keeperPid ? `running, pid ${keeperPid}` : 'none, so panes end with this backend',
            ],
            ['Version', status.build.version],
            ['Socket', status.socket],
            ['Panes', `${status.livePanes} running, ${status.finishedPanes} finished`],
          ]),
        );
      } else {
        await print('No backend is running.\n');
      }
      for (const { message } of warnings) note(message);
    });
}
