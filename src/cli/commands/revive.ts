import type { Command } from 'commander';
import type { Client, Pane } from '../../client';
import { codeOf } from '../../protocol/errors';
import { agentLink } from '../agent-link';
import { PANE_HELP, examples } from '../arguments';
import { note, noteRisks, print, reportFailure } from '../output';
import { withClient, withPane } from '../with-client';

export function reviveCommand(cli: Command): void {
  cli
    .command('revive')
    .description('start your shell in a lost or exited pane, below its history, and print its id')
    .argument('[PANE]', PANE_HELP)
    .option('--all', 'revive every lost pane, as after a reboot')
    .addHelpText(
      'after',
      examples('everpane revive web && everpane attach web', 'everpane revive --all'),
    )
    .action((reference: string | undefined, { all }: { all?: boolean }, command: Command) => {
      if (all && reference !== undefined) command.error("error: give PANE or '--all', not both");
      if (all) return withClient(reviveLost);
      if (reference === undefined) command.error("error: missing required argument 'PANE'");
      return withPane(reference, async (pane, client) => {
        await revive(pane, '');
        await noteRisks(client);
      });
    });
}

async function reviveLost(client: Client): Promise<void> {
  const lost = (await client.list()).filter(({ state }) => state === 'lost');
  if (lost.length === 0) note('No pane is lost.');
  for (const { id, name } of lost) {
    await revive(client.pane(id), `${name ?? id}: `).catch((error: unknown) => {
      // An editor that is starting may have revived it, or someone closed it.
      if (codeOf(error) !== 'PaneRunning' && codeOf(error) !== 'PaneNotFound') reportFailure(error);
    });
  }
  await noteRisks(client);
}

/** `label` goes before each note. */
async function revive(pane: Pane, label: string): Promise<void> {
  const { pane: revived, interrupted, missingDirectory } = await pane.revive(agentLink());
  await print(`${pane.id}\n`);
  if (missingDirectory)
    note(`${label}${missingDirectory} is gone, so the shell starts in ${revived.cwd}.`);
  if (interrupted) note(`${label}This was running, and has not been started again: ${interrupted}`);
}
