import { type Command, Option } from 'commander';
import { type Client, type ErrorCode, EverpaneError, type Pane } from '../../client';
import { enclosingPane } from '../../client/program';
import { codeOf } from '../../protocol/errors';
import { LIMITS } from '../../protocol/limits';
import { describeExit, shellStatus } from '../../protocol/signals';
import { DEFAULT_HISTORY } from '../../protocol/terminal';
import { PANE_HELP, examples, wholeNumberFrom } from '../arguments';
import { choose } from '../attach/choose';
import { parseDetachKey } from '../attach/detach-key';
import { withoutLoops } from '../attach/loops';
import { terminalSize } from '../attach/raw-terminal';
import { type Departure, type VisitOptions, agentLink, visit } from '../attach/visit';
import { EXIT } from '../exit';
import { note } from '../output';
import { resolveDot, withClient } from '../session';

const DETACH_KEY = 'ctrl+\\';

interface Options extends VisitOptions {
  create: boolean;
}

export function attachCommand(cli: Command): void {
  cli
    .command('attach')
    .description('show a pane in this terminal, and type into it; Ctrl+\\ detaches')
    .argument('[PANE]', `${PANE_HELP} (default: choose from a list)`)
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
        'everpane attach',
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
  const pane = await (options.create ? findOrStart(client, reference) : find(client, reference));
  if (!pane) return void (process.exitCode = EXIT.error);
  const { departure, lostInput, stalled } = await withoutLoops(client, pane.id, () =>
    visit(pane, options),
  );
  const { status, message } = outcome(departure, pane.id);
  if (stalled || departure.type === 'signal') process.exit(status);
  if (lostInput) note(`Some input was not delivered. ${lostInput}`);
  note(message);
  process.exitCode = status;
}

async function find(client: Client, reference: string | undefined): Promise<Pane | undefined> {
  if (reference !== undefined) return client.find(resolveDot(client, reference));
  const here = enclosingPane(client.home);
  const choice = await choose((await client.list()).filter(({ id }) => id !== here));
  return choice === 'new' ? findOrStart(client, undefined) : choice && client.pane(choice.id);
}

async function findOrStart(client: Client, name: string | undefined): Promise<Pane> {
  const here = { size: terminalSize(), links: agentLink() };
  if (name === undefined) return client.spawn(here);
  const reference = resolveDot(client, name);
  const found = await client.find(reference).catch(unless('PaneNotFound'));
  // Another terminal may be doing the same at this moment, and get there first.
  if (!found && reference === name) {
    const made = await client.spawn({ ...here, name, uniqueName: true }).catch(unless('NameTaken'));
    if (made) return made;
  }
  const pane = found ?? (await client.find(reference));
  if ((await pane.info()).state !== 'running') await pane.revive(here).catch(unless('PaneRunning'));
  return pane;
}

function unless(code: ErrorCode): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

function outcome(departure: Departure, id: string): { status: number; message: string } {
  if (departure.type === 'detach') return { status: 0, message: `Detached from pane ${id}.` };
  if (departure.type === 'signal') {
    return { status: shellStatus({ exitCode: null, signal: departure.signal }), message: '' };
  }
  const message = {
    exited: `The program in pane ${id} ${describeExit(departure)}.`,
    closed: `Pane ${id} has been closed.`,
    lost: `Pane ${id} was lost when its backend stopped. "everpane revive ${id}" starts a shell in it.`,
    failed: `The backend could not go on showing pane ${id}. Attach again.`,
  }[departure.reason];
  return { status: shellStatus(departure), message };
}
