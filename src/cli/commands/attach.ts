import { type Command, Option } from 'commander';
import type { Client, Pane } from '../../client';
import { EverpaneError } from '../../protocol/errors';
import { LIMITS } from '../../protocol/limits';
import { DEFAULT_HISTORY } from '../../protocol/terminal';
import { PANE_HELP, examples, wholeNumberFrom } from '../arguments';
import { type ShowOptions, attachPane, findOrStart } from '../attach/attach-pane';
import { choosePane } from '../attach/choose-pane';
import { parseDetachKey } from '../attach/detach-key';
import { paneShowingThis } from '../attach/loop-guard';
import { attachWithMenu } from '../attach/menu-loop';
import { EXIT } from '../exit-status';
import { note, noteRisks } from '../output';
import { findPane, withClient } from '../with-client';

const DETACH_KEY = 'ctrl+\\';

interface Options extends ShowOptions {
  create?: boolean;
  menu?: boolean;
}

export function attachCommand(cli: Command): void {
  cli
    .command('attach')
    .description('show a pane in this terminal, and type into it; Ctrl+\\ detaches')
    .argument('[PANE]', `${PANE_HELP} (default: choose from a list)`)
    .option('--menu', 'open on a live list of the panes, and return to it on detaching')
    .option('--view', "only watch: never type, and never change the pane's size")
    .option('--create', 'start your shell if PANE is missing or has finished')
    .addOption(
      new Option('--detach-key <KEY>', 'the key that detaches')
        .env('EVERPANE_DETACH_KEY')
        .argParser((text) => parseDetachKey(text || DETACH_KEY))
        .default(parseDetachKey(DETACH_KEY), DETACH_KEY),
    )
    .option(
      '--scrollback <N>',
      "lines of history to put in this terminal's scrollback",
      wholeNumberFrom(0, LIMITS.historyLines),
      DEFAULT_HISTORY.lines,
    )
    .addHelpText(
      'after',
      examples(
        'everpane attach --menu',
        'everpane attach work --create',
        "everpane attach web --view --detach-key 'ctrl+]'",
      ),
    )
    .action(async (reference: string | undefined, options: Options) => {
      if (!process.stdin.isTTY || !process.stdout.isTTY) {
        throw new EverpaneError(
          'Unsupported',
          'Attaching needs a terminal. Over SSH use "ssh -t"; in a script use "read" and "send".',
        );
      }
      await withClient((client) => attach(client, reference, options));
    });
}

async function attach(
  client: Client,
  reference: string | undefined,
  options: Options,
): Promise<void> {
  let pane: Pane | undefined;
  if (options.create) {
    pane = await findOrStart(client, reference);
    await noteRisks(client);
  } else if (reference !== undefined) {
    pane = await findPane(client, reference);
  }
  if (options.menu) return attachWithMenu(client, pane, options);
  pane ??= await askForPane(client);
  if (!pane) return void (process.exitCode = EXIT.error);
  const { status, message } = await attachPane(client, pane, options);
  note(message);
  process.exitCode = status;
}

async function askForPane(client: Client): Promise<Pane | undefined> {
  const here = await paneShowingThis(client);
  const choice = await choosePane((await client.list()).filter(({ id }) => id !== here));
  return choice === 'new' ? findOrStart(client, undefined) : choice && client.pane(choice.id);
}
