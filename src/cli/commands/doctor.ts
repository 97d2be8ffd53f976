import type { Command } from 'commander';
import { diagnose, formatDiagnostics } from '../../client';
import { examples } from '../arguments';
import { EXIT } from '../exit-status';
import { jsonLine, print } from '../output';

export function doctorCommand(cli: Command): void {
  cli
    .command('doctor')
    .description('say what is wrong and how to mend it; never starts the backend')
    .option('--json', 'print an object')
    .addHelpText('after', '\nIt exits with 1 if it finds a problem, and with 0 for warnings alone.')
    .addHelpText('after', examples('everpane doctor', 'everpane doctor --json | jq .findings'))
    .action(async ({ json }: { json?: boolean }) => {
      const diagnostics = await diagnose();
      await print(json ? jsonLine(diagnostics) : formatDiagnostics(diagnostics));
      if (diagnostics.findings.some(({ level }) => level === 'problem'))
        process.exitCode = EXIT.error;
    });
}
