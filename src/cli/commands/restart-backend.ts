import type { Command } from 'commander';
import { restartBackend } from '../../client';
import { examples } from '../arguments';
import { print } from '../output';

export function restartBackendCommand(cli: Command): void {
  cli
    .command('restart-backend')
    .description('replace the backend at once, even one that hangs; programs keep running')
    .addHelpText('after', examples('everpane restart-backend'))
    .action(async () => {
      const { build, pid } = await restartBackend();
      await print(`The backend is running, with version ${build.version} and pid ${pid}.\n`);
    });
}
